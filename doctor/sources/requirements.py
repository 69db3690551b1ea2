"""A requirements.txt or an environment.yml: an environment that is not installed, known from release data alone."""

import os
import re
from collections.abc import Iterable, Iterator

import msgspec

from doctor.sources.card import ImaginedMachine
from doctor.sources.target import Target
from fixes.knowledge.published import variants_of
from probes.access.host import THIS_OS
from probes.catalog.entry import Entry
from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import entries, owner_of, speaking_distribution
from probes.errors import InputError
from probes.model.builds import Accelerator, Build
from probes.model.facts import Seen, seen
from probes.model.kinds import Reason
from probes.model.logs import LogFacts, Unjudged
from probes.model.machine import Package, Packages, System
from probes.model.snapshot import Snapshot
from probes.text.clean import plain
from probes.text.decode import byte_blocks, decoded
from probes.text.pins import Include, Index, Line, Pin, conda_lines, is_environment_file, pip_lines
from probes.versions import series, untagged
from probes.wording import _

MAX_CHARACTERS = 4 << 20
_CONDAS_CUDA = ("pytorch-cuda", "cuda-version", "cudatoolkit")
_CONDAS_TOOLS = ("pip", "python", "cpuonly", *_CONDAS_CUDA)
_MARKERS = {
    "linux": {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix", "platform_machine": "x86_64"},
    "windows": {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"},
}


def too_large(name: str) -> InputError:
    return InputError(_("{file}: a list of requirements may be at most 4 MiB.", file=name))


class Requirements(msgspec.Struct, frozen=True, kw_only=True):
    text: str  # already made plain
    path: str
    target: Target

    def snapshot(self) -> Snapshot:
        system = System(os="windows" if THIS_OS == "windows" else "linux")  # a Mac's file is meant for Linux
        bare = ImaginedMachine(system=system, card=self.target.card).snapshot()
        lines = list(self._lines(self.text, self.path, _MARKERS[system.os], set()))
        pinned = _Pinned(lines, seen(bare.system) or system)
        packages = {name: pinned.package(name) for name in pinned.pins if name not in _CONDAS_TOOLS}
        builds = tuple(filter(None, (pinned.build(entry, packages) for entry in entries())))
        return msgspec.structs.replace(
            bare,
            untrusted=True,
            packages=Seen(Packages(items=packages, complete=False)),
            builds=builds,
            log=LogFacts(unjudged=tuple(dict.fromkeys(pinned.unjudged))),
        )

    def _lines(self, text: str, path: str, markers: dict[str, str], read: set[str]) -> Iterator[Line]:
        """Follows -r, but not out of the first file's folder: the file may be a stranger's."""
        top = os.path.dirname(os.path.realpath(self.path))
        read.add(os.path.realpath(path))
        for line in conda_lines(text, path, markers) if is_environment_file(text) else pip_lines(text, markers):
            file = os.path.realpath(os.path.join(os.path.dirname(path), line.file)) if isinstance(line, Include) else ""
            if file in read:
                continue
            if file.startswith(os.path.join(top, "")) and os.path.isfile(file) and len(read) < 100:
                yield from self._lines(_text_of(file), file, markers, read)
            else:
                yield line


def _text_of(path: str) -> str:
    if os.path.getsize(path) > MAX_CHARACTERS:
        raise too_large(path)
    with open(path, "rb") as file:
        return plain("".join(decoded(byte_blocks(file, path), path)))


class _Pinned:
    """What the lines pin, and which of them cannot be judged."""

    def __init__(self, lines: Iterable[Line], system: System) -> None:
        self.system = system
        self.pins: dict[str, Pin] = {}
        self.unjudged: list[Unjudged] = []
        self.index_tag = ""  # such as cu121, on PyTorch's index
        self.named: set[str] = set()
        for line in lines:
            if isinstance(line, Index):
                tag = re.search(r"/whl/(?:nightly/|test/)?(cu\d+|cpu|xpu|rocm[\d.]+)\b", line.address)
                self.index_tag = tag[1] if tag else self.index_tag
            elif isinstance(line, Include):
                self.unjudged.append(Unjudged(line=line.line, reason=Reason.NOT_INCLUDED, is_essential=True))
            else:
                self._take(line)

    def _take(self, pin: Pin) -> None:
        self.named.add(pin.name)
        if not pin.name:
            self._pass_over(pin, Reason.NO_RELEASE_NAMED)
        elif not pin.version and pin.name not in _CONDAS_TOOLS:
            self._pass_over(pin, Reason.NOT_PINNED)
        elif pin.version and series(self.pins.setdefault(pin.name, pin).version) != series(pin.version):
            self._pass_over(pin, Reason.PINNED_TWICE)
        elif (extension := extension_entries().get(pin.name)) and not extension.on_framework_index:
            self._pass_over(pin, Reason.CODE_NOT_LISTED)

    def _pass_over(self, pin: Pin, reason: Reason) -> None:
        owner = owner_of(pin.name)
        is_essential = owner is not None and owner.is_framework
        self.unjudged.append(Unjudged(line=pin.line, reason=reason, is_essential=is_essential))

    def package(self, name: str) -> Package:
        pin = self.pins[name]
        return Package(version=pin.version, installer=None if pin.conda_build is None else "conda")

    def build(self, entry: Entry, packages: dict[str, Package]) -> Build | None:
        gpu_first = sorted(entry.distributions, key=lambda name: not name.endswith("-gpu"))
        distribution = speaking_distribution(entry, gpu_first, packages)
        if not distribution:
            return None
        pin = self.pins[distribution]
        variant = self._variant(entry, pin)
        accelerator, cuda = _meaning_of(variant)
        build = Build(framework=entry.name, distribution=distribution, version=pin.version, cuda=cuda)
        is_condas = pin.conda_build is not None
        if not variant and not is_condas and entry.cuda.cpu_only_by_default.include_build(build, self.system.os):
            accelerator = "none"
        is_unlisted = bool(cuda and entry.install.tagged_index) and not _is_published(build)
        if (
            is_unlisted
            or (is_condas and not variant)
            or (accelerator != "none" and self.system.architecture == "arm64")
        ):
            self._pass_over(pin, Reason.BUILD_NOT_LISTED)
            return None
        return msgspec.structs.replace(build, accelerator=accelerator or entry.accelerator_of(distribution))

    def _variant(self, entry: Entry, pin: Pin) -> str:
        """The words that tell which of the release's builds is meant, such as cu121 or cpu. Empty for the default."""
        own = [self.pins[name] for name in entry.distributions if name in self.pins]
        plugins = [name for name in self.named if entry.is_cuda_plugin(name)]
        words = [pin.version.removeprefix(untagged(pin.version)), pin.conda_build or "", pin.name, *plugins]
        words += [extra for one in own for extra in one.extras]
        if pin.conda_build is not None:
            words += ["cpu"] if "cpuonly" in self.named else []
            words += [f"cuda{series(self.pins[name].version)}" for name in _CONDAS_CUDA if name in self.pins]
        elif entry.install.tagged_index:
            words.append(self.index_tag)
        if "{cuda}" in (entry.install.cuda_extra or ""):  # it has no GPU code without that extra
            words += ["cuda"] if "cuda" in words else ["cpu"]
        found = (re.search(r"cu(?:da)?\d+(?:\.\d)?|cpu|xpu|rocm|^cuda$", word) for word in words)
        return next((match[0] for match in found if match), "")


def _meaning_of(variant: str) -> tuple[Accelerator | None, str | None]:
    """The accelerator and the CUDA. Both cu121 and cuda12.1 are 12.1, cu92 is 9.2, and cuda12 is 12."""
    if not variant.startswith("cu"):
        by_word: dict[str, Accelerator] = {"cpu": "none", "xpu": "none", "rocm": "rocm"}
        return by_word.get(variant), None
    release = re.search(r"(1\d|\d)\.?(\d)?", variant)
    return "cuda", ".".join(filter(None, release.groups())) if release else None


def _is_published(build: Build) -> bool:
    return any(row.is_for_cuda(build.cuda) for row in variants_of(build.framework, build.version))
