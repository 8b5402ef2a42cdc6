"""Bayesian optimisation over a multi-task Gaussian process."""
