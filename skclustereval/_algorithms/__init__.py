"""Our own clusterers, on plain arrays."""
