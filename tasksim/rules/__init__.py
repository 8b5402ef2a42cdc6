"""Decision rules: a transformer that is fitted once a task, a voter and a decider."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = ["Estimator", "Forest", "Histogram", "Neighbors", "Network", "PrunedTree", "Rule", "Tree"]
