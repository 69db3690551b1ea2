"""Versions that stand beside a name, in prose, in a form or in an application's banner."""

import functools
import re
from collections import Counter
from collections.abc import Iterator

from packaging.utils import canonicalize_name

from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import entries, is_framework, metal_plugins, unaliased
from probes.text.prose import pattern
from probes.versions import major

_ALWAYS_NAMED = ("numpy", "keras", "h5py", "protobuf", "transformers")
_LABEL = r"(?:[ _.]{0,3}(?:versions?|ver\b\.?|toolkit|版本号?|版本號)_{0,2})?(?: ?\([^)\n]{0,40}\))?"
_GAP = r"(?:[ *`\"':=(@_-]{0,8}|[ *:?]{0,4}\n[\s`]{0,8}|[ :]?(?:is|was|of|为|為|是|用的是) ?)(?:v|r(?=\d))?"
_START = r"(?<![\w/\\.-])"
# A release that is named as the one that works, or as a need, is not the one that fails.
_NOT_INSTALLED = pattern(
    r"(?:requires?|required|needs?|built (?:for|with|against)|compiled (?:for|with|against)|supports?"
    r"|trained with|revert"
    r"|at least|collecting"
    r"|(?:works?|worked|working|fine|ok|not occur|no problems?) (?:fine |well )?(?:with|on|in|under)|(?:down"
    r"|up)grad\w+ to"
    r"|from|before|satisfies the requirement|found for|需要|要求)\W{0,8}$"
)
_CUDA = pattern(
    rf"(?<![a-z/\\])(?:cudatoolkit|cuda(?:/cudnn)?){_LABEL}{_GAP}(?:cuda ?v?)?((?:[6-9]|1[0-3])(?:\.\d)?)(?!\d)"
)
_CUDNN = pattern(
    rf"(?<![a-z/\\])cudnn{_LABEL}{_GAP}([5-9](?:\.\d{{1,2}})?)(?!\d)|cuda/cudnn[^\n\d]{{0,20}}\d+\.\d[^\n\d]{{1,12}}([5-9]\.\d{{1,2}})"
)
_DRIVER = pattern(
    r"(?:(?:driver|驱动|驅動|\bnvidia(?=-\d))[^\n\d]{0,24}|\b(?=\d{3}\.\d\d-(?:desktop|notebook)))([3-6]\d\d(?:\.\d{1,3}){0,2})(?![\dmx]|\.\d)"
)


@functools.cache
def _beside_a_name() -> re.Pattern[str]:
    names = [*_ALWAYS_NAMED, *extension_entries(), *metal_plugins()]
    for entry in entries():
        names += [*entry.distributions, *entry.aliases]
    spellings = (re.sub(r"\\[- ]", "[-_ ]?", re.escape(name)) for name in sorted(names, key=len, reverse=True))
    return pattern(
        rf"{_START}({'|'.join(spellings)}){_LABEL}{_GAP}(?:tf ?|tensorflow ?)?(\d{{1,2}}\.\d{{1,2}}(?:\.\d+)?"
        rf"(?:\.?(?:dev|rc|a)\d+)?(?:\+\w[\w.]{{1,20}}| \+ ?cu\d{{2,3}})?)"
    )


def package_versions(text: str) -> dict[str, str]:
    """For each distribution, the release that is named most often; of equals, the first."""
    named: dict[str, list[str]] = {}
    for match in _installed(_beside_a_name(), text):
        version = re.sub(r"\+cuda\.?(?=\d)", "+cu", match[2].replace(" ", "").rstrip("."))
        is_cudas_number = is_framework(_distribution(match[1])) and major(version) >= 9
        if not is_cudas_number:
            named.setdefault(_distribution(match[1]), []).append(version)
    return {name: _commonest(versions) for name, versions in named.items()}


def _distribution(spelling: str) -> str:
    name = re.sub(r"(?<=[a-z])(gpu|cpu|macos|metal|rocm)$", r"-\1", canonicalize_name(spelling.replace(" ", "-")))
    return unaliased(name)


def _commonest(versions: list[str]) -> str:
    """In its fullest spelling."""
    series = Counter(".".join(re.split(r"\D", version)[:2]) for version in versions).most_common(1)[0][0]
    return max((version for version in versions if re.match(rf"{re.escape(series)}(?!\d)", version)), key=len)


def _installed(expression: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for match in expression.finditer(text):
        if not _NOT_INSTALLED.search(text, max(0, match.start() - 40), match.start()):
            yield match


def cuda_named(prose: str) -> str | None:
    """nvidia-smi's number, which is the driver's, follows the driver's version."""
    for match in _installed(_CUDA, prose):
        if not re.search(r"Driver Version: [\d.]+\s+$", prose[max(0, match.start() - 40) : match.start()]):
            return match[1]
    return None


def cudnn_named(prose: str) -> str | None:
    return next((match[1] or match[2] for match in _installed(_CUDNN, prose)), None)


def driver_named(prose: str) -> str | None:
    return next((match[1] for match in _installed(_DRIVER, prose)), None)
