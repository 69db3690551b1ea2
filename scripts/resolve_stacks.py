"""Resolve every stack that the planner can emit with `uv pip compile`, for its Python and system.

    python -m scripts.resolve_stacks

It needs the network, and is not part of CI. Stacks on another index are counted and left out.
"""

import itertools
import subprocess
import sys
from collections.abc import Iterator

from fixes.knowledge.releases import releases
from fixes.plan import Stack
from fixes.planning.choices import Constraints, choices
from fixes.planning.general_stacks import general_stack, metal_stack
from probes.catalog.libraries import entries
from probes.model.machine import System
from probes.nvidia import chips

PLATFORMS = {
    ("linux", "x86_64"): "x86_64-manylinux_2_35",
    ("linux", "arm64"): "aarch64-manylinux_2_35",
    ("windows", "x86_64"): "x86_64-pc-windows-msvc",
    ("macos", "arm64"): "aarch64-apple-darwin",
    ("macos", "x86_64"): "x86_64-apple-darwin",
}
Place = tuple[str, str]  # uv's platform, and the macOS release


def for_pcs() -> Iterator[tuple[Place, Stack]]:
    cards = {row.card.capability: row.card for row in chips.rows() if row.card.capability}.values()
    pythons = {None, *(python for release in releases() for python in release.pythons)}
    systems = sorted({(release.os, release.architecture) for release in releases()})
    for (os_name, architecture), entry in itertools.product(systems, entries()):
        place = PLATFORMS[os_name, architecture], ""
        if architecture == "x86_64":
            yield place, general_stack(entry, System(os=os_name))
        for card, python, has_conda in itertools.product(cards, pythons, (False, True)):
            constraints = Constraints(
                os=os_name, architecture=architecture, card=card, python=python, has_conda=has_conda
            )
            for choice in choices(entry.name, constraints):
                yield place, choice.stack


def for_macs() -> Iterator[tuple[Place, Stack]]:
    systems = {macos for entry in entries() if entry.metal for macos in entry.metal.oldest_macos.values()}
    for architecture, macos, entry in itertools.product(("arm64", "x86_64"), systems, entries()):
        if entry.install.advice_on_macs or (architecture == "arm64" and entry.install.advice_on_arm):
            continue
        place = PLATFORMS["macos", architecture], macos
        yield place, general_stack(entry, System(os="macos", release=macos, architecture=architecture))
        if entry.metal and entry.metal.last_pair:
            for python in entry.metal.last_pair[architecture].pythons:
                yield place, metal_stack(entry.metal, architecture, python)


def failure(place: Place, python: str, requirements: tuple[str, ...]) -> str:
    # Source builds of these fail for nearly everyone, so they count as not resolving.
    compiled = ("numpy", "h5py", "scipy", "grpcio", "ml-dtypes", "xgboost")
    command = ["env", f"MACOSX_DEPLOYMENT_TARGET={place[1] or 15}", "uv", "pip", "compile", "-q", "-"]
    command += [
        f"--python-platform={place[0]}",
        f"--python-version={python}",
        *(f"--only-binary={name}" for name in compiled),
    ]
    for mode in (["--offline"], []):  # the stacks share most of their metadata, so spare the index
        done = subprocess.run(command + mode, input="\n".join(requirements), capture_output=True, text=True)
        if not done.returncode:
            return ""
    return " ".join(done.stderr.split())[:400]


def main() -> int:
    emitted = itertools.chain(for_pcs(), for_macs())
    found = {(place, stack.python or "", stack.requirements, bool(stack.index)) for place, stack in emitted}
    asked = sorted(item[:3] for item in found if not item[3])
    failed = 0
    for item in asked:
        if reason := failure(*item):
            failed += 1
            print(*item, reason, flush=True)
    print(
        f"{len(asked) - failed} of {len(asked)} stacks resolve; "
        f"{len(found) - len(asked)} on another index were left out"
    )
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
