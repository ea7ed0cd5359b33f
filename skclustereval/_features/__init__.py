"""From a raw table to numbers that can be clustered."""
