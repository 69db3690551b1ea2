"""Finds a cure by trying releases. The environment's own installer lists and resolves them."""
