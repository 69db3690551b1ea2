"""The release of an extension that fits its framework and the card."""

from fixes.planning.draft import Draft


def fit_extension(draft: Draft, distribution: str) -> bool:
    """False, with no step added, where the data cannot tell."""
    return False
