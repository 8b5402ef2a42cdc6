"""Transferability scores from the literature, and the ranking of fitted models."""
