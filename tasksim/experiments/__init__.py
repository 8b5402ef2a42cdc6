"""The three figures of the paper, as functions."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "Figure1",
    "LanguageSimilarity",
    "Pretraining",
    "RecoveredMatrices",
    "figure1",
    "figure2",
    "figure2_miniature",
    "figure3",
    "sweep_rules",
]
