"""The cell table, and the exact, empirical and recovered similarities read off it."""
