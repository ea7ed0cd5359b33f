"""Evidence about clusters other than the silhouette."""
