"""What pip, uv and setup.py print when an install fails."""

import re

import msgspec
from packaging.utils import canonicalize_name

from probes.model.logs import FailedBuild, Obstacle, Quote, Refusal
from probes.text.excerpt import Excerpt

_NAME = r"([A-Za-z0-9](?:[\w.-]{0,60}[A-Za-z0-9])?)"
_FAILED = (
    r"subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure|Failed building wheel for"
    r"|(?:Could not build|Failed to build installable) wheels|Failed to (?:download and )?build `"
    r"|The build backend returned"
    r"|Command errored out with exit status|setup\.py (?:egg_info|install|develop|bdist_wheel)[^\n]{0,90}"
    r"(?:failed|error)"
    r"|error: command '[^\n]{1,400}' failed|error: Microsoft Visual C\+\+ 1\d|CMake (?:configuration|build) failed"
    r"|Error compiling objects for extension|\((?:pyproject\.toml|setup\.py|PEP 517)\)[^\n]{0,30}"
    r"(?:\.\.\. error|status 'error')"
    r'|File "[^"\n]{0,300}\bsetup\.py", line \d+, in|Error building extension|ninja: build stopped'
)
# Of a log that is cut off before the installer's own verdict.
_COMPILER_FAILED = (
    r"FAILED: \S+\.o(?:bj)?\b|CMake Error|\.(?:c|cc|cpp|cu|h|hpp|cuh)(?:\(\d+\)|:\d+:\d+): (?:fatal )?error\b"
    r"|make(?:\[\d\])?: \*\*\*"
    r"|is not installable\. Neither|-packages/pip/(?:_internal/cli/)?base_?command\.py"
)
_AT_RUN_TIME = r"HIPRTC_ERROR|NVRTC_ERROR"
_PACKAGES = (
    rf"Failed building (?:wheel|editable) for {_NAME}",
    rf"Could not build wheels for {_NAME}",
    rf"Failed to (?:download and )?build `{_NAME}",
    rf"(?:Building wheel|Running setup\.py install) for {_NAME}[^\n]{{0,40}}(?:error|did not run)",
    rf"pip-(?:install|build)-\w+[/\\]{_NAME}(?:_[0-9a-f]{{32}})[/\\]",
    rf"pip-(?:install|build)-\w+[/\\]{_NAME}[/\\]",
)
# What the installer turned to: a source archive from the index, or else an address or a folder.
_FETCHED = (
    rf"Collecting {_NAME}(?:[<>=!~\[(\x20][^\n@]{{0,200}})? (?:Using cached|Downloading) \S+\.(?:tar\.gz|zip)"
    r"|(?:Collecting|Processing|Obtaining) (?:\S{1,80} @ |\S{0,20}://|[./~]|[A-Za-z]:\\)"
)
# Sources: pip's network/session.py and index/collector.py, and urllib3.
_UNREACHABLE = r"after connection broken by|Could not fetch URL|the ssl module in Python is not available"
# The first that matches is the line that matters. Sources: pip, setuptools, torch.utils.cpp_extension, CMake, GCC,
# MSVC and nvcc.
_OBSTACLES: tuple[tuple[Obstacle | None, str], ...] = (
    ("visual-cpp", r"Microsoft Visual C\+\+ [\d.]+ (?:or greater )?is required|Unable to find vcvarsall"),
    ("toolkit-release", r"detected CUDA version[^\n]{0,80}mismatches[^(]{0,80}\((\d+\.\d)\)"),
    ("toolkit-release", r"does not match the version torch was compiled with (\d+\.\d)"),
    ("toolkit-release", r"Unsupported gpu architecture|only supported on CUDA 1\d\.\d and above"),
    ("host-compiler", r"unsupported (?:GNU|Microsoft Visual Studio) version|greater than the maximum required version"),
    ("host-compiler", r"STL1002|parameter packs not expanded with"),
    ("python", r"has no attribute '(?:ImpImporter|SafeConfigParser)'|No module named '(?:distutils|imp)\b"),
    ("python", r"Cannot install on Python version|longintrepr\.h|requires a different Python"),
    ("sources", r"is not installable\. Neither|third_party[/\\]\S+ (?:is empty|does not)"),
    ("sources", r"(?<!Running\x20command\x20)git submodule update"),
    ("installer", r"-packages/pip/(?:_internal/cli/)?base_?command\.py"),
    ("module", r"No module named '?(\w+)|Unable to import (torch)|without (torch) installed"),
    ("toolkit", r"CUDA_HOME (?:environment variable is not set|does not exist)|nvcc(?:\.exe)?'? was not found"),
    ("toolkit", r"No such file or directory: '[^'\n]{0,200}nvcc'|nvcc: (?:command )?not found|No CUDA toolset found"),
    ("toolkit", r"CUDA Toolkit not found|No CMAKE_CUDA_COMPILER|Could not find nvcc"),
    ("header", r"fatal error:? (?:C1083: [^:\n]{1,60}[:：]\s?)?['\"<]?([\w./+-]{1,80}\.(?:h|hpp|cuh))\b"),
    (
        "visual-cpp",
        r"Running 'nmake'|Error checking compiler version for cl|Cannot find compiler 'cl\.exe'|'where', 'cl'",
    ),
    (
        "tool",
        r"(?i:can't find (rust) compiler|(cargo), the rust package manager|(cmake) must be installed"
        r"|(ninja) is required)",
    ),
    (
        "tool",
        r"(?:command|execute) '(swig|cmake|make)(?:\.exe)?'(?: failed)?: No|\b(pkg-config|cmake|swig): "
        r"(?:command )?not found",
    ),
    (
        "compiler",
        r"'(?:[\w-]+-)?(?:gcc|g\+\+|cc|c\+\+)'(?: failed)?: No such file|CMAKE_(?:C|CXX)_COMPILER (?:not set|could)",
    ),
    ("old-python", r"SyntaxError: (?:invalid syntax|future feature)"),
    ("memory", r"Killed signal terminated program|compiler is out of heap space|virtual memory exhausted"),
    (None, r"\b(?:fatal )?error(?: [A-Z]{1,3}\d{4})?: (?!subprocess-exited|command '|metadata-gen|legacy-install)"),
    (None, r"\w(?:Error|Exception): |CMake Error"),
)
_NOT_FOUND = (
    rf"(?:satisfies the requirement|No matching distribution found for) {_NAME}(?:\[[\w,-]+\])?(?:==([\w.+]+))?",
    rf"Distribution `{_NAME}==([\w.+]+)[^`]{{0,200}}` can't be installed because it doesn't have",
    rf"(?<![\w.-]){_NAME}-(\d[\w.+]{{0,40}})-[\w.-]{{1,120}}\.whl is not a supported wheel",
)
_OFFERED = r"\(from versions: (?:[^)]{0,4000}, )?(\d[\w.+]{0,40})\)"


def failed_build_in(excerpt: Excerpt) -> FailedBuild | None:
    failed = excerpt.first(_FAILED) or excerpt.first(_COMPILER_FAILED)
    if not failed or excerpt.first(_AT_RUN_TIME):
        return None
    fetched = [match[1] for match in excerpt.all(_FETCHED) if match.start() < failed.start()]
    package = next(filter(None, map(excerpt.value, _PACKAGES)), fetched[-1] if fetched else None)
    name = canonicalize_name(package) if package else None
    if name and _was_installed_after_all(excerpt, name, failed.end()):
        return None
    is_from_the_index = any(canonicalize_name(source) == name for source in fetched if source)
    build = FailedBuild(package=name, is_from_the_index=is_from_the_index, quote=_quote(excerpt, failed))
    for obstacle, pattern in _OBSTACLES:
        if match := excerpt.first(pattern):
            wanted = next(filter(None, match.groups()), None)
            return msgspec.structs.replace(build, quote=_quote(excerpt, match), obstacle=obstacle, wanted=wanted)
    return build


def _was_installed_after_all(excerpt: Excerpt, name: str, failed_at: int) -> bool:
    """Old pip falls back on setup.py install."""
    lists = [match[1] for match in excerpt.all(r"Successfully installed ([^\n]+)") if match.start() > failed_at]
    return any(canonicalize_name(item.rpartition("-")[0]) == name for item in " ".join(lists).split())


def refusal_in(excerpt: Excerpt) -> Refusal | None:
    match = next(filter(None, map(excerpt.first, _NOT_FOUND)), None)
    if not match:
        return None
    passed_over = [one[1] for one in excerpt.all(r"Requires-Python ([<>=!~][\d<>=!~.,*]{1,60})")]
    return Refusal(
        package=canonicalize_name(match[1]),
        version=match[2],
        specifier=excerpt.value(rf"satisfies the requirement {re.escape(match[1])}([<>~][\d<>=!~.,*]{{1,60}})"),
        pythons=passed_over[-1] if passed_over else None,
        newest_offered=excerpt.value(_OFFERED),
        quote=_quote(excerpt, match),
    )


def unreachable_index_in(excerpt: Excerpt) -> Quote | None:
    match = excerpt.first(_UNREACHABLE)
    return _quote(excerpt, match) if match and not excerpt.first(_OFFERED) else None


def _quote(excerpt: Excerpt, match: re.Match[str]) -> Quote:
    return excerpt.quote_at(match.start())
