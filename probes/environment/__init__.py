"""The Python environment under examination, and its packages."""
