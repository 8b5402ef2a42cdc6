"""Helpers that every package may import: errors, notes, jobs, folds and results."""
