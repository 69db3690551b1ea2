"""Reads what the installed extensions of frameworks were built for. Nothing is imported."""

import os
import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from probes.access.files import distinct_files, files_in, read_text
from probes.binaries.fatbin import read_kernels
from probes.binaries.headers import linked_names
from probes.catalog.extensions import ExtensionEntry, PerCuda, extension_entries
from probes.environment.patient import Patient
from probes.model.builds import Accelerator
from probes.model.extensions import Agreement, CudaLibrary, Extension
from probes.model.machine import Package

_LONGEST_SOURCE = 1 << 16


def installed_extensions(patient: Patient, installed: Mapping[str, Package]) -> tuple[Extension, ...]:
    found = []
    for name, entry in extension_entries().items():
        if name in installed and (root := _root_of(entry, patient.import_path)):
            found.append(read_extension(entry, installed[name].version, root, patient.variables))
    return tuple(found)


def _root_of(entry: ExtensionEntry, import_path: Sequence[str]) -> str | None:
    return next((root for root in import_path if os.path.isfile(f"{root}/{entry.module}/__init__.py")), None)


def read_extension(entry: ExtensionEntry, version: str, root: str, variables: Mapping[str, str]) -> Extension:
    """`root` is the site-packages that holds it."""
    if entry.per_cuda:
        return _with_library_per_cuda(entry, entry.per_cuda, root, variables)
    files = distinct_files(root, *entry.native)
    if not files:
        return Extension(distribution=entry.distribution, is_pure=True)
    linked = " ".join(name for file in files for name in linked_names(file))
    accelerator = _accelerator(linked)
    tags = _tags(entry, version, root)
    built_for = _framework_in_info(entry, root) or _framework_in_tags(tags)
    if accelerator != "cuda":
        return Extension(distribution=entry.distribution, built_for=built_for, accelerator=accelerator)
    return Extension(
        distribution=entry.distribution,
        built_for=built_for,
        accelerator=accelerator,
        cuda=_cuda_in_info(entry, root) or _cuda_in_tags(tags) or _cuda_of_runtime(linked),
        agreement=_agreement(entry, root),
        kernels=read_kernels(*files),
    )


def extension_by_version(entry: ExtensionEntry, version: str) -> Extension:
    """What a version's tag tells, where there are no files to read."""
    tag = version.partition("+")[2]
    cuda = _cuda_in_tags(tag)
    accelerator: Accelerator | None = None
    if cuda:
        accelerator = "cuda"
    elif tag.endswith("cpu"):
        accelerator = "none"
    return Extension(
        distribution=entry.distribution, built_for=_framework_in_tags(tag), accelerator=accelerator, cuda=cuda
    )


def _text(root: str, path: str | None) -> str:
    if not path:
        return ""
    return read_text(os.path.join(root, path), _LONGEST_SOURCE) or ""


def _accelerator(linked: str) -> Accelerator | None:
    if re.search(r"(c10|torch)_cuda", linked):
        return "cuda"
    if re.search(r"(c10|torch)_hip", linked):
        return "rocm"
    if not linked or re.search(r"cudart|_xpu", linked):
        return None
    return "none"


def _tags(entry: ExtensionEntry, version: str, root: str) -> str:
    """The local tags of its version, wherever one is kept. That of flash-attn is only in its wheel's name."""
    versions = [version, *re.findall(r"__version__ = ['\"](.+)['\"]", _text(root, entry.version_file))]
    for record in files_in(root, f"{entry.module}-*.dist-info/direct_url.json"):
        versions += re.findall(rf"/{entry.module}-([^-/]+)-[^/]+\.whl", unquote(read_text(record) or ""))
    return " ".join(stated.partition("+")[2] for stated in versions)


def _framework_in_tags(tags: str) -> str | None:
    """PyG writes 2.10 as pt210, and flash-attn as torch2.10."""
    named = re.search(r"\bpt([0-9])([0-9]{1,2})(?![0-9])", tags) or re.search(r"torch([0-9])\.([0-9]{1,2})", tags)
    return f"{named[1]}.{named[2]}" if named else None


def _cuda_in_tags(tags: str) -> str | None:
    named = re.search(r"cu([0-9]{2,3})(?![0-9])", tags)
    return _dotted(named[1]) if named else None


def _dotted(digits: str) -> str:
    """121 is 12.1 and 92 is 9.2, but 12 is a major alone."""
    if len(digits) == 2 and digits.startswith("1"):
        return digits
    return f"{digits[:-1]}.{digits[-1]}"


def _framework_in_info(entry: ExtensionEntry, root: str) -> str | None:
    stated = re.search(rf'"{entry.framework}": *"([0-9]{{1,2}}\.[0-9]{{1,2}})', _text(root, entry.build_info))
    return stated[1] if stated else None


def _cuda_in_info(entry: ExtensionEntry, root: str) -> str | None:
    """1201 is 12.1."""
    stated = re.search(r'"cuda": *([0-9]{1,2})([0-9]{2})\b', _text(root, entry.build_info))
    return f"{stated[1]}.{int(stated[2])}" if stated else None


def _cuda_of_runtime(linked: str) -> str | None:
    """Only the major: every CUDA 11 calls its runtime 11.0."""
    named = re.search(r"cudart\S*?(?:\.so\.|64_)(1[0-9]|[89])", linked)
    return named[1] if named else None


def _agreement(entry: ExtensionEntry, root: str) -> Agreement | None:
    """From the comparison itself, which some releases have tightened and others relaxed."""
    source = "".join(_text(root, path) for path in entry.cuda_check)
    if re.search(r"t_minor != |ta_version != t_version", source):
        return "minor"
    if re.search(r"t_major != |!= t_major", source):
        return "major"
    return None


def _with_library_per_cuda(
    entry: ExtensionEntry, layout: PerCuda, root: str, variables: Mapping[str, str]
) -> Extension:
    files: dict[str, list[str]] = {}
    for file in files_in(root, f"{layout.prefix}*"):
        if named := re.search(r"([0-9]{2,3})[a-z_]*\.(so|dll)$", file):
            files.setdefault(_dotted(named[1]), []).append(file)
    chosen = variables.get(layout.variable, "")
    return Extension(
        distribution=entry.distribution,
        agreement="major" if layout.nearest_if in _text(root, layout.chooser) else "minor",
        per_cuda=tuple(CudaLibrary(cuda=cuda, kernels=read_kernels(*paths)) for cuda, paths in files.items()),
        chosen_cuda=_dotted(chosen) if re.fullmatch(r"[0-9]{2,3}", chosen) else None,
    )
