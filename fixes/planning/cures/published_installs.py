"""The step that installs one published build, with the CUDA libraries that it needs."""

from fixes.knowledge import kernels
from fixes.knowledge.faults import fault_pins
from fixes.knowledge.published import Published
from fixes.knowledge.toolkits import product_wheels
from fixes.planning.choices import stack_of
from fixes.planning.draft import Draft
from fixes.wants import Command
from probes.catalog.entry import Entry
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.requirements import is_named_in
from probes.versions import major, numbers, older, series
from probes.wording import _
from probes.wording.lists import joined, passage

_CUDNN_ON_CONDA = ("8.0", "8.1")  # for another, its solver takes a later 8, which serves as well


def install_published(draft: Draft, entry: Entry, row: Published, lead: str | None = None) -> None:
    situation, build = draft.situation, draft.snapshot.build(entry.name)
    is_same = build is not None and series(build.version) == row.series and len(numbers(build.version)) > 2
    version = ".".join(map(str, numbers(build.version))) if build and is_same and not row.tag else row.last
    stack = joined(f"{entry.label} {version}", f"CUDA {row.cuda}", row.cudnn and f"cuDNN {row.cudnn}")
    sentences = [lead, _("Install {packages}.", packages=stack)]
    if not (situation.card and situation.card.capability) and row.targets:
        sentences.append(_("It has code for capabilities {targets}.", targets=kernels.describe(row.targets.split())))
    elif situation.card and situation.card.capability and draft.snapshot.is_said_to_lack_code:
        sentences.append(_has_code_for(situation.card))
    first, last = row.python_range
    if not situation.python_series:
        sentences.append(_("It needs Python {first} to {last}.", first=first, last=last))
    elif not row.has_wheel_for(situation.python_series):
        sentences.append(_("It needs a new environment, on Python {first} to {last}.", first=first, last=last))
    requirements, commands = _commands(draft, entry, row, version)
    if not row.tag and len(commands) > 1 and draft.snapshot.os != "windows" and not _brings_cuda(entry, version):
        sentences.append(_("Put the folder of those CUDA libraries on LD_LIBRARY_PATH."))
    draft.advise(passage(*sentences), *commands)
    draft.settle_on(
        stack_of(requirements, python=situation.python_series if row.has_wheel_for(situation.python_series) else last)
    )


def _has_code_for(card: Card) -> str:
    target = (card.capability or "").replace(".", "")
    return _("It runs on the {card} (sm_{target}).", card=card.name, target=target)


def _brings_cuda(entry: Entry, version: str) -> bool:
    return bool(entry.install.cuda_extra) and not entry.install.needs_toolkit.include(version)


def _commands(draft: Draft, entry: Entry, row: Published, version: str) -> tuple[tuple[str, ...], list[Command]]:
    pip, install = draft.situation.pip, entry.install
    if row.tag and install.tagged_index:
        names = _add_ons(draft.snapshot, entry)
        wanted = (f"{entry.install_name}=={version}", *names)
        index = install.tagged_index.format(tag=row.tag)
        removal = pip("uninstall", "-y", entry.install_name, *names)
        return wanted, [removal, pip("install", *wanted, "--index-url", index)]
    name = _gpu_distribution(entry, row)
    if _brings_cuda(entry, version):
        wanted = (f"{name}[{install.extra_for(row.cuda)}]=={version}", *fault_pins(entry.name, version))
        return wanted, [pip("install", *wanted)]
    wanted = (f"{name}=={version}", *fault_pins(entry.name, version))
    stale = [other for other in entry.distributions if other in draft.snapshot.installed and other != name]
    commands: list[Command] = [pip("uninstall", "-y", *stale)] if stale else []
    return wanted, [*commands, *toolkit_commands(draft, row.cuda, row.cudnn), pip("install", *wanted)]


def _add_ons(snapshot: Snapshot, entry: Entry) -> tuple[str, ...]:
    """A ticket seldom lists them, and nearly everyone has the first. A requirements file says which are wanted."""
    add_ons = entry.install.add_ons
    if not snapshot.is_pinned:
        return add_ons[:1] + tuple(name for name in add_ons[1:] if name in snapshot.installed)
    unpinned = " ".join(unjudged.line for unjudged in snapshot.log.unjudged)
    return tuple(name for name in add_ons if name in snapshot.installed or is_named_in(unpinned, name))


def _gpu_distribution(entry: Entry, row: Published) -> str:
    for_gpus = [name for name in entry.distributions if name.endswith("-gpu")]
    has_its_own = entry.is_side or older(row.series, entry.install.plain_has_gpu_since)
    return for_gpus[0] if for_gpus and has_its_own else entry.install_name


def toolkit_commands(
    draft: Draft, cuda: str, cudnn: str | None, products: tuple[str, ...] = ("cudart", "cublas", "cufft", "curand")
) -> list[Command]:
    """conda-forge has the toolkits from 9.2 to 11.8, and NVIDIA's wheels the later ones."""
    if major(cuda) >= 12:
        wheels = product_wheels((*products, "cudnn") if cudnn else products, cuda, cudnn, None)
        return [draft.situation.pip("install", *wheels)] if wheels else []
    if older(cuda, "9.2"):
        return []
    specs = [f"cudatoolkit={cuda}"]
    if major(cudnn) == 7:
        specs.append("cudnn=7.6")  # the last 7, which serves every build for an earlier one
    elif cudnn:
        specs.append(f"cudnn={cudnn if cudnn in _CUDNN_ON_CONDA else major(cudnn)}")
    return [("conda", "install", "-c", "conda-forge", *specs)]
