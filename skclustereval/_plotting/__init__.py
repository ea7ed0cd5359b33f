"""Displays, in scikit-learn's convention. They import matplotlib only to draw."""
