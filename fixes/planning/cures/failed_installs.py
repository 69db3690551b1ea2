"""Installs that failed: what the build lacked, or another system."""

import re

from fixes import wants
from fixes.knowledge.pythons import PREFERRED_PYTHON, has_wheel
from fixes.planning.cures.pasted_failures import on_an_older_python
from fixes.planning.draft import Draft
from probes.catalog.libraries import is_framework
from probes.catalog.modules import listed_supplier
from probes.model.logs import FailedBuild, Obstacle
from probes.model.terms import Os
from probes.versions import older
from probes.wording import N_, Message, _
from probes.wording.lists import passage

_CURES: dict[Obstacle | None, Message] = {
    "header": N_("Install the development package that provides the header {wanted}, and install {package} again."),
    "compiler": N_("Install a C and C++ compiler (build-essential on Debian and Ubuntu), and install {package} again."),
    "visual-cpp": N_(
        'Install Microsoft\'s Visual Studio Build Tools with "Desktop development with C++", and install {package} '
        "again from its x64 Native Tools prompt."
    ),
    "tool": N_("Install {wanted}, put it on PATH, and install {package} again."),
    "toolkit": N_(
        "Install the CUDA toolkit of the framework's CUDA release, since the driver has no nvcc; in Docker, take a "
        "devel image. Name its folder in CUDA_HOME, and install {package} again."
    ),
    "toolkit-release": N_(
        "Install the CUDA toolkit of the release that the framework was built with, and new enough for the card. Name "
        "its folder in CUDA_HOME, so that its nvcc is used, and install {package} again."
    ),
    "host-compiler": N_(
        "Install an older GCC or Visual Studio toolset that this CUDA supports, and name it in CC and CXX; or a newer "
        "CUDA toolkit. Then install {package} again."
    ),
    "python": N_("Upgrade to a release of {package} for this Python; or use an older Python, such as 3.10 or 3.11."),
    "old-python": N_("Install {package} with a newer Python 3, as python3 -m pip: a bare pip may be Python 2's."),
    "sources": N_(
        "Get the source with git clone --recursive, or run git submodule update --init --recursive: a downloaded zip "
        "has no submodules."
    ),
    "installer": N_("Upgrade pip and setuptools, best in a new virtual environment, and install {package} again."),
    "memory": N_("Set MAX_JOBS=2, so that fewer compilers run at once, and install {package} again."),
    None: N_(
        "The quoted line is where the build of {package} stopped. Build it with the releases of Python, the "
        "framework, the CUDA toolkit and the compiler that its instructions name."
    ),
}
_ON_OTHER_SYSTEMS: dict[tuple[Os | None, Obstacle | None], Message] = {
    ("macos", "toolkit"): N_("A Mac has no CUDA. Leave {package} out, or switch its CUDA part off."),
    ("macos", "compiler"): N_("Install Apple's compilers with xcode-select --install, and install {package} again."),
    ("windows", "compiler"): _CURES["visual-cpp"],
}
_HEADERS = {
    r"Python\.h": N_("Install Python's headers (python3-dev on Debian and Ubuntu), and install {package} again."),
    r"(cu|nv|thrust/|crt/).*": N_(
        "Install the whole CUDA toolkit, with its headers, name its folder in CUDA_HOME, and install {package} again."
    ),
    r"TH(C?)/.*": N_("{wanted} was removed in PyTorch 1.11. Install torch<1.11, or a newer release of {package}."),
}


def make_buildable(draft: Draft, build: FailedBuild) -> None:
    package = build.package or _("the package")
    meant = listed_supplier(build.package or "")
    if meant and meant != build.package:  # the module's name was typed, and that is someone else's package
        summary = _("The package to install is {meant}, not {package}.", meant=meant, package=package)
        draft.advise(summary, draft.situation.pip("install", meant))
        return
    if build.obstacle == "module":
        _give_module(draft, build, package)
        return
    cure = _ON_OTHER_SYSTEMS.get((draft.snapshot.os, build.obstacle), _CURES[build.obstacle])
    if build.obstacle == "header":
        cure = next((own for name, own in _HEADERS.items() if re.fullmatch(name, build.wanted or "")), cure)
    draft.advise(cure.filled(package=package, wanted=build.wanted))
    if build.obstacle == "toolkit-release" and build.wanted:
        draft.advise(
            _("That release is CUDA {cuda}. Or install the framework's build for your toolkit.", cuda=build.wanted)
        )
    summary = _(
        "Or do without compiling: install a prebuilt wheel of {package}, in a release and on a Python that has one.",
        package=package,
    )
    if build.obstacle is None and older(PREFERRED_PYTHON, draft.situation.python_series):
        hint = _("Many packages lag behind this Python: try Python {python} or older.", python=PREFERRED_PYTHON)
        summary = passage(summary, hint)
    draft.advise(summary)


def _give_module(draft: Draft, build: FailedBuild, package: str) -> None:
    supplier = listed_supplier(build.wanted or "")
    summary = _(
        "Install {wanted} first, and then {package} with --no-build-isolation: pip otherwise builds it apart from your "
        "packages.",
        wanted=supplier or build.wanted,
        package=package,
    )
    commands = []
    if supplier and not is_framework(supplier):  # the default index may have another build than the one wanted
        commands.append(draft.situation.pip("install", *dict.fromkeys((supplier, "wheel"))))
    if build.package and build.is_from_the_index:
        commands.append(draft.situation.pip("install", "--no-build-isolation", build.package))
    draft.advise(summary, *commands)


def use_other_platform(draft: Draft, want: wants.OtherPlatform) -> None:
    requirement = want.instead or f"{want.package}=={want.last}"
    if want.last and not has_wheel(requirement, draft.situation.python_series):
        on_an_older_python(draft, (requirement,))
    elif want.instead or want.last:
        draft.advise(_("Install {packages}.", packages=requirement), draft.situation.pip("install", requirement))
    lead = _("Or:") if want.instead or want.last else None
    if draft.snapshot.os == "windows":
        summary = _("Use WSL 2, a Linux container or Linux; or leave {package} out.", package=want.package)
    else:
        summary = _("Leave {package} out, build it from source, or use Linux on x86-64.", package=want.package)
    draft.advise(passage(lead, summary))
