"""What pip, uv and setup.py print when an install fails."""

import re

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
    r'|File "[^"\n]{0,300}setup\.py", line \d+, in|Error building extension|ninja: build stopped'
)
# Of a log that is cut off before the installer's own verdict.
_COMPILER_FAILED = (
    r"FAILED: \S+\.o(?:bj)?\b|CMake Error|\.(?:c|cc|cpp|cu|h|hpp|cuh)(?:\(\d+\)|:\d+:\d+): (?:fatal )?error\b"
    r"|make(?:\[\d\])?: \*\*\*"
    r"|is not installable\. Neither|-packages/pip/(?:_internal/cli/)?base_?command\.py"
)
_PACKAGES = (
    rf"Failed building (?:wheel|editable) for {_NAME}",
    rf"Could not build wheels for {_NAME}",
    rf"Failed to (?:download and )?build `{_NAME}",
    rf"(?:Building wheel|Running setup\.py install) for {_NAME}[^\n]{{0,40}}(?:error|did not run)",
    rf"pip-(?:install|build)-\w+[/\\]{_NAME}(?:_[0-9a-f]{{32}})[/\\]",
    rf"pip-(?:install|build)-\w+[/\\]{_NAME}[/\\]",
    rf"Collecting {_NAME}[^\n]{{0,200}}\s+(?:Using cached|Downloading) \S+\.(?:tar\.gz|zip)",
)
# The first that matches is the line that matters. Sources: pip, setuptools, torch.utils.cpp_extension, CMake, GCC,
# MSVC and nvcc.
_OBSTACLES: tuple[tuple[Obstacle | None, str], ...] = (
    ("visual-cpp", r"Microsoft Visual C\+\+ [\d.]+ (?:or greater )?is required|Unable to find vcvarsall"),
    ("toolkit-release", r"detected CUDA version[^\n]{0,80}mismatches[^(]{0,80}\((\d+\.\d)\)"),
    ("toolkit-release", r"Unsupported gpu architecture|only supported on CUDA 1\d\.\d and above"),
    ("host-compiler", r"unsupported (?:GNU|Microsoft Visual Studio) version|greater than the maximum required version"),
    ("host-compiler", r"STL1002|parameter packs not expanded with"),
    ("python", r"has no attribute '(?:ImpImporter|SafeConfigParser)'|No module named '(?:distutils|imp)\b"),
    ("python", r"Cannot install on Python version|longintrepr\.h|requires a different Python"),
    ("sources", r"is not installable\. Neither|third_party[/\\]\S+ (?:is empty|does not)|git submodule update"),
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
    ("memory", r"Killed signal terminated program|compiler is out of heap space|virtual memory exhausted"),
    (None, r"\b(?:fatal )?error(?: [A-Z]{1,3}\d{4})?: (?!subprocess-exited|command '|metadata-gen|legacy-install)"),
    (None, r"\w(?:Error|Exception): |CMake Error"),
)
_NOT_FOUND = (
    rf"(?:satisfies the requirement|No matching distribution found for) {_NAME}(?:\[[\w,-]+\])?(?:==([\w.+]+))?",
    rf"Distribution `{_NAME}==([\w.+]+)[^`]{{0,200}}` can't be installed because it doesn't have",
    rf"(?<![\w.-]){_NAME}-(\d[\w.+]{{0,40}})-[\w.-]{{1,120}}\.whl is not a supported wheel",
)


def failed_build_in(excerpt: Excerpt) -> FailedBuild | None:
    failed = excerpt.first(_FAILED) or excerpt.first(_COMPILER_FAILED)
    if not failed:
        return None
    package = next(filter(None, map(excerpt.value, _PACKAGES)), None)
    name = canonicalize_name(package) if package else None
    for obstacle, pattern in _OBSTACLES:
        if match := excerpt.first(pattern):
            wanted = next(filter(None, match.groups()), None)
            return FailedBuild(package=name, quote=_quote(excerpt, match), obstacle=obstacle, wanted=wanted)
    return FailedBuild(package=name, quote=_quote(excerpt, failed))


def refusal_in(excerpt: Excerpt) -> Refusal | None:
    match = next(filter(None, map(excerpt.first, _NOT_FOUND)), None)
    if not match:
        return None
    return Refusal(
        package=canonicalize_name(match[1]),
        version=match[2],
        offers_others=excerpt.first(r"\(from versions: \d") is not None,
        quote=_quote(excerpt, match),
    )


def _quote(excerpt: Excerpt, match: re.Match[str]) -> Quote:
    return excerpt.quote_at(match.start())
