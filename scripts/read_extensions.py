"""Regenerate fixes/knowledge/data/extensions.json from the wheels on the default index.

    python -m scripts.read_extensions [--all] [NAME...]

pip lists the wheels. uv unpacks one of each new release and system in a temporary folder, where the doctor's own
probe reads it. pip 25.3 or later reads the metadata of a large wheel without downloading it.
"""

import argparse
import datetime
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from fixes.knowledge.extensions import FILE, KERNEL_SHARE, Table, Wheels
from fixes.knowledge.kernels import main_targets
from probes.builds.extensions import read_extension
from probes.catalog.extensions import ExtensionEntry, extension_entries
from probes.environment.distributions import distributions_on
from probes.model.builds import Kernels
from probes.model.facts import Fact, seen
from probes.requirements import parsed
from probes.versions import numbers

# The first release to read. Earlier ones have no native wheels, or do not say truly which framework they need.
SINCE = {"torchvision": "0.3", "torchaudio": "0.3", "xformers": "0.0.16", "bitsandbytes": "0.41", "vllm": "0.2.6"}
# Gigabytes each, so only the last release for each Python and release of the framework is unpacked.
LARGE = ("vllm",)
# Each system, with a pattern for its wheels' tags and uv's name for it.
# A wheel for "any" counts for one system only: those of bitsandbytes up to 0.42 hold nothing but Linux's libraries.
SYSTEMS = {
    "linux-x86_64": (r"manylinux.*_x86_64|any", "x86_64-manylinux_2_39"),
    "linux-arm64": (r"manylinux.*_aarch64", "aarch64-manylinux_2_39"),
    "windows-x86_64": (r"win_amd64", "x86_64-pc-windows-msvc"),
    "macos-x86_64": (r"macosx.*_x86_64", "x86_64-apple-darwin"),
    "macos-arm64": (r"macosx.*_arm64", "aarch64-apple-darwin"),
}
OLDEST_PYTHON = "3.6"
PIP = (sys.executable, "-m", "pip")


class Published(NamedTuple):
    """The wheels of one release for one system."""

    version: str
    system: str
    pythons: tuple[str, ...]
    platform: str

    @property
    def python(self) -> str:
        """One that can install it."""
        newest = self.pythons[-1]
        if newest.endswith("+"):
            return max(newest.rstrip("+"), "3.10", key=numbers)
        return newest


def published(name: str) -> list[Published]:
    """Only pip's log names the files of every system."""
    log = subprocess.run([*PIP, "index", "versions", "-vv", name], capture_output=True, text=True, check=True).stdout
    found: dict[tuple[Version, str], dict[str, str]] = {}
    for line in log.splitlines():
        link = re.search(r"https://\S+/([^/\s]+\.whl)", line)
        if not link or "yanked" in line:
            continue
        _name, version, _build, tags = parse_wheel_filename(link[1])
        if version.is_prerelease or version.local or version < Version(SINCE[name]):
            continue
        floor = re.search(r"requires-python:.*?>= ?(3\.\d+)", line)
        for tag in tags:
            if python := python_of(tag, floor[1] if floor else OLDEST_PYTHON):
                for system in systems_of(tag):
                    found.setdefault((version, system), {})[python] = tag.platform
    return [
        Published(str(version), system, tuple(sorted(pythons, key=numbers)), pythons[max(pythons, key=numbers)])
        for (version, system), pythons in sorted(found.items())
    ]


def python_of(tag: Tag, floor: str) -> str | None:
    """None for Python 2, a free-threaded Python, and any that the doctor does not examine."""
    if not tag.interpreter.startswith(("cp3", "py3")) or tag.abi.endswith("t"):
        return None
    python = f"3.{tag.interpreter[3:] or 0}"
    if tag.abi == "abi3" or tag.interpreter.startswith("py"):
        return max(python, floor, key=numbers) + "+"
    return python if numbers(python) >= numbers(OLDEST_PYTHON) else None


def systems_of(tag: Tag) -> list[str]:
    return [name for name, (pattern, _uv) in SYSTEMS.items() if re.fullmatch(pattern, tag.platform)]


def need_in(entry: ExtensionEntry, requirements: Iterable[str]) -> str:
    for requirement in filter(None, map(parsed, requirements)):
        if requirement.name == entry.framework and "extra" not in str(requirement.marker):
            return re.sub(r"\+\w+", "", str(requirement.specifier))
    return ""


def targets_of(kernels: Fact[Kernels]) -> str:
    return " ".join(main_targets(seen(kernels) or (), KERNEL_SHARE))


def from_metadata(entry: ExtensionEntry, item: Published) -> Wheels:
    options = ["--dry-run", "--no-deps", "--ignore-installed", "--use-feature=fast-deps", "--report=-", "--quiet"]
    target = [f"--platform={item.platform}", f"--python-version={item.python}", "--only-binary=:all:"]
    command = [*PIP, "install", *options, *target, f"{entry.distribution}=={item.version}"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    needs = need_in(entry, report["install"][0]["metadata"].get("requires_dist", ()))
    return Wheels(version=item.version, pythons={item.system: " ".join(item.pythons)}, needs=needs, is_read=False)


def from_wheel(entry: ExtensionEntry, item: Published) -> Wheels:
    target = [f"--python-platform={SYSTEMS[item.system][1]}", f"--python-version={item.python}"]
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--no-deps", "--no-cache", "--only-binary=:all:", f"--python={sys.executable}"]
        command = ["uv", "pip", "install", *options, *target, "--target", folder]
        variables = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "26.0"}
        subprocess.run([*command, f"{entry.distribution}=={item.version}"], env=variables, check=True)
        requirements = distributions_on([folder])[entry.distribution].requirements()
        extension = read_extension(entry, item.version, folder, {})
    return Wheels(
        version=item.version,
        pythons={item.system: " ".join(item.pythons)},
        needs=need_in(entry, requirements),
        accelerator=extension.accelerator,
        cuda=extension.cuda,
        agreement=extension.agreement,
        targets=targets_of(extension.kernels),
        per_cuda={library.cuda: targets_of(library.kernels) for library in extension.per_cuda},
    )


def read(entry: ExtensionEntry, kept: Iterable[Wheels]) -> list[Wheels]:
    known = {(row.version, system): row for row in kept for system in row.pythons}
    is_large = entry.distribution in LARGE

    def row_of(item: Published) -> Wheels:
        if row := known.get((item.version, item.system)):
            return msgspec.structs.replace(row, pythons={item.system: " ".join(item.pythons)})
        print(entry.distribution, item.version, item.system, flush=True)
        return from_metadata(entry, item) if is_large else from_wheel(entry, item)

    items = published(entry.distribution)
    with ThreadPoolExecutor(3) as pool:
        rows = dict(zip(items, pool.map(row_of, items), strict=True))
    last = {(item.system, item.pythons, row.needs): item for item, row in rows.items()}
    for item in last.values():
        if not rows[item].is_read:
            rows[item] = from_wheel(entry, item)
    return joined(with_true_needs(entry, list(rows.values())))


def with_true_needs(entry: ExtensionEntry, rows: list[Wheels]) -> list[Wheels]:
    """Old wheels for Arm name no release of the framework, though they need the same one as their siblings."""
    declared = {row.version: row.needs for row in rows if row.needs}
    return [
        msgspec.structs.replace(row, needs=entry.needs.get(row.version) or row.needs or declared.get(row.version, ""))
        for row in rows
    ]


def joined(rows: Iterable[Wheels]) -> list[Wheels]:
    """One row for the systems whose wheels are alike."""
    alike: dict[bytes, Wheels] = {}
    for row in rows:
        key = msgspec.json.encode(msgspec.structs.replace(row, pythons={}))
        alike.setdefault(key, row).pythons.update(row.pythons)
    return list(alike.values())


def stored() -> dict[str, tuple[Wheels, ...]]:
    return msgspec.json.decode(FILE.read_bytes(), type=Table).extensions if FILE.exists() else {}


def store(extensions: dict[str, tuple[Wheels, ...]]) -> None:
    """A row to a line, so that a change can be reviewed."""
    lists = []
    for name, rows in sorted(extensions.items()):
        lines = ",\n".join(msgspec.json.encode(row).decode() for row in rows)
        lists.append(f'"{name}":[\n{lines}\n]')
    body = ",\n".join(lists)
    FILE.write_text(f'{{"date":"{datetime.date.today()}","extensions":{{\n{body}\n}}}}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="read again the wheels that already have a row")
    parser.add_argument("names", nargs="*", default=list(SINCE), metavar="NAME")
    arguments = parser.parse_args()
    for name in arguments.names:
        rows = read(extension_entries()[name], () if arguments.all else stored().get(name, ()))
        store({**stored(), name: tuple(rows)})


if __name__ == "__main__":
    main()
