"""A stack in a line of prose."""

from fixes.plan import Stack
from probes.catalog.libraries import label_of, owner_of
from probes.requirements import requirement_name
from probes.wording import _
from probes.wording.lists import joined

_CONDA_LABELS = {"cudatoolkit": "CUDA", "cudnn": "cuDNN"}


def stack_in_words(stack: Stack) -> str:
    """Such as "Python 3.10, TensorFlow 2.10.1, CUDA 11.2, cuDNN 8.1". Caps and NVIDIA's wheels are left out."""
    parts = [f"Python {stack.python}"] if stack.python else []
    for name, version in stack.packages.items():
        if not name.startswith("nvidia-") and not version.startswith(("<", ">")):
            parts.append(f"{_label(name)} {version}".strip())
    return joined(*parts)


def download_in_words(megabytes: int | None) -> str:
    return _("It downloads up to {size:.1f} GB.", size=megabytes / 1000) if megabytes else ""


def _label(distribution: str) -> str:
    """A library's usual distributions go by its label; a variant keeps its own name, which says more."""
    entry = owner_of(distribution)
    if not entry:
        return _CONDA_LABELS.get(distribution) or label_of(distribution)
    usual = (entry.install_name, *entry.install.cpu_twins, *map(requirement_name, entry.install.requirements))
    return entry.label if distribution in usual else distribution
