import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import mannwhitneyu
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustereval import (
    MapDisplay,
    ProfileDisplay,
    SilhouetteKSelector,
    SilhouetteSearch,
    SweepDisplay,
    profile_clusters,
    silhouette_batch,
)

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=300)
TABLE = pd.DataFrame(
    {
        "income": (RNG.normal(40_000, 5000, 300) + 30_000 * (LABELS == 1)).round(-3),
        "<b>$plan$": np.where((LABELS == 2) & (RNG.random(300) < 0.8), "monthly", "yearly"),
        "score": np.where(LABELS == 0, np.nan, RNG.normal(size=300)),
    }
)


def effects(*args, **options):
    return (
        profile_clusters(*args, **options).to_frame().sort_values(["cluster", "feature", "value"])
    )


def test_effects_match_plain_references():
    profile = profile_clusters(LABELS, TABLE)
    frame, inside = profile.to_frame(), LABELS == 1
    assert list(frame) == ["cluster", "feature", "value", "inside", "outside", "effect"]
    row, income = frame[frame["cluster"] == 1].iloc[0], TABLE["income"]
    u = mannwhitneyu(income[inside], income[~inside]).statistic
    assert (row["feature"], row["inside"], row["outside"]) == (
        "income",
        income[inside].median(),
        income[~inside].median(),
    )
    assert row["effect"] == pytest.approx(2 * u / inside.sum() / (~inside).sum() - 1)
    row = frame[(frame["cluster"] == 2) & (frame["value"] == "monthly")].iloc[0]
    assert row["effect"] == pytest.approx((TABLE["<b>$plan$"][LABELS == 2] == "monthly").mean())
    assert frame.iloc[0]["feature"] == "score"
    assert "<b>$plan" not in profile._repr_html_()
    for cluster in range(3):
        assert (LABELS[profile.typical_rows[cluster]] == cluster).all()
        assert profile.sizes[cluster] == np.bincount(LABELS)[cluster]


def test_weights_are_repeats_and_noise_is_left_out():
    weights = RNG.integers(3, size=300)
    rows = np.arange(300).repeat(weights)
    pd.testing.assert_frame_equal(
        *(
            each.reset_index(drop=True)
            for each in (
                effects(LABELS, TABLE, sample_weight=weights),
                effects(LABELS[rows], TABLE.iloc[rows]),
            )
        )
    )
    noisy = np.where(np.arange(300) < 50, -1, LABELS)
    pd.testing.assert_frame_equal(effects(noisy, TABLE), effects(LABELS[50:], TABLE[50:]))


def test_top_terms():
    texts, words = (
        ["the cat purrs", "a cat sleeps", "the stocks fell", "stocks rose"],
        TfidfVectorizer(),
    )
    frame = profile_clusters(
        [0, 0, 1, 1], words.fit_transform(texts), feature_names=words.get_feature_names_out()
    ).to_frame()
    assert frame.groupby("cluster")["feature"].first().tolist() == ["cat", "stocks"]


def test_displays():

    heat = ProfileDisplay.from_labels(TABLE, LABELS)
    heat.figure_.canvas.draw()
    assert any(
        "income" in label.get_text()
        for label in [*heat.ax_.get_xticklabels(), *heat.ax_.get_yticklabels()]
    )
    places = RNG.normal(size=(300, 2))
    drawn = MapDisplay.from_labels(TABLE, LABELS, coordinates=places)
    drawn.figure_.canvas.draw()
    assert (drawn.coordinates == places).all()
    places += 9 * LABELS[:, None]
    grid = SweepDisplay.from_estimator(
        SilhouetteSearch(DBSCAN(), {"eps": [1, 2, 3], "min_samples": [3, 9]}).fit(places)
    )
    assert {grid.ax_.get_xlabel(), grid.ax_.get_ylabel()} == {"eps", "min_samples"}
    with pytest.warns(FitFailedWarning, match="one"):
        batch = silhouette_batch(places, {"true": LABELS, "one": 0 * LABELS, "halves": LABELS > 0})
    assert np.isnan(batch["one"].score)
    assert SweepDisplay.from_results(batch).best_index == 0


def genes():
    counts = np.random.default_rng(0).poisson(0.1, (300, 40)).astype(float)
    rng, first = np.random.default_rng(1), LABELS == 0
    counts[:, 0] = rng.poisson(np.where(first, 50, 5))  # in every cell, and higher in some
    counts[:, 1] = rng.poisson(np.where(LABELS == 1, 0.02, 6))  # absent from one cluster
    counts[:, 2] = rng.poisson(np.where(LABELS == 2, 0.05, 0.5))  # rare, and rarer still
    counts[:, 3] = (rng.random(300) < 0.4) * np.where(first, 20, 2)  # as often, but higher
    counts[:, 4] = -1.0 * (LABELS == 2) * rng.poisson(1, 300)
    counts[:, 5] = np.where(first & (rng.random(300) < 0.5), np.nan, counts[:, 5])
    return counts


@pytest.mark.parametrize("weighted", [False, True])
def test_sparse_rows_have_the_effects_of_dense_ones(weighted):
    options = {"sample_weight": np.random.default_rng(0).random(300) * 3 if weighted else None}
    thin, filled = (
        profile_clusters(LABELS, X, **options).to_frame().query("effect != 0")
        for X in (sparse.csr_array(genes()), genes())
    )
    for cluster in range(3):
        own, dense = (each[each["cluster"] == cluster][:5] for each in (thin, filled))
        assert own["feature"].tolist()[:3] == dense["feature"].tolist()[:3]
        assert_allclose(own["effect"][:3], dense["effect"][:3], atol=1e-12)


def test_sparse_counts_in_words():
    names = ["high", "absent", "rare", "burst", "debt", "gaps", *map(str, range(34))]
    profile = profile_clusters(LABELS, sparse.csr_array(genes()), feature_names=names)
    assert profile.describe(0)[0] == "median high 49, against 5 elsewhere"
    assert profile.describe(0)[-1].startswith("top terms: rare")
    bursts = sparse.csr_array(np.outer([20, 2], np.arange(20) < 9).reshape(-1, 1))
    assert "tends to be higher" in profile_clusters(np.arange(40) // 20, bursts).describe(0)[0]
    assert profile.describe(1)[0].startswith("median absent 0, against 6")
    only_rare = profile_clusters(LABELS, sparse.csr_array(genes()[:, [2]]), feature_names=["rare"])
    assert only_rare.describe(2) == ["lower than elsewhere: rare"]


def test_equal_medians():
    def phrases(*values):
        profile = profile_clusters([0] * 5 + [1] * 5, pd.DataFrame({"gene": np.ravel(values)}))
        return profile.describe(0) + profile.describe(1)

    assert phrases([0, 0, 0, 0, 0], [0, 0, 0, 3, 8]) == [
        "0% have gene above its median of 0, against 40%",
        "40% have gene above its median of 0, against 0%",
    ]
    assert phrases([1, 2, 5, 5, 5], [5] * 5)[0] == "40% have gene below its median of 5, against 0%"
    assert phrases([0, 0, 0, 1, 2], [0, 0, 0, 30, 80])[0] == (
        "gene tends to be lower than elsewhere, though both medians are 0"
    )


def test_missing_values_leave_cliffs_delta_alone():
    y, half = np.arange(200) % 2, np.arange(200) % 4 < 2
    table = pd.DataFrame(
        {
            "rarely known": np.where(np.arange(200) < 8, np.arange(200) + 500.0 * y, np.nan),
            "half known": np.where(half, np.arange(200) + 500.0 * y, np.nan),
        }
    )
    profile = profile_clusters(y, table)
    frame = profile.to_frame()
    assert frame[frame["value"].isna()]["effect"].tolist() == [-1, -1, 1, 1]
    assert [phrase.split(" known")[0] for phrase in profile.describe(1)] == ["median half"]


@pytest.mark.parametrize(
    "form",
    [list, pd.Series, lambda texts: pd.DataFrame({"text": texts}), TfidfVectorizer().fit_transform],
)
def test_typical_rows_differ(form):
    texts = ["refund my card"] * 400 + [f"refund card number {n}" for n in ("11", "22", "66")]
    texts += ["rain today", "rain tomorrow"] * 3
    typical = profile_clusters([0] * 403 + [1] * 6, form(texts)).typical_rows
    assert typical[0][0] == 0
    assert [len({texts[i] for i in rows}) for rows in typical.values()] == [4, 2]
    assert [len(rows) for rows in typical.values()] == [4, 2]


TOPICS = {
    "Chinese": (
        ["请问{}怎么样？", "我想知道{}的情况", "今天{}有什么消息"],
        ["天气", "下雨", "温度"],
        ["银行", "信用卡", "贷款"],
    ),
    "Japanese": (
        ["{}について教えてください", "今日の{}はどうですか", "{}が知りたいです"],
        ["天気", "雨", "気温"],
        ["銀行", "クレジットカード", "口座"],
    ),
    "Hindi": (
        ["मुझे {} के बारे में बताइए", "आज {} कैसा है?", "{} की जानकारी चाहिए।"],
        ["मौसम", "बारिश", "तापमान"],
        ["बैंक", "क्रेडिट", "खाता"],
    ),
    "Thai": (
        ["อยากรู้เรื่อง{}ครับ", "วันนี้{}เป็นอย่างไร", "{}ล่าสุด"],
        ["อากาศ", "ฝนตก", "พายุ"],
        ["ธนาคาร", "บัญชี", "เงินกู้"],
    ),
    "Turkish": (["bir {} var", "bu {} yok"], ["İstanbul"], ["gül"]),
    "decomposed accents": (["le {} ici", "un {} bleu"], ["e\u0301te\u0301"], ["de\u0301bit"]),
}


@pytest.mark.parametrize("language", TOPICS)
@pytest.mark.parametrize("analyzer", [None, "word", "char"])
def test_terms_are_words_in_any_script(language, analyzer):
    sentences, *topics = TOPICS[language]
    texts = [each.format(word) for words in topics for word in words for each in sentences]
    source = np.arange(len(texts)) >= len(texts) / 2
    if analyzer:  # whatever terms the clustering itself used
        model = DBSCAN()
        source, labels = make_pipeline(TfidfVectorizer(analyzer=analyzer), model).fit(texts), source
        model.labels_ = labels.astype(int)
    frame = profile_clusters(source, texts).to_frame()
    for (_, terms), words in zip(frame.groupby("cluster")["feature"], topics, strict=True):
        assert set(terms) == {
            unicodedata.normalize("NFC", word).replace("İ", "i") for word in words
        }


def test_texts_with_little_to_learn_from():
    texts = ["天气预报", "明天下午开会讨论", None, "the", "ありがとう", "。"]
    profile = profile_clusters([0, 0, 1, 1, 1, 1], texts)
    assert set(profile.to_frame()["feature"]) == {"天气预报", "明天", "下午", "开会", "讨论"}
    assert profile_clusters([0, 0, 1, 1], texts[2:]).describe(0) == ["no column sets it apart"]


def test_a_pipelines_own_tokenizer_and_vocabulary_are_used():
    texts = ["天气/很好/x", "天气/不好/y", "银行/很好/z", "银行/不好/w"]
    words = TfidfVectorizer(tokenizer=lambda text: text.split("/"), token_pattern=None, min_df=2)
    steps = make_pipeline(words, KMeans(n_init=5))
    selector = SilhouetteKSelector(steps, [2], random_state=0).fit(texts)
    terms = set(profile_clusters(selector, texts).to_frame()["feature"])
    assert terms in ({"天气", "银行"}, {"很好", "不好"})


POINTS = pd.DataFrame(
    make_blobs(300, centers=12 * np.eye(3), random_state=0)[0], columns=list("abc")
)
SOURCES = {
    "selector": lambda: SilhouetteKSelector(k_values=[3]),
    "selector without predict": lambda: SilhouetteKSelector(AgglomerativeClustering(), [3]),
    "clusterer": lambda: KMeans(3),
    "pipeline": lambda: make_pipeline(StandardScaler(), SilhouetteKSelector(k_values=[3])),
    "pipeline without predict": lambda: make_pipeline(
        StandardScaler(), SilhouetteKSelector(AgglomerativeClustering(), [3])
    ),
}
CHANGES = {
    "none": lambda table: table,
    "a number added": lambda table: table.assign(revenue=np.arange(300.0)),
    "a text added first": lambda table: table.assign(shop="Oslo")[["shop", "a", "b", "c"]],
    "columns reordered": lambda table: table[["c", "a", "b"]],
    "in polars": lambda table: pl.DataFrame(table.assign(id=range(300)).to_dict("list")),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("source", SOURCES)
def test_shuffled_rows_are_refused(source, change):
    fitted = SOURCES[source]().fit(POINTS)
    assert len(profile_clusters(fitted, CHANGES[change](POINTS)).sizes) == 3
    with pytest.raises(ValueError, match="shuffled"):
        profile_clusters(fitted, CHANGES[change](POINTS.sample(frac=1, random_state=0)))


def test_a_shuffle_shows_in_one_column_in_ratings_and_in_sparse_rows():
    ward, order = SOURCES["selector without predict"](), np.random.default_rng(0).permutation(300)
    ratings = (POINTS / 4).round()
    wide = POINTS.join(pd.DataFrame(RNG.normal(size=(300, 60))).add_prefix("x"))
    for fitted, table in (
        (POINTS, POINTS[["b"]]),
        (ratings, ratings[["a"]]),
        (wide, wide.iloc[:, 50:]),
        (POINTS.to_numpy(), POINTS[["a", "c"]]),
        (ratings.to_numpy(), ratings.assign(x=1)),
    ):
        with pytest.raises(ValueError, match="shuffled"):
            profile_clusters(ward.fit(fitted), table.iloc[order])
    thin = sparse.random(300, 90, 0.1, "csr", random_state=0)
    with pytest.raises(ValueError, match="shuffled"):
        profile_clusters(
            SOURCES["selector"]().fit(thin), sparse.hstack([thin, thin[:, :1] > 0], "csr")[order]
        )


@pytest.mark.parametrize("source", SOURCES)
def test_other_columns_are_no_sign_of_a_shuffle(source):
    fitted = SOURCES[source]().fit(POINTS.assign(flag=np.arange(300) % 2))
    for table in (POINTS * 7, pd.DataFrame({"other flag": np.arange(300) // 150})):
        assert len(profile_clusters(fitted, table).sizes) == 3


def test_medians_are_shown_in_a_fitting_unit_and_with_the_digits_that_differ():
    steps = np.array([0, 1, 2, 10, 11, 12])
    table = pd.DataFrame({"wait": pd.to_timedelta(steps + 2, "h"), "mass": 1000 + steps / 100})
    profile = profile_clusters([0, 0, 0, 1, 1, 1], table)
    assert profile.describe(0) == [
        "median wait 3 hours, against 13 hours elsewhere",
        "median mass 1,000, against 1,000.1 elsewhere",
    ]
    assert profile.to_frame()["inside"][0] == pd.Timedelta(hours=3)
    close = profile_clusters([0, 0, 0, 1, 1, 1], np.c_[1 + steps * 2.0**-52 * (steps > 5)])
    assert len(set(close.describe(0)[0].replace(",", "").split()[3:6:2])) == 2


def test_a_pipeline_that_was_fitted_on_an_array_takes_the_first_columns():
    fitted, wider = SOURCES["pipeline"]().fit(POINTS.to_numpy()), POINTS.assign(z=1)
    for table in (wider[::-1], wider[::-1].to_numpy()):
        with pytest.raises(ValueError, match="shuffled"):
            profile_clusters(fitted, table)


def test_ranks_are_not_a_shuffled_id():
    for ranks in (POINTS.rank(), POINTS.assign(a=POINTS["a"].rank())):
        table = (POINTS * 2).assign(id=np.arange(1, 301), place=POINTS["a"].rank(ascending=False))
        assert len(profile_clusters(SOURCES["selector"]().fit(ranks), table).sizes) == 3


def test_a_term_must_set_its_cluster_apart():
    def described(inside, outside):
        has = np.r_[np.arange(200) < inside, np.arange(200) < outside][:, None]
        return profile_clusters(np.arange(400) // 200, sparse.csr_array(has)).describe(0)

    assert described(42, 40) == ["no column sets it apart"]
    assert described(8, 1) == described(120, 84) == ["top terms: column 0"]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table])
def test_values_are_shown_as_the_table_has_them(form):
    days = pd.to_datetime(["2024-01-01", "2024-03-01"]).tz_localize("Europe/Berlin").repeat(3)
    ticks = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 2, 30, 31, 32], "ms")
    table = pd.DataFrame({"day": days, "tick": ticks, "dose": np.float32([0.1, 0.2]).repeat(3)})
    assert profile_clusters(np.arange(6) // 3, form(table)).describe(0) == [
        "100% have dose = 0.1, against 0%",
        "median day 2024-01-01, against 2024-03-01 elsewhere",
        "median tick 2024-01-01 00:00:00.001000, against 2024-01-01 00:00:00.031000 elsewhere",
    ]


def test_thai_is_not_cut_blindly():
    texts = ["เครื่องโทรศัพท์แบตเตอรี่หมดเร็ว", "แบตเตอรี่โทรศัพท์ไม่ดี", "ซื้อโทรศัพท์ใหม่"]
    texts += ["โรงแรมสะอาดมาก", "อาหารเช้าโรงแรมอร่อย", "พนักงานโรงแรมดี", "วันนี้ฝนตกหนักทั้งวันเลยนะ"]
    terms = profile_clusters([0, 0, 0, 1, 1, 1, 1], texts).to_frame()["feature"]
    assert set(terms) == {"โทรศัพท์", "แบตเตอรี่", "โรงแรม", "นัก", "วัน"}  # the strings that recur
