"""From candidates to a winner.

A strategy proposes parameters, a family fits them, the sweep scores the fits, and a
criterion ranks them. What is left is a record.
"""
