"""The cell table, and the exact, empirical and recovered similarities read off it."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "CellMeans",
    "CellPlane",
    "CellTable",
    "ClassSimilarity",
    "Differences",
    "EmpiricalSimilarity",
    "ExactSimilarity",
    "Finding",
    "LabelChange",
    "RecoveredSimilarity",
    "SimilarityMatrix",
    "cell_plane",
    "class_similarity",
    "differences",
    "empirical_similarity",
    "exact_similarity",
    "recovered_similarity",
    "similarity_matrix",
]
