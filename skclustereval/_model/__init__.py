"""A fitted clustering: its space, its labels, and how it labels new rows."""
