"""Learn related tasks together: kernels, Bayesian optimisation, evolution and gradients."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = [
    "Aggregation",
    "BayesianOptimiser",
    "Best",
    "Evolution",
    "FeatureSelection",
    "Gains",
    "Integer",
    "KernelClassifier",
    "KernelGains",
    "KernelRegressor",
    "NetworkClassifier",
    "NetworkGains",
    "Objective",
    "Real",
    "SimilarityPrior",
    "Trial",
    "Tuning",
    "aggregate",
    "backward",
    "benchmark_pair",
    "descend",
    "evolve",
    "kernel_gains",
    "network_gains",
    "select_features",
    "similarity_prior",
    "split_tasks",
    "toy_family",
    "tune_machine",
]
