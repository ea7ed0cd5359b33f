"""The silhouette and the adjusted Rand index, on arrays."""
