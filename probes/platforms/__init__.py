"""Accelerators other than CUDA."""
