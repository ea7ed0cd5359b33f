"""Whether all clusters but one are a few outliers."""

from ..._search.doubts import outlier_split
from ..examination import Examination


def check(exam: Examination) -> str | None:
    return outlier_split(exam.fitted.silhouette)
