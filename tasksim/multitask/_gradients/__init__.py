"""Gradient bargaining: one descent direction from several tasks' gradients."""
