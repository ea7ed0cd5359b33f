"""Each sentence that we print about the user's data is true of it.

Every phrase is parsed, and its claim is computed again from the table, in plain pandas. A phrase
of a kind that is not known here fails.
"""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs

import skclustereval as ours
from skclustereval._runtime.wording import percent

NUMBER = r"(-?[\d,.]+(?:e[-+]\d+)?)"


def random_table(seed):
    """Columns of the kinds that mislead: mostly zeros, ties, gaps, skew and rare levels."""
    rng = np.random.default_rng(seed)
    n, k = rng.choice([40, 300, 1500]), rng.integers(2, 6)
    y = np.r_[np.arange(k), rng.choice(k, n - k, p=rng.dirichlet(np.full(k, 2)))]

    def by_cluster(low, high):
        return rng.uniform(low, high, k)[y]

    columns = {
        "counts": rng.poisson(by_cluster(0, 0.8)),
        "bursts": (rng.random(n) < 0.4) * rng.poisson(by_cluster(2, 30)),
        "debt": -(rng.random(n) < by_cluster(0, 0.5)).astype(int) * rng.integers(1, 900, n),
        "rating": rng.normal(by_cluster(3.5, 5), 0.8).round().clip(1, 5),
        "income": rng.lognormal(by_cluster(9, 11), 1),
        "flag": rng.random(n) < by_cluster(0, 1) ** 4,
        "gappy": np.where(
            rng.random(n) < by_cluster(0, 0.9), np.nan, rng.poisson(by_cluster(0, 2))
        ),
        "plan": np.where(rng.random(n) < by_cluster(0.9, 1.05), np.array(list("abcde"))[y], None),
    }
    chosen = rng.permutation(list(columns))[: rng.integers(1, 4)]
    return pd.DataFrame({name: columns[name] for name in chosen}), y


def cliffs_delta(inside, outside):
    return np.sign(
        inside.dropna().to_numpy(float)[:, None] - outside.dropna().to_numpy(float)
    ).mean()


def assert_share(text, marks):
    digits = len(text.partition(".")[2])
    assert float(text) == pytest.approx(100 * marks.mean(), abs=0.5001 * 10**-digits)
    assert (float(text) == 0, float(text) == 100) == (not marks.any(), marks.all())


def assert_median(text, values):
    assert float(text.replace(",", "")) == pytest.approx(values.median(), rel=0.005)


def check_phrase(phrase, inside, outside):
    if match := re.fullmatch(rf"median (\w+) {NUMBER}, against {NUMBER} elsewhere", phrase):
        assert match[2] != match[3]
        assert_median(match[2], inside[match[1]])
        assert_median(match[3], outside[match[1]])
    elif match := re.fullmatch(rf"{NUMBER}% have (.*), against {NUMBER}%", phrase):
        assert match[1] != match[3]
        assert_share(match[1], having(match[2], inside))
        assert_share(match[3], having(match[2], outside))
    elif match := re.fullmatch(rf"(\w+) tends to be (\w+) than .* medians are {NUMBER}", phrase):
        assert (cliffs_delta(inside[match[1]], outside[match[1]]) > 0) == (match[2] == "higher")
        assert_median(match[3], inside[match[1]])
        assert_median(match[3], outside[match[1]])
    elif match := re.fullmatch(r"(top terms|lower than elsewhere): (.*)", phrase):
        for name in match[2].split(", "):
            assert (cliffs_delta(inside[name], outside[name]) > 0) == (match[1] == "top terms")
    else:
        assert phrase == "no column sets it apart"
        for name in inside.select_dtypes("number").dropna(axis=1):
            if outside[name].notna().all():
                assert abs(cliffs_delta(inside[name], outside[name])) < 0.15


def having(what, rows):
    if match := re.fullmatch(r"no (\w+)", what):
        return rows[match[1]].isna()
    if match := re.fullmatch(rf"(\w+) (above|below) its median of {NUMBER}", what):
        values = rows[match[1]]
        assert_median(match[3], values)
        return values > values.median() if match[2] == "above" else values < values.median()
    name, value = what.split(" = ")
    is_number = rows[name].dtype.kind in "if"
    return rows[name] == float(value) if is_number else rows[name].astype(str) == value


def check_profile(profile, table, y):
    for cluster in set(y):
        for phrase in profile.describe(cluster):
            check_phrase(phrase, table[y == cluster], table[y != cluster])
        typical = table.iloc[profile.typical_rows[cluster]]
        assert (y[profile.typical_rows[cluster]] == cluster).all()
        assert len(typical.drop_duplicates()) == len(typical)
        assert len(typical) == min(5, len(table[y == cluster].drop_duplicates()))
    heads = re.findall(rf"Cluster (\d): {NUMBER} rows? \({NUMBER}%\)", str(profile))
    assert len(heads) == len(set(y))
    for cluster, size, share in heads:
        assert int(size.replace(",", "")) == np.count_nonzero(y == int(cluster))
        assert_share(share, y == int(cluster))
    for row in profile.to_frame().query("value.isna()").itertuples():
        column, inside = table[row.feature], y == row.cluster
        assert row.effect == pytest.approx(cliffs_delta(column[inside], column[~inside]), abs=1e-9)


@pytest.mark.parametrize("seed", range(80))
def test_profiles(seed):
    table, y = random_table(seed)
    check_profile(ours.profile_clusters(y, table), table, y)
    if len(names := list(table.select_dtypes("number"))):
        rows = sparse.csr_array(table[names].to_numpy(float))
        check_profile(ours.profile_clusters(y, rows, feature_names=names), table[names], y)


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1, "100%"), (1 - 1e-15, "100%"), (0.996, "99.6%"), (4e-5, "0.004%"), (0.5, "50%")],
)
def test_only_none_is_0_percent_and_only_all_is_100(share, text):
    assert percent(share) == text


def random_sweep(seed):
    rng = np.random.default_rng(seed)
    k, columns = rng.integers(2, 8), rng.choice([2, 5])
    X, _ = make_blobs(
        240, columns, centers=k, cluster_std=rng.choice([0.4, 1, 6]), random_state=seed
    )
    X = np.vstack([X, rng.normal(0, [12, 300, 1][seed % 3], ([20, 2, 0][seed % 3], columns))])
    ks = range(2, rng.choice([4, 9]))
    return X, ours.SilhouetteKSelector(None, ks, reject_smaller_than=1, random_state=0).fit(X)


def check_finding(finding, diagnosis, selector):
    text, labels, scores = finding.message, selector.labels_, selector.sample_scores_
    sizes, results = np.bincount(labels), selector.results_
    listed = re.findall(rf"cluster (\d+) \({NUMBER}%?\)", text)
    if finding.code == "no_structure":
        assert selector.silhouette_.cluster_scores.min() < 0.8
        assert text.startswith("Apart from the outliers") == (sizes.max() >= len(labels) - 10)
    elif finding.code == "tiny_cluster":
        assert f"splitting off {len(labels) - sizes.max()} of {len(labels)} rows" in text
    elif finding.code == "range_edge":
        assert f"k={selector.best_k_}, is the largest" in text
        assert selector.best_k_ == results["k"].max()
    elif finding.code == "near_tie":
        for k, score in re.findall(rf"k=(\d+) \({NUMBER}\)", text):
            assert float(score) == results["score"][results["k"] == int(k)].round(3)
            assert float(score) > selector.best_score_ - 0.016
    elif finding.code == "weak_cluster":
        assert listed
        for cluster, share in listed:
            assert_share(share, scores[labels == int(cluster)] < selector.best_score_ / 2)
            assert float(share) > 50
    elif finding.code == "unstable":
        assert listed
        for cluster, value in listed:
            assert float(value) == diagnosis.cluster_stability[int(cluster)].round(2) <= 0.75
    else:
        assert finding.code in ("shape", "finer_structure", "one_column")
    if match := re.search(r"(\d+) groups.*choose\(X, k=(\d+)\)", text):
        assert abs(int(match[1]) - int(match[2])) <= 2


@pytest.mark.filterwarnings("ignore::skclustereval.DoubtfulWinnerWarning")
@pytest.mark.parametrize("seed", range(24))
def test_diagnoses(seed):
    X, selector = random_sweep(seed)
    diagnosis = ours.diagnose(selector, X, random_state=0)
    count, score = len(set(selector.labels_)), ours.silhouette_score(X, selector.labels_)
    assert f"has {count} clusters, and its silhouette is {score:.3f}" in diagnosis.summary
    assert (diagnosis.verdict == "No findings.") == (not diagnosis.findings)
    for finding in diagnosis.findings:
        check_finding(finding, diagnosis, selector)
