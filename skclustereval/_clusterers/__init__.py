"""All that is known about other people's estimators."""
