"""PlaidML's settings, native library and devices, found the way PlaidML 0.7 finds them."""

import contextlib
import json
import os

from probes.access.dispatch import dispatch
from probes.access.host import Host, read_text
from probes.binaries.loader import Loader
from probes.environment.patient import Patient
from probes.model.facts import Absent, Fact, Seen, Unknown, seen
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
    loader: Fact[str] = Unknown("only Linux needs it")
    if host.os_name == "linux":  # PlaidML opens the unversioned name, and silently skips OpenCL without it
        found = Loader(host).find("libOpenCL.so")
        loader = Seen(found.path) if found else Absent(("libOpenCL.so",))
    return Seen(
        Plaidml(
            _settings(host, file),
            named if file == named else own,
            _native_library(host, patient),
            loader,
            _devices(host, patient) if list_devices else Unknown("listing them imports PlaidML"),
            patient.environment.get("KERAS_BACKEND") or _keras_backend(host),
        )
    )


def _settings(host: Host, file: str | None) -> Fact[PlaidmlSettings]:
    try:
        stored = dict(json.loads(read_text(file) or "")) if file else {}
    except (ValueError, TypeError, RecursionError):
        return Seen(PlaidmlSettings(error="it is not a JSON object"), file or "")
    if strange := [key for key in stored if key not in _KEYS]:
        return Seen(PlaidmlSettings(error=f"it has the unknown key {strange[0]}"), file or "")
    given = {key: host.env[key] for key in _KEYS if key in host.env}
    merged = stored | given
    if not merged:
        return Absent((os.path.join(host.home, ".plaidml"), "/etc/plaidml", "PLAIDML_* variables"))
    ids = merged.get("PLAIDML_DEVICE_IDS") or ()
    return Seen(
        PlaidmlSettings(
            tuple(map(str, ids)) if isinstance(ids, list | tuple) else tuple(str(ids).split()),
            merged.get("PLAIDML_EXPERIMENTAL") not in (None, False, "0"),
        ),
        "PLAIDML_DEVICE_IDS" if "PLAIDML_DEVICE_IDS" in given else file or "variables",
    )


def _native_library(host: Host, patient: Patient) -> Fact[str]:
    python, native = seen(patient.fact), _NATIVE[host.os_name]
    prefix = (python and python.prefix) or ""
    places = [os.path.join(entry, "plaidml", os.path.basename(native)) for entry in patient.path]
    places += [os.path.join(prefix, native), os.path.join(prefix, "local", native)]
    if "PLAIDML_NATIVE_PATH" in host.env:
        places = [host.env["PLAIDML_NATIVE_PATH"]]
    found = next(filter(os.path.isfile, places), None)
    return Seen(found) if found else Absent(tuple(places[-2:]))


def _devices(host: Host, patient: Patient) -> Fact[tuple[PlaidmlDevice, ...]]:
    transcript = dispatch(host, "list_plaidml", python=patient.command)
    if not transcript.finished:
        return Unknown(transcript.trouble)
    devices: dict[str, PlaidmlDevice] = {}
    for event in transcript.all("device"):
        devices.setdefault(event["id"], PlaidmlDevice(event["id"], event["experimental"]))
    return Seen(tuple(devices.values()), "PlaidML")


def _keras_backend(host: Host) -> str | None:
    folder = host.env.get("KERAS_HOME") or os.path.join(host.home, ".keras")
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        return str(json.loads(read_text(os.path.join(folder, "keras.json")) or "")["backend"])
    return None
