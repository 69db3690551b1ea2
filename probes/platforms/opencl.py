"""OpenCL drivers (ICDs), platforms and devices."""

import os

import msgspec

from probes.access.dispatch import dispatch
from probes.access.host import Host, files_in, read_text
from probes.machine import windows
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.platforms import Icd, Opencl, OpenclDevice


def registered(host: Host) -> list[tuple[str, str]]:
    """Where each driver is registered, and its library. No ICD and a broken one give the loader's same error."""
    if host.os_name == "macos":
        return []
    named = [("OCL_ICD_FILENAMES", library) for library in host.folders("OCL_ICD_FILENAMES")]
    if host.os_name == "windows":
        return named + windows.opencl_libraries()
    folder = host.env.get("OPENCL_VENDOR_PATH") or host.path("/etc/OpenCL/vendors")
    vendors = host.env.get("OCL_ICD_VENDORS") or folder
    if os.path.isdir(vendors):
        files = files_in(vendors, "*.icd")
    elif vendors.endswith(".icd"):
        files = [os.path.join(folder, vendors)]
    else:  # ocl-icd takes any other value for a library's name
        return named + [("OCL_ICD_VENDORS", vendors)] * (".so" in vendors)
    return named + [(file, (read_text(file, 4096) or "").strip().partition("\n")[0]) for file in files]


def opencl(host: Host) -> Fact[Opencl]:
    drivers = registered(host)
    transcript = dispatch(host, "list_opencl", libraries=[library for _, library in drivers if library])
    errors = {event["library"]: event["error"] for event in transcript.all("loaded")} | {"": "it names no library"}
    died = transcript.ended.how == "timeout" or bool(transcript.ended.crash)
    if died and (loading := transcript.last("loading")):
        errors.setdefault(loading["library"], f"loading it {transcript.ended}")
    icds = tuple(Icd(path, library, errors.get(library)) for path, library in drivers)
    listed = transcript.last("platforms")
    platforms: Fact[tuple[str, ...]] = Unknown(f"pyopencl: {transcript.trouble}")
    if listed:
        platforms = Seen(tuple(listed["names"]), "pyopencl") if listed["names"] else Absent()
    return Seen(
        Opencl(
            Seen(icds) if icds else Absent() if host.os_name != "macos" else Unknown("macOS registers none"),
            platforms,
            tuple(msgspec.convert(event, OpenclDevice) for event in transcript.all("device")),
            str(transcript.ended) if died and transcript.last("listing") else None,
        )
    )
