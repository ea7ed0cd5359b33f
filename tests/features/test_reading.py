"""What each column is taken for, and what is refused."""

import re

import numpy as np
import pandas as pd
import pytest
from customers import customers, distances, read, through_csv
from numpy.testing import assert_allclose, assert_array_equal

from skclustereval import (
    AutoClusterer,
    ClusterAssigner,
    TableEncoder,
    adjusted_rand_score,
    diagnose,
    profile_clusters,
    silhouette_samples,
)

TABLE, GROUPS = customers()
N, RNG = len(TABLE), np.random.default_rng(1)
FLAG = RNG.random(N) < 0.3
LINES = TABLE.to_csv(index=False).splitlines(keepends=True)


def treatment(name, values):
    table = pd.DataFrame({"x": np.sin(np.arange(len(values))), name: values})
    return TableEncoder(scale=True).fit(table).treatments_[name]


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("row", RNG.permutation(N), "left out: an identifier"),
        ("row", np.r_[np.arange(N), 3, 4, np.nan], "left out: an identifier"),
        ("row", RNG.choice(3 * N, N, replace=False), "left out: an identifier"),
        ("Unnamed: 0", 50 * np.arange(N), "left out: an identifier"),
        ("CustomerID", RNG.integers(10**9, size=N), "left out: an identifier"),
        ("account number", RNG.integers(10**9, size=N), "left out: an identifier"),
        ("user_id", np.arange(3000) // 5, "left out: an identifier"),
        ("code", [f"{i}_{7 * i}" for i in range(N)], "left out: an identifier"),
        ("note", [f"called about case {i}" for i in range(N)], "left out: free text"),
        ("note", [f"case {i}" for i in range(10_500)], "left out: free text"),
        ("country", ["NO", " no"] * N, "left out: constant"),
        ("country", ["NO"] * N + [None], "left out: constant, but for a few blanks"),
        ("CUSTOMERID", RNG.integers(10**9, size=N), "left out: an identifier"),
        ("Unnamed: 0", np.arange(3 * N) % N, "left out: an identifier"),
        ("mobile", [f"+44770090{i:04}" for i in range(0, 9000, 37)], "left out: an identifier"),
        ("ref", [f"{10**22 + 999 * i}" for i in range(N)], "left out: an identifier"),
        ("lines_of_code", np.unique(RNG.integers(90_000, size=N)), "scaled"),
        ("month", [f"2015-{i:02}" for i in range(1, 13)], "dates read from text; scaled"),
        ("gain", ["\u22121.5", "0.5", "2"], "numbers read from text; scaled"),
        ("drink", ["caf\xe9", "cafe\u0301"] * N, "left out: constant"),
        ("nothing", [None, " "] * N, "left out: empty"),
        ("salary", np.unique(RNG.integers(20_000, 90_000, N)), "scaled"),
        ("price_index", RNG.integers(80, 900, N), "scaled"),
        ("age", RNG.integers(18, 90, N), "scaled"),
        ("store_id", RNG.integers(5, size=N), "one-hot encoded"),
        ("zone", pd.Categorical(RNG.integers(5, size=N)), "one-hot encoded"),
        ("zip", RNG.choice(["02134", "10001", "00501"], N), "one-hot encoded"),
        ("children", RNG.choice(["1", "2", "3+"], N, p=[0.6, 0.35, 0.05]), "one-hot encoded"),
        ("sign", RNG.choice(["+", "-", "0"], N), "one-hot encoded"),
        ("answers", RNG.choice(["1,2", "1,3,4", "2"], N), "one-hot encoded"),
        ("term", RNG.choice(["12 months", "36 months", "60 months"], N), "one-hot encoded"),
        ("member", np.where(FLAG, "Y", None), "'Y' or blank, as 1 or 0"),
        ("spend", RNG.lognormal(0, 2, N), "scaled, with its long tail drawn in"),
        ("wait", pd.to_timedelta(RNG.integers(99, size=N), "h"), "scaled"),
        ("at", [f"2021-03-04T05:{i:02}:00Z" for i in range(60)], "dates read from text; scaled"),
        (
            "rating",
            ["?", "-", "#DIV/0!", *map(str, RNG.integers(1, 6, N))],
            "numbers read from text, with 3 cells such as '#DIV/0!' as missing; imputed; scaled",
        ),
        (
            "city",
            [f"c{i}" for i in RNG.integers(40, size=2000)],
            "one-hot encoded, with all but its 30 commonest levels as one",
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_treatments(name, values, expected):
    assert treatment(name, values) == expected


@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), (1, 2), (9.5, 0), ("Yes", "No"), ("a", "b"), ("Y", None)]
)
@pytest.mark.parametrize("beside", [TABLE, TABLE[["age"]].assign(other=TABLE["income"] / 900)])
def test_every_two_valued_column_is_the_same(beside, yes, no):
    spelled = beside.assign(flag=[yes if each else no for each in FLAG])
    assert_allclose(distances(spelled), distances(beside.assign(flag=FLAG)), atol=1e-9)


def messy(table):
    """The same table as text, with stray padding and letter case."""
    odd = np.arange(len(table)) % 7 == 0
    return table.assign(
        plan=table["plan"].where(~odd, " " + table["plan"].str.upper()),
        income=table["income"].map(" {} ".format),
        joined=table["joined"].astype(str),
    )


@pytest.mark.filterwarnings("ignore:Column 'income' held numbers")
@pytest.mark.parametrize("stray", ["?", " ", "-", "#DIV/0!", "n/a"])
def test_every_use_reads_text_as_the_typed_table(stray):
    typed, text = TABLE.copy(), messy(TABLE)
    typed.loc[[3, 40, 77], "income"], text.loc[[3, 40, 77], "income"] = np.nan, stray
    assert_allclose(distances(text), distances(typed), atol=1e-9)
    scores = [silhouette_samples(X, GROUPS, metric="gower") for X in (text, typed)]
    assert_allclose(*scores, atol=1e-12)
    assert str(profile_clusters(GROUPS, text)) == str(profile_clusters(GROUPS, typed))
    assigners = [ClusterAssigner().fit(X, GROUPS) for X in (text, typed)]
    assert_allclose(assigners[0].score_samples(typed), assigners[1].score_samples(text))


def test_gower_can_compare_text_as_it_is_written():
    table = pd.DataFrame({"allele": ["a", "a", "A", "A"]})
    options = {"metric": "gower", "metric_params": {"parse": False}}
    assert_array_equal(silhouette_samples(table, [0, 0, 1, 1], **options), 1)


def test_no_use_goes_by_an_identifier():
    by_group = np.argsort(GROUPS, kind="stable").argsort()
    numbers = TABLE[["customer_id", "age"]].assign(customer_id=by_group)
    assert "customer_id" not in str(profile_clusters(GROUPS, numbers))
    for table in (TABLE, numbers):
        later = customers(seed=5)[0][list(table)].assign(customer_id=np.arange(N) + 10**6)
        for metric in ("auto", "gower"):
            assert ClusterAssigner(metric).fit(table, GROUPS).is_novel(later).mean() < 0.1
    halves = numbers["customer_id"] < N / 2
    assert "running ID" in str(diagnose(halves, numbers, checks=["one_column"]))


def advised_options(message):
    options = re.search(r"[Pp]ass (.*?)( or .*)? to pandas' read_csv", str(message))[1]
    return eval(f"dict({options})")


def spelled(name, spell, table=TABLE):
    return table.assign(**{name: table[name].map(spell)}).to_csv(index=False)


SOME_LARGE = TABLE.assign(income=(TABLE["income"] / 82).round())
TOTAL = f"Total,,{TABLE['income'].sum():.0f},{TABLE['age'].sum()},,\n"
FILES = {
    "thousands": (spelled("income", "{:,.2f}".format), "'income'.*'[\\d,.]+'"),
    "decimal comma": (spelled("income", lambda x: str(x).replace(".", ",")), "'income'"),
    "both": (
        spelled("income", lambda x: f"{x:_.2f}".replace(".", ",").replace("_", ".")),
        "'income'",
    ),
    "semicolons": (TABLE.to_csv(index=False, sep=";"), "separator"),
    "tabs": (TABLE.to_csv(index=False, sep="\t"), "separator"),
    "commas and signs": (spelled("income", "{:,.2f}".format) + "9,?,?,,,\n", "na_values"),
    "bare title": ("Report\n" + "".join(LINES), "title"),
    "title": ("Report,,,,,\n\n,,,,,\n" + "".join(LINES), "Row 1 .*title"),
    "units": ("".join([LINES[0], ",,USD,years,,\n", *LINES[1:]]), "Row 0 .*'USD'"),
    "headers": ("".join([*LINES[:50], LINES[0], *LINES[50:99], LINES[0], *LINES[99:]]), "Row 49 "),
    "total": ("".join([*LINES, TOTAL]), "Row 150 .*total"),
    "total first": ("".join([LINES[0], TOTAL, *LINES[1:]]), "Row 0 .*total"),
}


@pytest.mark.filterwarnings("ignore::pandas.errors.ParserWarning")
@pytest.mark.parametrize("name", FILES)
def test_a_refusal_names_the_cause_and_its_advice_works(name):
    text, cause = FILES[name]
    with pytest.raises(ValueError, match=cause) as error:
        AutoClusterer().fit(read(text))
    mended = read(text, **advised_options(error.value)).dropna(subset="income")
    assert_allclose(distances(mended), distances(TABLE))


def test_a_few_large_numbers_with_commas_are_not_taken_for_missing():
    table = read(spelled("income", "{:,.0f}".format, SOME_LARGE))
    assert 0 < table["income"].str.contains(",").mean() < 0.1
    for use in (TableEncoder().fit, lambda X: ClusterAssigner().fit(X, GROUPS)):
        with pytest.raises(ValueError, match='thousands=","'):
            use(table)


@pytest.mark.parametrize(
    "spell",
    [
        *(form.format for form in ("${:,.2f}", "{} kg", "{}%", "Rs. {}", "{} m2", "{} sq. ft.")),
        lambda x: f"({x})",
        lambda x: f"{x} €".replace(".", ","),
    ],
)
def test_numbers_with_a_unit(spell):
    X = read(spelled("income", spell))
    with pytest.raises(ValueError, match="'income' has numbers") as error:
        TableEncoder().fit(X)
    X["income"] = eval(str(error.value).partition("the column with ")[2])
    assert_allclose(distances(X), distances(TABLE), atol=1e-9)


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%y %H:%M", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]
)
def test_other_dates_are_left_out_aloud(form):
    text = spelled("joined", lambda day: day.strftime(form))
    with pytest.warns(UserWarning, match="'joined' has dates") as caught:
        encoder = TableEncoder().fit(read(text))
    assert encoder.treatments_["joined"].startswith("left out: dates written like")
    with pytest.warns(UserWarning, match="The profile leaves"):
        profile_clusters(GROUPS, read(text))
    mended = read(text, **advised_options(caught[0].message))
    assert_allclose(distances(mended), distances(TABLE))


def test_rows_of_missing_words_are_no_header():
    table = through_csv(TABLE).astype(object)
    table.loc[5, ["income", "age"]] = "unknown"
    table.loc[0, ["income", "age"]] = "#DIV/0!", "#VALUE!"
    table.loc[77, ["income", "age"]] = "refused", "unknown"
    assert len(TableEncoder().fit_transform(table)) == N


def test_ticked_boxes_that_hold_their_names_are_no_header():
    boxes = {name: np.where(RNG.random(N) < 0.5, name, None) for name in ("R", "SQL", "Go")}
    assert TableEncoder().fit_transform(pd.DataFrame(boxes)).shape == (N, 3)


def test_numbers_that_are_lost_among_words_get_a_warning():
    capped = TABLE["income"].astype(object).mask(TABLE["income"] > 82_000, ">82000")
    with pytest.warns(UserWarning, match="'income'.*'>82000' as missing"):
        TableEncoder().fit(TABLE.assign(income=capped))


def test_plain_labels_are_measured_alike_beside_a_constant_or_a_gap():
    table = TABLE[["age"]].assign(income=RNG.normal(5e4, 15e3, N))
    for X in (table, table.assign(source="shop"), table.mask(table == table["income"].max())):
        assert (
            ClusterAssigner().fit(X[:99], GROUPS[:99]).predict(X[99:]) == GROUPS[99:]
        ).mean() > 0.9
    assert ClusterAssigner().fit(table, table["income"] > 5e4).metric_ == "euclidean"


def test_diagnose_finds_the_fitted_columns_among_others():
    auto = AutoClusterer([3], random_state=0).fit(TABLE)
    wider = TABLE.iloc[:, ::-1].assign(cluster=auto.labels_)
    assert diagnose(auto, wider, checks=["one_column"]).findings == []


def test_files_as_people_save_them(shared):
    clean = pd.read_csv(shared / "typed" / "clean.csv")
    expected = AutoClusterer(random_state=0).fit(clean)
    assert expected.n_clusters_ == 3
    messages = {
        "date_month_name": "parse_dates",
        "semicolons": "sep=';'",
        "thousands_commas": "thousands",
        "title_rows": "header=2",
        "total_row": "skipfooter=1",
    }
    for path in sorted((shared / "typed").glob("*.csv")):
        table, auto = pd.read_csv(path), AutoClusterer(random_state=0)
        if path.stem == "date_month_name":
            with pytest.warns(UserWarning, match=messages[path.stem]):
                auto.fit(table)
        elif path.stem in messages:
            with pytest.raises(ValueError, match=messages[path.stem]):
                auto.fit(table)
        else:
            labels = auto.fit(table).labels_[table.iloc[:, 0].notna()]
            assert adjusted_rand_score(expected.labels_, labels) == 1, path.name
