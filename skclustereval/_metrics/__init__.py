"""The silhouette, exactly or on a sample, and agreement between labelings."""
