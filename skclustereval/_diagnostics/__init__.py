"""Judging a clustering, and describing its clusters."""
