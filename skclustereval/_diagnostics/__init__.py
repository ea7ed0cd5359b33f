"""Judging a fitted selector."""
