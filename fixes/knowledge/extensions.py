"""The wheels of extensions on the default index, as scripts/read_extensions.py found them."""

import functools
from collections.abc import Iterable

import msgspec

from fixes.knowledge.folder import DATA
from probes.model.builds import Accelerator
from probes.model.extensions import Agreement
from probes.versions import agree, major, numbers, older, series

FILE = DATA / "extensions.json"
# An extension keeps many kernels for one kind of card: only 29% of vLLM 0.13.0's containers are for every card.
# Its strays, such as one for 5.2, are 1%.
KERNEL_SHARE = 0.1


class Wheels(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Those of one release that are built alike."""

    version: str
    pythons: dict[str, str]  # for each system, such as linux-x86_64: "3.8 3.9", or "3.9+" for that and all later
    needs: str = ""  # the releases of its framework, as a specifier
    is_read: bool = True  # False where only its metadata was
    accelerator: Accelerator | None = None
    cuda: str | None = None
    agreement: Agreement | None = None
    targets: str = ""
    per_cuda: dict[str, str] = {}  # the targets of its library for each CUDA

    def serves(self, system: str, python: str) -> bool:
        for listed in self.pythons.get(system, "").split():
            if listed == python or (listed.endswith("+") and numbers(python) >= numbers(listed)):
                return True
        return False


class Table(msgspec.Struct, frozen=True, kw_only=True):
    date: str
    extensions: dict[str, tuple[Wheels, ...]]  # the oldest first


@functools.cache
def _table() -> Table:
    return msgspec.json.decode(FILE.read_bytes(), type=Table)


def wheels_of(distribution: str) -> tuple[Wheels, ...]:
    """The oldest first. Empty for an extension that has no wheels on the default index."""
    return _table().extensions.get(distribution, ())


def published_need(distribution: str, version: str) -> str | None:
    """What this very release needs of its framework. None outside the data, or where its systems differ."""
    needs = {wheels.needs for wheels in wheels_of(distribution) if wheels.version == version}
    return needs.pop() if len(needs) == 1 else None


def is_cpu_only(distribution: str, version: str) -> bool:
    """Whether this release has native wheels, and none of them is for a GPU."""
    return {wheels.accelerator for wheels in wheels_of(distribution) if wheels.version == version} - {None} == {"none"}


def cuda_agrees(ours: str | None, theirs: str | None, agreement: Agreement | None) -> bool:
    """What is unknown of either is taken to agree."""
    if not (ours and theirs):
        return True
    if agreement == "minor":
        return agree(series(ours), series(theirs))
    return major(ours) == major(theirs)


def library_for(cuda: str, libraries: Iterable[str], agreement: Agreement | None) -> str | None:
    """Which of its libraries an extension loads: the nearest below, or else above. Source: bitsandbytes 0.51.0."""
    fitting = sorted((library for library in libraries if cuda_agrees(library, cuda, agreement)), key=numbers)
    not_newer = [library for library in fitting if not older(cuda, library)]
    if not_newer:
        return not_newer[-1]
    return next(iter(fitting), None)
