"""The metrics. Each reads X, learns from the reference rows, and names its methods."""
