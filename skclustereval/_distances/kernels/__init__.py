"""Kernels that several metrics share. A kernel computes one tile of distances."""
