"""How many clusters, and can I trust them?"""

from . import _migrations  # noqa: F401  (which lets earlier releases' pickles open)
from ._auto.clusterer import AutoClusterer
from ._description.profile import profile_clusters
from ._description.profile_report import ClusterProfile
from ._diagnostics.diagnose import diagnose
from ._diagnostics.report import Diagnosis, Finding
from ._features.encoder import TableEncoder
from ._metrics.matching import match_labels
from ._metrics.rand import adjusted_rand_score
from ._metrics.result import SilhouetteResult
from ._metrics.silhouette import (
    silhouette_analysis,
    silhouette_batch,
    silhouette_samples,
    silhouette_score,
)
from ._model.assigner import ClusterAssigner
from ._plotting.map_display import MapDisplay
from ._plotting.profile_display import ProfileDisplay
from ._plotting.silhouette_display import SilhouetteDisplay
from ._plotting.sweep_display import SweepDisplay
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

__version__ = "0.3.0.dev0"

__all__ = [
    "AutoClusterer",
    "ClusterAssigner",
    "ClusterProfile",
    "Diagnosis",
    "DoubtfulWinnerWarning",
    "Finding",
    "MapDisplay",
    "NoSplit",
    "ProfileDisplay",
    "SilhouetteDisplay",
    "SilhouetteKSelector",
    "SilhouetteResult",
    "SilhouetteSearch",
    "SlowScoringWarning",
    "SweepDisplay",
    "TableEncoder",
    "adjusted_rand_score",
    "ari_scorer",
    "diagnose",
    "make_ari_scorer",
    "make_silhouette_scorer",
    "match_labels",
    "profile_clusters",
    "silhouette_analysis",
    "silhouette_batch",
    "silhouette_samples",
    "silhouette_score",
    "silhouette_scorer",
]
