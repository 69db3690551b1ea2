"""Metal, TPUs and PlaidML's device."""

from fixes.knowledge import macs, plaidml_devices
from fixes.plan import Install, WriteFile
from fixes.planning.cures.environments import general_environment
from fixes.planning.cures.packages import pin
from fixes.planning.draft import Draft
from fixes.planning.general_stacks import metal_stack
from fixes.wants import Pin
from probes.catalog.libraries import entries, entry_of
from probes.model.facts import seen
from probes.model.snapshot import Snapshot
from probes.versions import older, series
from probes.wording import _

_FIRST_PLUGIN_WITHOUT_INTEL = "1.0"


def metal_release(draft: Draft, framework: str | None) -> None:
    system = draft.situation.system
    if framework and system:
        requirements = macs.mac_requirements(entry_of(framework), system.architecture, system.release)
        pin(draft, Pin(requirements=requirements), framework)


def metal_pair(draft: Draft, framework: str | None) -> None:
    """The plugin for the installed release where there is one, and else the last pair that works."""
    situation, users = draft.situation, macs.plugin_users()
    other = framework or draft.snapshot.log.library
    if draft.snapshot.untrusted and other and all(user[0].name != other for user in users):
        summary = _(
            "Install the release of {library} that its Metal plug-in names, on a macOS that the plug-in supports; or "
            "uninstall the plug-in, and work on the CPU.",
            library=entry_of(other).label,
        )
        draft.advise(summary)
        return
    entry, metal, plugin = next((user for user in users if user[0].name == framework), users[0])
    build, python = draft.snapshot.build(entry.name), situation.python_series
    architecture = situation.system.architecture if situation.system else None
    stack = metal_stack(metal, architecture, python)
    release = macs.plugin_release(metal, build.version) if build and not build.mlcompute else None
    if python and (stack.python != python or not situation.may_install):
        general_environment(draft, entry.name)
    elif release and (architecture != "x86_64" or older(release, _FIRST_PLUGIN_WITHOUT_INTEL)):
        pin(draft, Pin(requirements=(f"{plugin}=={release}",)), entry.name)
    else:
        stale = tuple(name for name in draft.snapshot.installed if name in entry.distributions)
        draft.replace(entry.name, Install(requirements=stack.requirements, remove=stale), stack)


def tpu_runtime(draft: Draft) -> None:
    """Printed and never run: each library needs the libtpu of its own release."""
    python = draft.situation.python
    executable = python.executable if python else "python"
    upgrade = ("--upgrade",) if draft.snapshot.untrusted else ()  # there it may be one that does not fit
    command = (executable, "-m", "pip", "install", *upgrade, _tpu_requirement(draft.snapshot))
    draft.advise(_("Install libtpu through the framework."), command)


def _tpu_requirement(snapshot: Snapshot) -> str:
    for build in snapshot.builds:
        if (tpu := entry_of(build.framework).tpu) and build.version:
            return tpu.requirement.format(series=series(build.version))
    if tpu := entry_of(snapshot.log.library or "").tpu:
        return tpu.requirement.partition("==")[0]
    # With no library installed, only a requirement that names no release will do.
    return next(entry.tpu.requirement for entry in entries() if entry.tpu and "{" not in entry.tpu.requirement)


def plaidml_settings(draft: Draft) -> None:
    plaidml = seen(draft.snapshot.plaidml)
    devices = seen(plaidml.devices) if plaidml else None
    if "PLAIDML_DEVICE_IDS" in draft.snapshot.variables:
        draft.advise(_("Unset PLAIDML_DEVICE_IDS: it overrides the settings file."))
    if plaidml and plaidml.settings_path and devices and draft.situation.may_apply:
        device = plaidml_devices.best(devices)
        summary = _("Configure PlaidML to use {device} (by hand: plaidml-setup).", device=device.id)
        draft.leave_to_fix(summary, WriteFile(path=plaidml.settings_path, text=plaidml_devices.settings_text(device)))
    else:
        draft.advise(_("Choose PlaidML's device."), ("plaidml-setup",))
    if draft.snapshot.untrusted and draft.snapshot.os != "macos":
        summary = _(
            "If it lists no GPU, allow experimental devices, and install the GPU's OpenCL driver; on Linux also the "
            "unversioned libOpenCL.so (ocl-icd-opencl-dev)."
        )
        draft.advise(summary)
