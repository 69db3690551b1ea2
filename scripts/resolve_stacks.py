"""Resolve every stack that the planner can emit with `uv pip compile`, for its Python and system.

    python -m scripts.resolve_stacks

It needs the network, and is not part of CI. Stacks on another index are counted and left out.
"""

import itertools
import subprocess
import sys
from collections.abc import Iterator

from fixes.knowledge import compatibility
from fixes.knowledge.releases import releases
from fixes.plan import Stack
from fixes.planning import choices as stacks
from fixes.planning import general_stacks as fixed_stacks
from probes.model.machine import Os, System
from probes.nvidia import chips
from probes.stack import DISTRIBUTIONS

PLATFORMS = {
    ("linux", "x86_64"): "x86_64-manylinux_2_35",
    ("windows", "x86_64"): "x86_64-pc-windows-msvc",
    ("macos", "arm64"): "aarch64-apple-darwin",
    ("macos", "x86_64"): "x86_64-apple-darwin",
}
Place = tuple[str, str]  # uv's platform, and the macOS release


def emitted() -> Iterator[tuple[Place, Stack | None]]:
    cards = {row.card.capability: row.card for row in chips.rows() if row.card.capability}.values()
    pythons = {None, *(python for release in releases() for python in release.pythons)}
    systems: tuple[Os, ...] = ("linux", "windows")
    for os_name, framework in itertools.product(systems, DISTRIBUTIONS):
        place = PLATFORMS[os_name, "x86_64"], ""
        yield place, fixed_stacks.general(framework, System(os_name))
        for card, python, has_conda in itertools.product(cards, pythons, (False, True)):
            yield from (
                (place, choice.stack)
                for choice in stacks.choices(framework, stacks.Target(os_name, card, None, python, has_conda))
            )
    for architecture, macos in itertools.product(("arm64", "x86_64"), compatibility.tables().mps_macos.values()):
        place = PLATFORMS["macos", architecture], macos
        for framework in DISTRIBUTIONS:
            yield place, fixed_stacks.general(framework, System("macos", release=macos, architecture=architecture))
        yield from (
            (place, fixed_stacks.metal(architecture, python)) for python in fixed_stacks.METAL_PYTHONS[architecture]
        )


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
    found = {(place, stack.python or "", stack.requirements, bool(stack.index)) for place, stack in emitted() if stack}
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
