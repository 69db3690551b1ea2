"""NVIDIA's cards and driver, and each build's CUDA."""

from collections.abc import Iterator

from doctor.render.areas.cells import device_files
from doctor.render.areas.hardware import health, units_and_link
from doctor.render.table import Table, pairs
from doctor.render.words import memory, state
from doctor.results.assessment import AssessedReport
from probes.catalog.libraries import label_of
from probes.model.builds import Build, Copy, SharedLibrary
from probes.model.facts import Absent, Fact, Seen, seen
from probes.model.nvidia import Card, Reply
from probes.model.snapshot import Snapshot
from probes.nvidia.userspace import SMI
from probes.versions import series
from probes.wording import N_, _, ngettext
from probes.wording.kinds import in_words, source_in_words
from probes.wording.lists import joined, labelled

Row = tuple[str, str | None]
_OUTCOMES = {"ok": N_("ok"), "error": N_("error"), "hung": N_("hung"), "crashed": N_("crashed")}


_SUPPLIERS = {"toolkit": N_("toolkit"), "system": N_("system"), "bundled": N_("bundled"), "other": N_("other")}


def cards_and_driver(assessed: AssessedReport) -> Iterator[Table]:
    snapshot = assessed.report.snapshot
    cards = seen(snapshot.cards) or ()
    if not (cards or isinstance(snapshot.driver, Seen)):
        yield Table(title="NVIDIA", note=_("Cards: {state}.", state=state(snapshot.cards, _("none"))))
        return
    for number, card in enumerate(cards):
        title = _("Card {number}: {name}", number=number, name=card.name)
        yield pairs(title, [*_what_it_is(assessed, card), *units_and_link(card), *_how_it_is_used(card), *health(card)])
    yield pairs(_("Driver"), list(_driver(snapshot)))


def _what_it_is(assessed: AssessedReport, card: Card) -> Iterator[Row]:
    device = card.device and _("PCI id 10de:{device}", device=card.device)
    address = card.address and _("at {address}", address=card.address)
    yield _("Chip"), joined(card.chip, device, address)
    if not card.capability:
        yield _("Capability"), _("unknown")
        return
    if card.capability in assessed.below_floor:
        capability = _("{capability}, below the {floor} floor", capability=card.capability, floor=assessed.floor)
    else:
        capability = _("{capability}, meets the {floor} floor", capability=card.capability, floor=assessed.floor)
    yield _("Capability"), capability
    yield _("Last driver"), _("branch {branch}", branch=card.last_branch) if card.last_branch else _("still supported")


def _how_it_is_used(card: Card) -> Iterator[Row]:
    in_use = "" if card.used_mib is None else _("{size} in use", size=memory(card.used_mib))
    yield _("Memory"), joined(memory(card.memory_mib), in_use)
    yield _("Held by"), card.holder
    if not card.visible:
        yield _("Hidden"), _("by CUDA_VISIBLE_DEVICES")
    if card.mig_instances is not None:
        yield "MIG", ngettext("on, {count} instance", "on, {count} instances", card.mig_instances)
    users = [joined(user.program, f"pid {user.pid}", memory(user.used_mib), by=" ") for user in card.processes]
    yield _("Processes"), joined(*users)


def _driver(snapshot: Snapshot) -> Iterator[Row]:
    if driver := seen(snapshot.driver):
        yield _("Libraries"), joined(driver.version, _("stub") if driver.stub else "", driver.path)
        yield _("CUDA up to"), driver.cuda_ceiling
    else:
        yield _("Libraries"), state(snapshot.driver)
    yield _("Kernel module"), _module(snapshot)
    if files := seen(snapshot.module_files):
        yield _("Built for kernels"), joined(*files.kernels)
    if isinstance(snapshot.secure_boot, Seen):
        yield _("Secure Boot"), _("on") if snapshot.secure_boot.value else _("off")
    yield _("Device files"), device_files(seen(snapshot.device_files) or ())
    yield "NVML", _reply(snapshot.nvml)
    yield "cuInit", _reply(snapshot.cuinit)
    if (setting := snapshot.variables.get("CUDA_VISIBLE_DEVICES")) is not None:
        yield "CUDA_VISIBLE_DEVICES", f'"{setting}"'


def _module(snapshot: Snapshot) -> str:
    module = seen(snapshot.module)
    if not module:
        return state(snapshot.module, _("not running")) if snapshot.os == "linux" else ""
    if module.open is None:
        return module.version
    return joined(module.version, _("open") if module.open else _("proprietary"))


def _reply(fact: Fact[Reply]) -> str:
    if not isinstance(fact, Seen):
        return _("library not found") if isinstance(fact, Absent) else ""
    reply = fact.value
    code = str(reply.code) if reply.code else ""
    route = _("through nvidia-smi") if fact.source == SMI else ""
    return joined(str(_OUTCOMES[reply.outcome]), code, in_words(reply.detail), route)


def cuda(assessed: AssessedReport) -> Iterator[Table]:
    snapshot = assessed.report.snapshot
    note = _(
        "nvidia-smi shows the driver's limit, and nvcc shows one toolkit, so they often differ. "
        "A framework loads the libraries of the release that it was built for, wherever its loader finds them."
    )
    yield pairs(_("CUDA versions"), list(_versions(snapshot)), note)
    for build in snapshot.builds:
        if build.accelerator != "cuda":
            continue
        yield pairs(f"{label_of(build.framework)} {build.version}", list(_gpu_code(assessed, build)))
        if build.libraries:
            yield Table(
                title=_("Libraries of {library}", library=label_of(build.framework)),
                rows=[row for library in build.libraries for row in _copies(library)],
                headers=(_("Library"), _("State"), _("Version"), _("Folder")),
            )


def _versions(snapshot: Snapshot) -> Iterator[Row]:
    driver = seen(snapshot.driver)
    yield _("Driver's limit"), driver.cuda_ceiling if driver and driver.cuda_ceiling else _("no driver answered")
    for toolkit in snapshot.toolkits:
        on_path = _("its nvcc is on PATH") if toolkit.on_path else ""
        yield _("Toolkit"), joined(toolkit.version, source_in_words(toolkit.path or ""), on_path)
    for build in snapshot.builds:
        lacking = _("no CUDA") if build.accelerator else _("unknown")
        yield _("{library} built for", library=label_of(build.framework)), series(build.cuda) or lacking


def _gpu_code(assessed: AssessedReport, build: Build) -> Iterator[Row]:
    if isinstance(build.kernels, Seen):
        yield _("Code for"), assessed.code_for.get(build.framework)
    else:
        yield _("Code for"), state(build.kernels, _("no GPU"))
    yield _("cuDNN's code for"), assessed.cudnn_code_for.get(build.framework)
    if build.compiler:
        yield "ptxas", state(build.compiler.ptxas)
        yield "libdevice", state(build.compiler.libdevice)


def _copies(library: SharedLibrary) -> list[tuple[str, ...]]:
    """Only the first row names the library."""
    if library.is_missing:
        others = _("only {files}", files=joined(*library.other_releases)) if library.other_releases else ""
        return [(library.soname, _("missing"), "", others)]
    if library.loaded:
        rows = [_copy(library.loaded, _("taken")), *(_copy(copy, _("shadowed")) for copy in library.others)]
    else:
        rows = [_copy(copy, _("not on the path")) for copy in library.others]
    return [(library.soname, *rows[0]), *(("", *row) for row in rows[1:])]


def _copy(copy: Copy, fate: str) -> tuple[str, str, str]:
    folder = copy.folder.rpartition("site-packages/")[2]
    supplier = str(_SUPPLIERS.get(copy.supplier, copy.supplier))
    return _("damaged") if copy.damaged else fate, copy.version or "", labelled(supplier, folder)
