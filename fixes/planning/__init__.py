"""Wants in, a plan out. Nothing here touches a machine."""
