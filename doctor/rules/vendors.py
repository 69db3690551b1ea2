"""Builds for one maker's GPUs, on another's."""
