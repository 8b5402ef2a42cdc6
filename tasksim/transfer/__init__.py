"""Which source will help a task: comparisons, transfer models and transferability scores."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "Comparison",
    "Explanation",
    "ModelRanking",
    "Recommendation",
    "TransferClassifier",
    "TransferRegressor",
    "compare",
    "h_score",
    "leep",
    "logme",
    "nce",
    "rank_models",
    "regularised_h_score",
    "transrate",
]
