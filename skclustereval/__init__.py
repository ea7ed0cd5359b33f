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
from ._selection.k_selector import SilhouetteKSelector
from ._selection.scorers import (
    ari_scorer,
    make_ari_scorer,
    make_silhouette_scorer,
    silhouette_scorer,
)
from ._selection.search import SilhouetteSearch
from ._selection.splitter import NoSplit

__version__ = "0.1.0"
