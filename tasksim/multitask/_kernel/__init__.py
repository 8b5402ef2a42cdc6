"""Kernel multi-task learning with separable kernels."""
