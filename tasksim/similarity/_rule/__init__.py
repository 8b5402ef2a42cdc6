"""The similarity of two noisy tables: the correlation between their rules."""
