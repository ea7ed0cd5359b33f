"""The encoder's coordinates, its options, and what it makes of new rows."""

import pickle

import forms
import numpy as np
import pandas as pd
import pytest
import sklearn
from customers import customers, distances, through_csv
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize, scale
from sklearn.utils import estimator_checks

from skclustereval import AutoClusterer, ClusterAssigner, TableEncoder, profile_clusters
from skclustereval import adjusted_rand_score as ari

TABLE, GROUPS = customers()
RNG = np.random.default_rng(0)


def test_against_a_plain_encoding():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(40, 9, 300), "pay": rng.normal(5e4, 9e3, 300)})
    table = table.assign(plan=rng.choice(list("abc"), 300), member=rng.random(300) < 0.3)
    numbers = table[["age", "pay"]]
    expected = np.c_[
        (numbers - numbers.mean()) / numbers.std(),
        pd.get_dummies(table["plan"]) / 2**0.5,
        table["member"],
    ]
    assert_allclose(TableEncoder().fit_transform(table), expected, atol=1e-12)


def changed_forms(table, rng, has_own_units):
    """Each with the order of its rows."""
    n, rows = len(table), np.arange(len(table))
    numbers = [name for name in table if table[name].dtype.kind in "if"]
    name = rng.choice(list(forms.TABLES))
    yield name, forms.TABLES[name](table), rows
    yield "objects", table.to_numpy(object), rows
    yield "floats", table.astype(dict.fromkeys(numbers, float)), rows
    yield "CSV", through_csv(table), rows
    yield "rows", table.iloc[order := rng.permutation(n)], order
    yield "columns", table[rng.permutation(list(table))], rows
    yield "useless", table.assign(c=7, t="x", key=rng.permutation(n), u=rows.astype(str)), rows
    if numbers and has_own_units:
        measured = [name for name in numbers if name != "customer_id"]
        factors = {name: table[name] * rng.choice([1e-3, 2.54, 1e6]) for name in measured}
        yield "units", table.assign(**factors), rows


def check_invariance(table, seed):
    rng, encoder = np.random.default_rng(seed), TableEncoder().fit(table)
    has_own_units = not any("own unit" in each for each in encoder.treatments_.values())
    some = np.arange(min(len(table), 300))
    expected = pdist(encoder.transform(table)[some])
    for name, form, rows in changed_forms(table, rng, has_own_units):
        found = TableEncoder().fit_transform(form)[rows.argsort()]
        assert_allclose(pdist(found[some]), expected, atol=1e-6, err_msg=name)
    if not has_own_units:  # another unit for one column rightly ends a shared one, so ask to scale
        *_, (_, rescaled, _) = changed_forms(table, rng, True)
        assert_allclose(distances(rescaled, scale=True), distances(table, scale=True), atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_distances_follow_from_the_values(seed):
    table, rng = customers(seed=seed)[0], np.random.default_rng(seed)
    table["visits"] = rng.poisson(3, len(table)) * (rng.random(len(table)) < 0.2)
    table["spend"] = rng.lognormal(3, 1.5, len(table))
    check_invariance(table.mask(rng.random(table.shape) < seed / 10), seed)


def test_distances_follow_from_the_values_of_real_tables(shared):
    for seed, path in enumerate(sorted((shared / "mixed").glob("*.csv"))):
        check_invariance(pd.read_csv(path, nrows=350).drop(columns="label"), seed)


DIGITS = load_digits().data[:500]
FAR_PAIRS = make_blobs(300, centers=[(0, 0), (0, 8), (300, 0), (300, 8)], random_state=0)[0]
ONE_UNIT = {
    "pixels": DIGITS,
    "components": PCA(40).fit_transform(DIGITS),
    "steep components": PCA().fit_transform(load_wine().data),
    "standardised": scale(RNG.lognormal(0, [0.1, 1, 3], (400, 3))),
    "embeddings": normalize(RNG.normal(1, 1, (200, 64))).astype(np.float32),
    "coordinates": RNG.normal((5e6, 4e5), (300, 90), (200, 2)),
    "far pairs": FAR_PAIRS,
    "iris": load_iris().data,
}


@pytest.mark.parametrize("name", ONE_UNIT)
def test_a_shared_unit_is_kept(name):
    X = ONE_UNIT[name]
    table = forms.frame(X).assign(source="a", row=np.arange(len(X)))
    for form in (X, table, forms.arrow(table), sparse.csr_array(X)):
        assert_allclose(distances(form), pdist(X), rtol=1e-6)
    for cell in (np.nan, 1e9):
        spoiled = X.copy()
        spoiled[0, 1] = cell
        assert_allclose(pdist(TableEncoder().fit_transform(spoiled)[1:]), pdist(X[1:]), rtol=1e-6)


def test_scale_overrules():
    wine, iris = load_wine().data, load_iris().data
    assert_allclose(TableEncoder().fit_transform(wine).std(axis=0), 1, atol=0.03)
    assert_array_equal(TableEncoder(scale=False).fit_transform(wine), wine)
    assert_allclose(TableEncoder(scale=True).fit_transform(iris).std(axis=0), 1, atol=0.05)


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_extreme_units(factor):
    X = TABLE[["income", "age"]].to_numpy()
    assert_allclose(distances(X * factor), distances(X))


def test_one_cell_or_column_switches_nothing():
    X, y = load_wine(return_X_y=True)
    gappy = X.copy()
    gappy[3, 4] = np.nan
    for form in (X, gappy, forms.polars(forms.frame(gappy)), forms.frame(X).assign(source="a")):
        assert ari(y, AutoClusterer([2, 3, 4], random_state=0).fit(form).labels_) > 0.75
    assert ari(y, AutoClusterer([2, 3, 4], encoder=None, random_state=0).fit(X).labels_) < 0.5


def test_embeddings_beside_an_identifier_are_still_directions():
    table = forms.frame(ONE_UNIT["embeddings"]).assign(doc_id=np.arange(200))
    table.iloc[0, 0] = np.nan
    assert AutoClusterer([2], random_state=0).fit(table).metric_ == "cosine"


def test_a_mostly_zero_column_is_not_blown_up():
    rng = np.random.default_rng(0)
    pool = np.where(np.arange(1000) < 10, rng.uniform(200, 800, 1000), 0)
    encoded = TableEncoder(scale=True).fit_transform(np.c_[rng.normal(size=1000), pool])
    assert encoded[:, 1].std() < 0.2
    assert encoded[:, 1].max() < 3


def test_a_far_group_in_a_skewed_column_keeps_its_gap():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(10, 2, 950), rng.normal(100, 5, 50)]
    encoded = TableEncoder(scale=True).fit_transform(values[:, None])[:, 0]
    assert encoded[950:].min() - encoded[:950].max() > 2


@pytest.mark.parametrize("seed", range(2))
def test_a_rare_flag_makes_no_clusters(seed):
    X, y = make_blobs(700, centers=10 * np.eye(3, 2 + 2 * seed), random_state=seed)
    flag = np.random.default_rng(seed).random(700) < 0.01
    assert ari(y, AutoClusterer(random_state=seed).fit(np.c_[X / 9, flag]).labels_) > 0.99


@pytest.mark.parametrize("seed", range(2))
def test_empty_cells_make_no_clusters(seed):
    X, y = make_blobs(600, centers=10 * np.eye(4), random_state=seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.05] = np.nan
    auto = AutoClusterer(random_state=seed).fit(X)
    assert auto.n_clusters_ == 4
    assert ari(y, auto.labels_) > 0.97


@pytest.mark.parametrize("as_text", [False, True])
def test_two_versions_of_a_questionnaire_are_not_the_clusters(as_text):
    rng = np.random.default_rng(3)
    groups, version = rng.integers(3, size=600), rng.integers(2, size=600)
    answers = 1.5 * rng.normal(size=(3, 12))[groups] + rng.normal(size=(600, 12))
    table = forms.frame((answers + 3).round().clip(1, 5))
    table = table.map(lambda answer: "abcde"[int(answer) - 1]) if as_text else table
    table.iloc[version == 0, :4] = table.iloc[version == 1, -4:] = np.nan
    labels = AutoClusterer(random_state=0).fit(table).labels_
    assert ari(version, labels) < 0.02
    common = AutoClusterer([3], random_state=0).fit(table.iloc[:, 4:-4]).labels_
    assert ari(groups, labels) > ari(groups, common) > 0.2


def test_empty_and_weightless_rows_change_nothing():
    table = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.03)
    alone = AutoClusterer(random_state=0).fit(table)
    empty = table.reindex(range(len(table) + 40))
    wild = pd.concat([table, TABLE[:40].assign(income=1e9, plan="other", customer_id=1)])
    for X, weights in ((empty, None), (wild, np.arange(len(wild)) < len(table))):
        auto = AutoClusterer(random_state=0).fit(X, sample_weight=weights)
        assert auto.preprocessing_ == alone.preprocessing_
        assert_array_equal(auto.labels_[: len(table)], alone.labels_)
        assert auto.best_score_ == pytest.approx(alone.best_score_)


def test_repeated_rows_are_weights():
    rng = np.random.default_rng(0)
    table = TABLE.drop(columns="customer_id").mask(rng.random((len(TABLE), 5)) < 0.1)
    counts = rng.integers(4, size=len(table))
    weighted = TableEncoder().fit(table, sample_weight=counts)
    repeated = TableEncoder().fit(table.loc[table.index.repeat(counts)])
    assert_allclose(weighted.transform(table), repeated.transform(table), atol=1e-8)


def test_the_user_decides():
    table = TABLE.assign(zone=GROUPS + 1, size=np.array(["M", "s", "L"])[GROUPS], tags=[[1]] * 150)
    encoder = TableEncoder(
        ignore=["tags", "joined"], categorical="zone", ordered={"size": [*"SML"]}
    )
    encoded = encoder.set_output(transform="pandas").fit_transform(table)
    plans, zones = ["plan_basic", "plan_plus", "plan_pro"], ["zone_1", "zone_2", "zone_3"]
    assert list(encoded) == [*plans, "income", "age", "active", *zones, "size"]
    assert encoded["size"][:3].rank().tolist() == [2, 1, 3]
    weighted = encoder.set_params(weights={"age": 3, "active": 0}).fit_transform(table)
    assert_allclose(weighted["age"], 3 * encoded["age"])
    assert "active" not in weighted
    assert "customer_id" in encoder.set_params(weights={"customer_id": 1}).fit_transform(table)
    auto = AutoClusterer([3], encoder=TableEncoder(categorical="zone")).fit(table[["age", "zone"]])
    assert "zone = 1" in str(profile_clusters(auto, table[["age", "zone"]]))
    assert not hasattr(auto.encoder, "treatments_")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["nope"]}, "ignore names 'nope'"),
        ({"categorical": "nope"}, "categorical names 'nope'"),
        ({"ordered": {"nope": [1, 2]}}, "ordered names 'nope'"),
        ({"weights": {"nope": 2}}, "weights names 'nope'"),
        ({"weights": {"age": -1}}, "from 0 up"),
        ({"weights": [1, 2]}, "must be a dict"),
        ({"ordered": {"plan": ["basic", "plus"]}}, "the value 'pro'"),
        ({"ordered": {"plan": "basic"}}, "distinct levels"),
        ({"ordered": {"plan": ["a", "b"]}, "categorical": ["plan"]}, "Choose one"),
        ({"scale": "yes"}, "scale must be"),
        ({"ignore": list(TABLE)}, "no column to cluster on"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TableEncoder(**options).fit(TABLE)


def test_counts_of_words_stay_sparse():
    X = sparse.random_array((60, 900), density=0.03, format="csr", rng=0)
    assert (TableEncoder().fit_transform(X) != X).nnz == 0
    assert_array_equal(TableEncoder().fit_transform(X.toarray()), X.toarray())
    assert len(TableEncoder().fit(X).get_feature_names_out()) == 900
    with pytest.raises(ValueError, match="toarray"):
        TableEncoder(scale=True).fit(X)


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
def test_scikit_learns_checks_of_names(check):
    getattr(estimator_checks, check)("TableEncoder", TableEncoder())


def test_in_a_pipeline_and_under_pandas_output():
    with sklearn.config_context(transform_output="pandas"):
        pipeline = make_pipeline(TableEncoder(), KMeans(3, n_init=3, random_state=0))
        assert ari(GROUPS, pipeline.fit_predict(TABLE)) == 1
        assert ari(GROUPS, AutoClusterer([3]).fit(TABLE).predict(TABLE)) == 1


def test_a_notebook_shows_each_column_as_text():
    html = AutoClusterer([3]).fit(TABLE.rename(columns={"age": "<b>age"}))._repr_html_()
    assert "&lt;b&gt;age</td>" in html
    assert "left out: an identifier</td>" in html
    assert "<b>age" not in html


NEW_ROWS = TABLE.assign(children=np.array(["1", "2", "3+"])[GROUPS], spend=RNG.lognormal(2, 1, 150))


@pytest.fixture(scope="module", params=["auto", "assigner", "labels", "pipeline"])
def model(request):
    if request.param == "labels":
        return ClusterAssigner().fit(NEW_ROWS, GROUPS)
    if request.param == "pipeline":
        fitted = make_pipeline(TableEncoder(), KMeans(3, n_init=3, random_state=0)).fit(NEW_ROWS)
    else:
        fitted = AutoClusterer([3], random_state=0).fit(NEW_ROWS)
    fitted = fitted if request.param == "auto" else ClusterAssigner.from_estimator(fitted, NEW_ROWS)
    return pickle.loads(pickle.dumps(fitted))


def test_columns_are_matched_by_name(model):
    expected = model.predict(NEW_ROWS)
    other = NEW_ROWS.iloc[:, ::-1].drop(columns="customer_id").assign(extra=[[1]] * 150)
    for rows in (slice(None), slice(1), slice(0)):
        assert_array_equal(model.predict(other[rows]), expected[rows])
    assert_array_equal(model.predict(forms.polars_table(NEW_ROWS)), expected)
    with pytest.raises(ValueError, match=r"lacks the columns \['age'\]"):
        model.predict(NEW_ROWS.drop(columns="age"))


def test_a_lost_column_raises_but_a_gap_does_not(model):
    for null in (None, np.nan, " "):
        for name in ("income", "plan", "joined"):
            with pytest.raises(ValueError, match=f"'{name}' has no value"):
                model.predict(NEW_ROWS.assign(**{name: null}))
        with pytest.raises(ValueError, match="'income' has no value"):
            model.predict(NEW_ROWS.assign(income="?"))
        assert model.predict(NEW_ROWS[:1].assign(income=null)) == model.predict(NEW_ROWS[:1])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"income": "58,138"}, "thousands"),
        ({"joined": "04/09/2012"}, "parse_dates"),
        ({"joined": 5}, "held dates in fit"),
        ({"age": np.inf}, "infinity"),
        ({"age": "old"}, "'age'"),
    ],
)
def test_broken_rows_raise(model, change, message):
    with pytest.raises(ValueError, match=message):
        model.predict(NEW_ROWS.assign(**change))


@pytest.mark.parametrize("model", ["assigner", "labels", "pipeline"], indirect=True)
def test_empty_and_wild_rows_are_novel(model):
    rows = NEW_ROWS[:3].reindex(range(4)).assign(customer_id=7)
    rows.loc[1, "spend"] = 1e12
    assert model.is_novel(rows).tolist() == [False, True, False, True]
    assert model.is_novel(rows[3:]).all()
    assert len(model.is_novel(rows[:0])) == len(model.score_samples(rows[:0])) == 0


def test_each_column_is_read_as_in_fit():
    table, few = NEW_ROWS[["children", "active"]], GROUPS < 2
    encoder, assigner = TableEncoder().fit(table), ClusterAssigner().fit(table, GROUPS)
    later = through_csv(table[few]).assign(active=np.where(table["active"][few], "YES", "no"))
    assert later["children"].dtype == int
    assert_array_equal(encoder.transform(later), encoder.transform(table)[few])
    assert_array_equal(assigner.predict(later), GROUPS[few])

    counts = pd.DataFrame({"children": GROUPS + 1, "age": TABLE["age"]})
    encoder = TableEncoder().fit(counts)
    with pytest.warns(UserWarning, match="'3\\+' counts as missing"):
        encoded = encoder.transform(counts.assign(children=NEW_ROWS["children"]))
    assert_array_equal(encoded[few], encoder.transform(counts)[few])


def test_an_unseen_level_is_equally_far_from_all():
    encoder = TableEncoder().fit(TABLE[["plan"]])
    rows = encoder.transform(pd.DataFrame({"plan": ["gold", "basic", "plus", "pro"]}))
    assert np.ptp(squareform(pdist(rows))[0, 1:]) == 0
    with pytest.warns(UserWarning, match="none of its fitted levels"):
        encoder.transform(TABLE.assign(plan="gold"))


def test_an_unseen_level_of_an_order_gets_a_warning():
    encoder = TableEncoder(ordered={"plan": ["basic", "plus", "pro"]}).fit(TABLE)
    with pytest.warns(UserWarning, match="'plan' has a level with no place"):
        encoder.transform(TABLE[:1].assign(plan="gold"))


def test_gaps_in_the_stored_rows_hide_no_wild_value():
    gappy = NEW_ROWS.assign(spend=NEW_ROWS["spend"].mask(np.arange(150) < 30))
    assert ClusterAssigner().fit(gappy, GROUPS).is_novel(NEW_ROWS.assign(spend=1e12)).all()


def test_an_empty_row_is_novel_among_plain_numbers():
    assigner = ClusterAssigner().fit(FAR_PAIRS, FAR_PAIRS[:, 0] > 99)
    assert assigner.is_novel([[np.nan, np.nan], [0, 0]]).tolist() == [True, False]


def test_columns_that_are_near_zero_by_chance_are_scaled():
    for seed in range(20):
        X = np.random.default_rng(seed).normal(0, [15_000, 0.05], (600, 2))
        assert_allclose(TableEncoder().fit_transform(X).std(axis=0), 1, atol=0.01)


def test_a_third_value_in_a_two_valued_column():
    encoder = TableEncoder().fit(pd.DataFrame({"rooms": [1, 2] * 9, "plan": ["a", "b"] * 9}))
    new = pd.DataFrame({"rooms": [2, 4, 0], "plan": ["b", "c", "a"]})
    assert encoder.transform(new).tolist() == [[1, 1], [3, 0.5], [-1, 0]]


def test_integers_that_floats_would_round_keep_their_differences():
    small = np.random.default_rng(0).integers(40, size=(50, 2))
    assert_array_equal(distances(small + 2**62), pdist(small))


def test_a_flag_beside_embeddings_does_not_outweigh_them():
    X = ONE_UNIT["embeddings"]
    encoded = TableEncoder().fit_transform(np.c_[X, np.arange(200) % 2])
    assert_array_equal(encoded[:, :-1], X)
    assert encoded[:, -1].std() < X.std(axis=0).mean()


def test_names_that_are_repeated():
    table = TABLE[["income", "age", "plan"]].set_axis(["x", "x", "plan"], axis=1)
    encoder = TableEncoder(ignore="plan").fit(table)
    assert list(encoder.treatments_) == ["x", ("x", 1), "plan"]
    assert encoder.get_feature_names_out().tolist() == ["x", "x_"]
    with pytest.raises(ValueError, match="Several columns are named 'x'"):
        encoder.transform(table.iloc[:, ::-1])


def test_a_wide_table_is_summed_up():
    table = forms.frame(RNG.normal(size=(60, 130))).assign(source="a")
    auto = AutoClusterer([2], random_state=0).fit(table)
    assert "130 of numbers (kept in its own unit); source (left out: constant)" in auto.reason_
    assert "x77" not in auto._repr_html_().partition("What was done")[2]


def test_another_transformer_is_no_encoder():
    with pytest.raises(ValueError, match="encoder must be"):
        AutoClusterer(encoder=PCA()).fit(TABLE)
