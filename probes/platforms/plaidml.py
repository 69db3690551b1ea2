"""PlaidML's settings, native library and devices, found the way PlaidML 0.7 finds them."""

import contextlib
import json
import os

from probes.access.dispatch import dispatch
from probes.access.files import read_text
from probes.access.host import Host
from probes.binaries.loader import Loader
from probes.environment.patient import Patient
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.kinds import Place, Reason
from probes.model.platforms import Plaidml, PlaidmlDevice, PlaidmlSettings

_KEYS = tuple(
    f"PLAIDML_{name}"
    for name in ("CONFIG", "CONFIG_FILE", "DEVICE_IDS", "EXPERIMENTAL", "SESSION", "TELEMETRY", "ENABLE_WINOGRAD")
)
_NATIVE = {"linux": "lib/libplaidml.so", "macos": "lib/libplaidml.dylib", "windows": "Library/bin/plaidml.dll"}


def plaidml(host: Host, patient: Patient, *, list_devices: bool) -> Fact[Plaidml]:
    own = os.path.join(host.home, ".plaidml")
    named = host.env.get("PLAIDML_SETTINGS", "")
    file = next(filter(os.path.exists, (named, own, host.path("/etc/plaidml"))), None)
    return Seen(
        Plaidml(
            settings=_settings(host, file),
            settings_path=named if file == named else own,
            native_library=_native_library(host, patient),
            opencl_loader=_opencl_loader(host),
            devices=_devices(host, patient) if list_devices else Unknown(Reason.NEEDS_IMPORT.about("PlaidML")),
            keras_backend=patient.variables.get("KERAS_BACKEND") or _keras_backend(host),
        )
    )


def _opencl_loader(host: Host) -> Fact[str]:
    """PlaidML opens the unversioned name, and silently skips OpenCL without it."""
    if host.os_name != "linux":
        return Unknown(Reason.LINUX_ONLY)
    found = Loader(host=host).find("libOpenCL.so")
    return Seen(found.path) if found else Absent(("libOpenCL.so",))


def _settings(host: Host, file: str | None) -> Fact[PlaidmlSettings]:
    try:
        stored = dict(json.loads(read_text(file) or "")) if file else {}
    except (ValueError, TypeError, RecursionError):
        return Seen(PlaidmlSettings(error=Reason.NOT_JSON_OBJECT), file or "")
    if strange := [key for key in stored if key not in _KEYS]:
        return Seen(PlaidmlSettings(error=Reason.UNKNOWN_SETTING.about(strange[0])), file or "")
    given = {key: host.env[key] for key in _KEYS if key in host.env}
    merged = stored | given
    variables = Place.VARIABLES.about("PLAIDML_*")
    if not merged:
        return Absent((os.path.join(host.home, ".plaidml"), "/etc/plaidml", variables))
    ids = merged.get("PLAIDML_DEVICE_IDS") or ()
    settings = PlaidmlSettings(
        device_ids=tuple(map(str, ids)) if isinstance(ids, list | tuple) else tuple(str(ids).split()),
        experimental=merged.get("PLAIDML_EXPERIMENTAL") not in (None, False, "0"),
    )
    if "PLAIDML_DEVICE_IDS" in given:
        return Seen(settings, "PLAIDML_DEVICE_IDS")
    return Seen(settings, file or variables)


def _native_library(host: Host, patient: Patient) -> Fact[str]:
    native = _NATIVE[host.os_name]
    places = [os.path.join(root, "plaidml", os.path.basename(native)) for root in patient.import_path]
    places += [os.path.join(patient.prefix, native), os.path.join(patient.prefix, "local", native)]
    if "PLAIDML_NATIVE_PATH" in host.env:
        places = [host.env["PLAIDML_NATIVE_PATH"]]
    found = next(filter(os.path.isfile, places), None)
    return Seen(found) if found else Absent(tuple(places[-2:]))


def _devices(host: Host, patient: Patient) -> Fact[tuple[PlaidmlDevice, ...]]:
    transcript = dispatch(host, "list_plaidml", python=patient.command).transcript()
    if not transcript.finished:
        return Unknown(transcript.trouble)
    devices: dict[str, PlaidmlDevice] = {}
    for event in transcript.all("device"):
        devices.setdefault(event["id"], PlaidmlDevice(id=event["id"], experimental=event["experimental"]))
    return Seen(tuple(devices.values()), "PlaidML")


def _keras_backend(host: Host) -> str | None:
    folder = host.env.get("KERAS_HOME") or os.path.join(host.home, ".keras")
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        return str(json.loads(read_text(os.path.join(folder, "keras.json")) or "")["backend"])
    return None
