"""A fitted selector's table, as a notebook shows it."""

import numpy as np

from .._metrics.result import score_title
from .._model.record import Record
from .._runtime.html import literal, table

CANDIDATES_SHOWN = 25
FIGURES = ("n_clusters", "score", "rank", "graph", "bic", "ari", "smallest_cluster")
NOTES = ("error", "passed_over")


def results_html(record: Record) -> str:
    results, names = record.results, record.candidate_names()
    best = results["rank"].argsort(kind="stable")[:CANDIDATES_SHOWN]
    shown = sorted({*best.tolist(), record.best_index, *record.levels})
    present = [name for name in FIGURES + NOTES if name in results]
    columns = [name for name in present if results[name][shown].astype(bool).any()]
    marks = dict.fromkeys(record.levels, " (level)") | {record.best_index: " (winner)"}
    titles = {i: names[i] + marks.get(i, "") for i in shown}
    rows = [[titles[i], *(_cell(results[name][i]) for name in columns)] for i in shown]
    heads = [score_title(record.silhouette.metric) if name == "score" else name for name in columns]
    caption = f"The best {len(shown)} of {len(names)} candidates" if len(shown) < len(names) else ""
    return literal(table(["candidate", *heads], rows, caption))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:,.3f}"
    return "" if value is None else str(value)
