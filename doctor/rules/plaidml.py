"""PlaidML, which replaces TensorFlow under Keras 2.2 and is no longer maintained."""

from collections.abc import Iterator

from doctor.judging.rule import IMPORT, Case, Link, Problem, rule
from doctor.rules.phrases import listed
from fixes.knowledge import plaidml_devices
from fixes.wants import Advice, Pin, PlaidmlSettings
from probes.model.facts import Absent, seen

_BACKEND = "plaidml.keras.backend"
_SETUP = "plaidml-setup"


@rule(
    "plaidml.library-missing",
    Link.PLAIDML,
    explains=(*IMPORT, "plaidml.no-device", "plaidml.not-configured"),
    wants=(Advice("Install PlaidML in a virtual environment, or set PLAIDML_NATIVE_PATH to its library."),),
    ask="python -m pip show -f plaidml",
)
def library_missing(case: Case) -> Iterator[Problem]:
    """PlaidML cannot find its native library.

    It looks under Python's own prefix, which is not where Homebrew's Python or `pip install --user` puts the file.
    """
    library, python = case.need(case.snapshot.plaidml).native_library, seen(case.snapshot.python)
    if isinstance(library, Absent):
        reinstall = (
            (Pin(("plaidml==0.7.0",), ("plaidml",)),)
            if python and python.kind != "system" and len(library.looked_in) > 1
            else None
        )
        yield Problem(
            "PlaidML's native library was not found",
            (f"looked for {listed(library.looked_in)}",),
            framework="plaidml",
            wants=reinstall,
            breaks="import",
        )


@rule("plaidml.not-configured", Link.PLAIDML, explains=IMPORT, wants=(PlaidmlSettings(),), ask=_SETUP)
def not_configured(case: Case) -> Iterator[Problem]:
    """PlaidML has no settings.

    It needs a device in ~/.plaidml or in PLAIDML_DEVICE_IDS. PlaidML replaces TensorFlow under Keras rather than
    speeding it up, and is no longer maintained.
    """
    fact = case.need(case.snapshot.plaidml).settings
    if isinstance(fact, Absent):
        yield Problem("PlaidML is not configured", (f"looked at {listed(fact.looked_in)}",), framework="plaidml")
    elif error := case.need(fact).error:
        yield Problem(
            f"PlaidML rejects its settings file: {error}", (case.cite(fact, "its settings"),), framework="plaidml"
        )


@rule("plaidml.no-device", Link.PLAIDML, explains=IMPORT, wants=(PlaidmlSettings(),), ask=_SETUP)
def no_device(case: Case) -> Iterator[Problem]:
    """PlaidML does not see the device that it should use.

    Device ids change with the hardware and driver. PlaidML also opens the unversioned libOpenCL.so, which only the
    development package provides, and silently skips every OpenCL GPU without it.
    """
    plaidml, opencl = case.need(case.snapshot.plaidml), seen(case.snapshot.opencl)
    settings, devices = seen(plaidml.settings), seen(plaidml.devices)
    gpus = (
        [device.name for device in opencl.devices if device.kind == "gpu"] if opencl and case.goals != ("cpu",) else []
    )
    if gpus and isinstance(plaidml.opencl_loader, Absent):
        advice = Advice(
            "Install the unversioned libOpenCL.so, then choose the GPU in plaidml-setup.", job="opencl_loader"
        )
        yield Problem(
            f"PlaidML misses the {gpus[0]}, because libOpenCL.so is not installed", framework="plaidml", wants=(advice,)
        )
    elif gpus and devices is not None and not any(plaidml_devices.rank(device.id) for device in devices):
        advice = Advice("PlaidML does not support this OpenCL driver. Try the GPU maker's own.")
        yield Problem(f"PlaidML misses the {gpus[0]}, which OpenCL offers", framework="plaidml", wants=(advice,))
    elif settings and devices is not None and not settings.error:
        offered = [device.id for device in devices if settings.experimental or not device.experimental]
        stale = [name for name in settings.device_ids if name not in offered]
        if stale or not offered:
            title = (
                f"PlaidML's configured device {stale[0]} is not there"
                if stale
                else "PlaidML's settings allow none of its devices"
            )
            evidence = (
                f"it offers {listed([d.id + ' (experimental)' * d.experimental for d in devices]) or 'nothing'}",
            )
            yield Problem(title, evidence, framework="plaidml")


@rule("note.plaidml-slower-device", Link.PLAIDML, "note")
def slower_device(case: Case) -> Iterator[Problem]:
    """PlaidML is set to a slower device than it could use.

    plaidml-setup lists the CPU and the integrated GPU first, so they are often chosen over the discrete GPU.
    """
    plaidml = case.need(case.snapshot.plaidml)
    best = plaidml_devices.best(case.need(plaidml.devices))
    for chosen in case.need(plaidml.settings).device_ids[:1]:
        if plaidml_devices.rank(chosen) < plaidml_devices.rank(best.id):
            yield Problem(
                f"PlaidML uses {chosen}, though {best.id} is there: choose it in plaidml-setup", framework="plaidml"
            )


@rule("note.plaidml-backend", Link.PLAIDML, "note")
def backend_not_set(case: Case) -> Iterator[Problem]:
    """Keras is not set to use PlaidML.

    Unless the program calls plaidml.keras.install_backend() first, Keras looks for TensorFlow.
    """
    if case.need(case.snapshot.plaidml).keras_backend != _BACKEND and "plaidml-keras" in case.snapshot.installed:
        yield Problem(
            f"Keras uses PlaidML only with KERAS_BACKEND={_BACKEND}, or after install_backend()", framework="plaidml"
        )
