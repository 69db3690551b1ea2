"""PlaidML, which replaces TensorFlow under Keras 2.2 and is no longer maintained."""

from collections.abc import Sequence

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.rules.common import places_searched
from fixes import wants
from fixes.knowledge import plaidml_devices
from fixes.wants import Advice
from probes.model.facts import Absent, seen
from probes.model.platforms import PLAIDML, PlaidmlDevice, PlaidmlSettings
from probes.versions import numbers, series
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import listed

_BACKEND = "plaidml.keras.backend"
_KERAS = "plaidml-keras"
_ASK_SETUP = "plaidml-setup"
_NAME_THE_LIBRARY = Advice(
    summary=N_("Install PlaidML in a virtual environment, or set PLAIDML_NATIVE_PATH to its library.")
)
_INSTALL_LOADER = Advice(
    summary=N_("Install the unversioned libOpenCL.so, then choose the GPU in plaidml-setup."), job="opencl_loader"
)
_OTHER_DRIVER = Advice(summary=N_("PlaidML does not support this OpenCL driver. Try the GPU maker's own."))


@check_for("python.unsupported")
def keras_too_old_for_python(case: Case) -> Said:
    python = case.need(case.snapshot.python)
    if _KERAS in case.snapshot.installed and numbers(python.version) >= (3, 10):
        yield Problem(
            title=_("PlaidML's Keras cannot be imported on Python {python}", python=series(python.version)),
            evidence=(_("Keras 2.2.4 uses collections.Iterable, which Python 3.10 removed"),),
            framework=PLAIDML,
            breaks="import",
        )


@rule(
    "plaidml.library-missing",
    Stage.PLAIDML,
    title=N_("PlaidML cannot find its native library"),
    page=N_(
        "It looks under Python's own prefix, which is not where Homebrew's Python or `pip install --user` puts the "
        "file."
    ),
    explains=(*IMPORT, "plaidml.no-device", "plaidml.not-configured"),
    wants=(_NAME_THE_LIBRARY,),
    ask="python -m pip show -f plaidml",
)
def library_missing(case: Case) -> Said:
    library, python = case.need(case.snapshot.plaidml).native_library, seen(case.snapshot.python)
    if isinstance(library, Absent):
        # With PLAIDML_NATIVE_PATH set it looks in that one place, and no reinstall helps.
        reinstall_helps = python is not None and python.kind != "system" and len(library.looked_in) > 1
        yield Problem(
            title=_("PlaidML's native library was not found"),
            evidence=(_("looked for {files}", files=listed(library.looked_in)),),
            framework=PLAIDML,
            wants=(wants.Reinstalled(),) if reinstall_helps else None,
            breaks="import",
        )


@rule(
    "plaidml.not-configured",
    Stage.PLAIDML,
    title=N_("PlaidML has no settings"),
    page=N_(
        "It needs a device in ~/.plaidml or in PLAIDML_DEVICE_IDS. PlaidML replaces TensorFlow under Keras rather "
        "than speeding it up, and is no longer maintained."
    ),
    explains=IMPORT,
    wants=(wants.PlaidmlSettings(),),
    ask=_ASK_SETUP,
)
def not_configured(case: Case) -> Said:
    settings = case.need(case.snapshot.plaidml).settings
    if isinstance(settings, Absent):
        yield Problem(title=_("PlaidML is not configured"), evidence=(places_searched(settings),), framework=PLAIDML)
    elif error := case.need(settings).error:
        yield Problem(
            title=_("PlaidML rejects its settings file: {reason}", reason=in_words(error)),
            evidence=(cite(settings, _("its settings")),),
            framework=PLAIDML,
        )


@rule(
    "plaidml.no-device",
    Stage.PLAIDML,
    title=N_("PlaidML does not see the device that it should use"),
    page=N_(
        "Device ids change with the hardware and driver. PlaidML also opens the unversioned libOpenCL.so, which "
        "only the development package provides, and silently skips every OpenCL GPU without it."
    ),
    explains=IMPORT,
    wants=(wants.PlaidmlSettings(),),
    ask=_ASK_SETUP,
)
def no_device(case: Case) -> Said:
    plaidml, opencl = case.need(case.snapshot.plaidml), seen(case.snapshot.opencl)
    gpus = opencl.gpus if opencl and case.goals != ("cpu",) else []
    if gpus and isinstance(plaidml.opencl_loader, Absent):
        title = _("PlaidML misses the {gpu}, because libOpenCL.so is not installed", gpu=gpus[0].name)
        yield Problem(title=title, framework=PLAIDML, wants=(_INSTALL_LOADER,))
        return
    devices = case.need(plaidml.devices)
    if gpus and all(plaidml_devices.rank(device.id) == plaidml_devices.CPU for device in devices):
        title = _("PlaidML misses the {gpu}, which OpenCL offers", gpu=gpus[0].name)
        yield Problem(title=title, framework=PLAIDML, wants=(_OTHER_DRIVER,))
    elif title := _stale_settings(case.need(plaidml.settings), devices):
        yield Problem(title=title, evidence=(_on_offer(devices),), framework=PLAIDML)


def _stale_settings(settings: PlaidmlSettings, devices: Sequence[PlaidmlDevice]) -> str:
    if settings.error:
        return ""
    allowed = [device.id for device in devices if settings.experimental or not device.experimental]
    for name in settings.device_ids:
        if name not in allowed:
            return _("PlaidML's configured device {device} is not there", device=name)
    return "" if allowed else _("PlaidML's settings allow none of its devices")


def _on_offer(devices: Sequence[PlaidmlDevice]) -> str:
    if not devices:
        return _("it offers nothing")
    names = [_("{device} (experimental)", device=device.id) if device.experimental else device.id for device in devices]
    return _("it offers {devices}", devices=listed(names))


@rule(
    "note.plaidml-slower-device",
    Stage.PLAIDML,
    title=N_("PlaidML is set to a slower device than it could use"),
    page=N_(
        "plaidml-setup lists the CPU and the integrated GPU first, so they are often chosen over the discrete GPU."
    ),
    severity="note",
)
def slower_device(case: Case) -> Said:
    plaidml = case.need(case.snapshot.plaidml)
    best, chosen = plaidml_devices.best(case.need(plaidml.devices)), case.need(plaidml.settings).device_ids
    if chosen and plaidml_devices.rank(chosen[0]) < plaidml_devices.rank(best.id):
        title = _(
            "PlaidML uses {chosen}, though {best} is there: choose it in plaidml-setup", chosen=chosen[0], best=best.id
        )
        yield Problem(title=title, framework=PLAIDML)


@rule(
    "note.plaidml-backend",
    Stage.PLAIDML,
    title=N_("Keras is not set to use PlaidML"),
    page=N_("Unless the program calls plaidml.keras.install_backend() first, Keras looks for TensorFlow."),
    severity="note",
)
def backend_not_set(case: Case) -> Said:
    if case.need(case.snapshot.plaidml).keras_backend != _BACKEND and _KERAS in case.snapshot.installed:
        title = _("Keras uses PlaidML only with KERAS_BACKEND={backend}, or after install_backend()", backend=_BACKEND)
        yield Problem(title=title, framework=PLAIDML)
