"""Which system and Python a text is from. Paths and tools' output decide, and prose only where they are silent."""

import re

from probes.model.facts import UNKNOWN, Fact, Seen
from probes.model.kinds import Place
from probes.model.machine import Hosting, Python, System
from probes.model.terms import Os
from probes.text.excerpt import Excerpt
from probes.text.named_cards import JETSON_WORDS
from probes.text.other_machines import without_other_machines
from probes.text.prose import pattern
from probes.versions import normal_architecture

_SIGNS: dict[Os, str] = {
    "macos": (
        r"on darwin|\bDarwin[\s-]\d|-darwin|\.dylib|\bmacOS-\d|OS: macOS|ProductName:\s+[Mm]ac|/opt/homebrew/"
        r"|Chipset Model:|macosx_\d\d_|(?<![\w:])/Users/\w|sppci_model|machdep\.cpu|\.framework/Versions"
    ),
    "linux": (
        r"\blib\w+\.so\b|NVRM|/(?:home|usr|opt|root|content|mnt)/\w+/|\bLinux-\d|modprobe|Kernel driver in use"
        r"|-linux-gnu"
    ),
    "windows": (
        r"\b[A-Za-z]:(?:\\+|/(?!/))\w|\w\.dll\b|\bWDDM\b|\bWindows-\d|WinError|on win32|win_amd64|\bcmdlet\b"
        r"|DLL load"
    ),
}
_NAMES: dict[Os, re.Pattern[str]] = {
    "macos": pattern(
        r"\b(?:mac ?os|os ?x|macbook|mbp|imac|mac|apple (?:silicon|m\d)|m[1-5] (?:pro|max|ultra|chip))\b|苹果|蘋果"
    ),
    "linux": pattern(
        r"\b(?:linux|ubuntu|debian|centos|fedora|rhel|red ?hat|manjaro|mint|colab|kaggle|raspbian|aarch64|dgx)"
        rf"|{JETSON_WORDS}"
    ),
    "windows": pattern(r"\b(?:windows|win ?(?:7|8|10|11)(?!\d))|\w\.bat\b|\bpowershell\b"),
}
_FAMILIES = {
    "ubuntu": pattern(r"ubuntu|\bmint\b|pop.?_?os|colab"),
    "debian": pattern(r"debian|raspbian|\bkali\b"),
    "fedora": pattern("fedora"),
    "rhel": pattern(r"centos|\brhel|red ?hat|\brocky\b|almalinux"),
    "arch": pattern(r"\barch ?linux|OS: Arch\b|manjaro|\bpacman\b"),
}
_WSL = pattern(
    r"microsoft-standard|\d-Microsoft\b|/usr/lib/wsl|\bwsl(?![a-z])|windows subsystem for linux"
    r"|\b(?:ubuntu|bash)[ \d.]{1,8}on win"
)
_CONTAINER = pattern(r"\b(?:docker|containers?\b(?!\.py)|podman|kubernetes|k8s|kubectl|apptainer|singularity)|容器")
_HOSTS: dict[Hosting, re.Pattern[str]] = {"colab": pattern(r"\bcolab\b"), "kaggle": pattern(r"\bkaggle\b")}
_ARM = pattern(
    r"aarch64|\barm64|\barmv[78]|dgx spark|raspberry|树莓派|樹莓派"
    r"|apple (?:silicon|m\d)|\bm[1-5]\b(?! ?\d)|/opt/homebrew/"
)
_INTEL_MAC = pattern(r"\bintel[ -](?:based )?i?mac|mac[^\n]{0,30}(?:\bintel\b|x86_64)")
_JETSON = pattern(JETSON_WORDS)
_NEVER_IN_A_MAC = re.compile(r"NVIDIA|\b(?i:rtx ?\d|[ah]100\b)")
_VERSION = r"([23]\.[0-9]{1,2}(?:\.[0-9]{1,2})?)"
_PYTHON_IN_PROSE = pattern(
    rf"(?<![\w/\\])python(?:3(?= ))?(?: ?(?:version|版本))?(?: ?\([^)\n]{{0,20}}\))?[\s*`:=v-]{{0,30}}"
    rf"(?:python ?)?{_VERSION}(?!\d|\+)"
)
_32_BIT = (
    r"Python3\d{1,2}-32\b|32 bit \(Intel\)|Program Files \(x86\)\\Python|(?i:32.?bit python|python[^\n]{0,12}32.?bit)"
)


def system_in(excerpt: Excerpt, prose: str, architecture: str | None, *, has_nvidia_driver: bool) -> Fact[System]:
    text, prose = without_other_machines(excerpt.text), without_other_machines(prose)
    by_signs = _by_signs(excerpt, has_nvidia_driver)
    is_wsl = by_signs in (None, "linux") and _WSL.search(text) is not None
    name = by_signs or ("linux" if is_wsl else _by_names(text, may_be_a_mac=not has_nvidia_driver))
    is_container = _CONTAINER.search(prose) is not None
    name = name or ("linux" if is_container else None)
    if not name:
        return UNKNOWN
    is_jetson = name == "linux" and _JETSON.search(text) is not None
    if not architecture and name != "windows" and (is_jetson or _ARM.search(text)):
        architecture = "arm64"
    if not architecture and name == "macos" and _INTEL_MAC.search(text):
        architecture = "x86_64"
    release = excerpt.value(r"(?:OS: macOS|ProductVersion:) ([0-9]{2}\.[0-9.]{1,6})") if name == "macos" else None
    families = (family for family, words in _FAMILIES.items() if name == "linux" and words.search(text))
    system = System(
        os=name,
        release=release,
        family=next(families, None),
        architecture=architecture,
        wsl=is_wsl,
        container=is_container,
        jetson=is_jetson,
        hosted=next((host for host, words in _HOSTS.items() if name == "linux" and words.search(prose)), None),
    )
    return Seen(system, Place.TEXT)


def _by_signs(excerpt: Excerpt, has_nvidia_driver: bool) -> Os | None:
    # Macs have /usr and .so files too, so one sign of macOS decides, unless NVIDIA's driver shows.
    shows_nvidia = has_nvidia_driver or excerpt.first(r"NVIDIA-SMI|NVRM|libcud\w+\.so")
    if not shows_nvidia and excerpt.first(_SIGNS["macos"]):
        return "macos"
    if excerpt.first("microsoft-standard"):  # WSL's kernel, whatever is said of its host
        return "linux"
    linux_signs = len(list(excerpt.all(_SIGNS["linux"])))
    windows_signs = len(list(excerpt.all(_SIGNS["windows"])))
    if windows_signs > linux_signs:
        return "windows"
    if (
        linux_signs
        and not shows_nvidia
        and _by_names(excerpt.text) == "macos"
        and not excerpt.first("/home/|lib\\w+\\.so")
    ):
        return "macos"
    return "linux" if linux_signs else None


def _by_names(text: str, *, may_be_a_mac: bool = True) -> Os | None:
    """The one named most often; of equals, the first."""
    found = {name: [match.start() for match in words.finditer(text)] for name, words in _NAMES.items()}
    if _NEVER_IN_A_MAC.search(text) or not may_be_a_mac:
        found["macos"] = []
    named = [name for name in found if found[name]]
    return max(named, key=lambda name: (len(found[name]), -found[name][0]), default=None)


def python_in(excerpt: Excerpt) -> Fact[Python]:
    version = _python_version(excerpt)
    if not version:
        return UNKNOWN
    machine = excerpt.value(r"Python platform: \S{1,80}?-(x86_64|arm64|aarch64)")
    # A portable application brings its own, and installing with any other changes nothing.
    portable = excerpt.value(r"\b(python_embedd?ed)\\")
    python = Python(
        version=version,
        executable=rf"{portable}\python.exe" if portable else "python",
        kind="conda" if excerpt.first(r"(?i)(?:conda|forge)\d?[/\\]") else None,
        architecture=machine and normal_architecture(machine),
        bits=32 if excerpt.first(_32_BIT) else None,
    )
    return Seen(python, Place.TEXT)


def _python_version(excerpt: Excerpt) -> str | None:
    """The folder of the packages that failed comes first: the Python that is named may be another."""
    in_path = excerpt.value(r"/python([23]\.[0-9]{1,2})/")
    if packed := excerpt.first(
        r"(?i)[\\/]Python([23])([0-9]{1,2})(?:-32|-64)?[\\/]|\.(?:cpython-|cp)(3)([0-9]{1,2})m?-"
    ):
        in_path = in_path or ".".join(filter(None, packed.groups()))
    stated = excerpt.value(rf"^(?:Python|Python version:) {_VERSION}\b")
    if not stated and (named := _PYTHON_IN_PROSE.search(excerpt.text)):
        stated = named[1]
    if in_path and not f"{stated}.".startswith(f"{in_path}."):
        return in_path
    minor = excerpt.value(r"-cp3([0-9]{1,2})-cp3")
    return stated or (f"3.{minor}" if minor else None)
