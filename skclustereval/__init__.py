"""How many clusters, and can I trust them?"""

from ._metrics.matching import match_labels
from ._metrics.rand import adjusted_rand_score
from ._metrics.result import SilhouetteResult
from ._metrics.silhouette import (
    silhouette_analysis,
    silhouette_batch,
    silhouette_samples,
    silhouette_score,
)
from ._runtime.notices import DoubtfulWinnerWarning, SlowScoringWarning

__version__ = "0.1.0"
