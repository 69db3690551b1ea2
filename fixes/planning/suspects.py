"""Which package a search moves first."""

import re

from probes.catalog.libraries import is_framework
from probes.model.failures import Failure

_FROM_OUTSIDE = re.compile(r"^\w*(Connect|Timeout|HTTP|URL|SSL|Permission|Memory|gai|Interrupt)|CUDA|cuDNN|\[Errno")


def is_worth_a_guess(failure: Failure) -> bool:
    """False for a failure that names no package and comes from outside: the network, memory, the GPU or a signal."""
    if not failure.exception:
        return failure.in_import
    return not _FROM_OUTSIDE.search(failure.error)


def first_suspect(failure: Failure) -> str | None:
    """The one that lacks something, unless that is a framework: an extension moves to fit its framework."""
    if not failure.lack:
        return None
    if failure.provider and not (failure.asker and is_framework(failure.provider.name)):
        return failure.provider.name
    return failure.asker.name if failure.asker else None
