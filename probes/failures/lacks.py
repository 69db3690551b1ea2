"""What an exception says is lacking. The wordings are CPython's, Cython's, NumPy's, PyTorch's and the loaders'."""

import re
from typing import NamedTuple

from probes.model.failures import Lack
from probes.text.system_words import in_english
from probes.text.tracebacks import Raised


class Lacking(NamedTuple):
    lack: Lack
    wanted: str = ""
    module: str = ""  # that should have it
    definition: str = ""  # the class or function that should have it
    file: str = ""  # the native file that asks
    library: str = ""  # the shared library that should have it

    def wanted_of(self, definition: str) -> str:
        """As a failure stores it: solve(finite=) for an argument, Frame.append for a member."""
        if self.lack == "argument":
            return f"{definition}({self.wanted}=)"
        return ".".join(filter(None, (definition, self.wanted)))


_FILE = r"(?P<file>(?:[A-Za-z]:)?[/\\][^\n:]*?)"
_CALLEE = r"(?:(?:\w+\.<locals>\.)*(?P<definition>\w+)(?:\.\w+)?\(\) )"
# The first that matches counts. NumPy and TensorFlow wrap the loader's words in their own, so those come first.
_PATTERNS: tuple[tuple[Lack, str], ...] = (
    ("library-version", r"(?P<library>\S+): version `(?P<wanted>(?:GLIBC|GLIBCXX|CXXABI|GCC|GOMP)_[\d.]+)' not found"),
    ("library", r"(?P<wanted>[^\s:'\"]+): cannot open shared object file"),
    ("library", r"Library not loaded: '?(?:\S*/)?(?P<wanted>[\w.+-]+\.dylib)"),
    ("file", rf"{_FILE}: (?:invalid ELF header|file too short|cannot read file data)"),
    ("binary", rf"{_FILE}: undefined symbol: (?P<wanted>\w+)"),
    ("binary", r"undefined symbol: (?P<wanted>_Z\w+)"),
    ("binary", rf"(?s)[Ss]ymbol not found[^_]*(?P<wanted>\w+).*?Referenced from: (?:<[\w-]+> )?{_FILE}\n"),
    ("binary", r"(?P<module>[\w.]+)\.\w+ size changed, may indicate binary incompatibility"),
    ("binary", r"(?P<module>[\w.]+) does not export expected C function (?P<wanted>\w+)"),
    ("binary", r"(?P<module>numpy)\._?core\.\w+ failed to import"),
    ("binary", r"operator (?P<wanted>\w+::\w+) does not exist|Couldn't load custom C\+\+ ops"),
    ("binary", r"were compiled with different CUDA|specified procedure could not be found"),
    ("module", r"No module named '?(?P<wanted>[\w.]*\w)"),
    (
        "name",
        r"cannot import name '?(?P<wanted>\w+)'?(?: from (?:partially initialized module )?'(?P<module>[\w.]+)')?",
    ),
    ("name", r"[Mm]odule '?(?P<module>[\w.]+)'? (?:from '.*' )?has no attribute '?(?P<wanted>\w+)"),
    ("member", r"'(?:(?P<module>[\w.]+)\.)?(?P<definition>\w+)' (?:object )?has no attribute '(?P<wanted>\w+)'"),
    ("argument", rf"{_CALLEE}?got an unexpected keyword argument '(?P<wanted>\w+)'"),
    ("argument", rf"'(?P<wanted>\w+)' is an invalid keyword argument for {_CALLEE.replace(' ', '')}?"),
    # Libraries that take any keyword refuse one in words of their own.
    ("argument", r"keyword (?P<wanted>\w+) is not recognized"),
    (
        "argument",
        r"(?i:unknown|unrecognized|unexpected|invalid) (?:keyword|kwarg)[a-z ]{0,24}:? ?[\[{(]?'(?P<wanted>\w+)'",
    ),
    ("arity", rf"{_CALLEE}(?:missing \d+ required|takes .{{1,60}} given|got multiple values)"),
)
_SUGGESTION = re.compile(r"Did you mean:? '(\w+)'")


def lacking(raised: Raised) -> Lacking | None:
    message = in_english(raised.message) + "\n"
    for lack, pattern in _PATTERNS:
        if match := re.search(pattern, message):
            return Lacking(lack, **match.groupdict(""))
    return None


def is_misspelt(wanted: str, raised: Raised) -> bool:
    """Letters swapped, or one changed inside the name. A renamed function differs by more, or at an end."""
    suggested = _SUGGESTION.search(raised.message)
    if not (suggested and wanted):
        return False
    right = suggested[1]
    if sorted(right) == sorted(wanted):
        return True
    if (right[0], right[-1]) != (wanted[0], wanted[-1]):
        return False
    return not _with_one_less(right).isdisjoint(_with_one_less(wanted))


def _with_one_less(name: str) -> set[str]:
    return {name, *(name[:index] + name[index + 1 :] for index in range(len(name)))}
