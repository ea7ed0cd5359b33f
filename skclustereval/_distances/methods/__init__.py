"""Exact ways to sum distances by cluster. Each has `cost`, `run` and `QUADRATIC`."""
