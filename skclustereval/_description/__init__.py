"""Saying what sets each cluster apart."""
