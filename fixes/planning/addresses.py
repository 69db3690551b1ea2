"""A plan names only the vendors' addresses. Its facts may come from an edited report, whose reader would trust it."""

import re

import msgspec

from fixes.plan import Step

_URL = re.compile(r"[\w+.-]+://\S*")
_VENDORS = re.compile(r"https://(download\.pytorch\.org|data\.pyg\.org|(docs|www)\.nvidia\.com)/[\w./+-]*,?")


def without_foreign_urls(step: Step) -> Step:
    """A command with one is left out whole, since it would not run without it."""
    commands = tuple(command for command in step.commands if all(_cleaned(word) == word for word in command))
    return msgspec.structs.replace(step, summary=_cleaned(step.summary), commands=commands)


def _cleaned(text: str) -> str:
    return _URL.sub(lambda url: url[0] if _VENDORS.fullmatch(url[0]) else "<url>", text)
