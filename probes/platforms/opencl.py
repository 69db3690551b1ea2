"""OpenCL drivers (ICDs), platforms and devices."""

import os

import msgspec

from probes.access.bundle import IS_BUNDLED
from probes.access.dispatch import Transcript, dispatch
from probes.access.files import files_in, read_text
from probes.access.host import PROBE_SECONDS, Host
from probes.machine import windows
from probes.model.facts import Absent, Fact, Seen, Unknown
from probes.model.kinds import Reason
from probes.model.platforms import Icd, Opencl, OpenclDevice
from probes.nvidia.query import with_time_for_cards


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
    elif ".so" in vendors:  # ocl-icd takes any other value for a library's name
        return [*named, ("OCL_ICD_VENDORS", vendors)]
    else:
        return named
    return named + [(file, (read_text(file, 4096) or "").strip().partition("\n")[0]) for file in files]


def opencl(host: Host) -> Fact[Opencl]:
    drivers = registered(host)
    libraries = [library for _, library in drivers if library]
    seconds = with_time_for_cards(host, PROBE_SECONDS)
    transcript = dispatch(host, "list_opencl", seconds=seconds, libraries=libraries).transcript()
    died_listing = transcript.ended.hung_or_crashed and transcript.last("listing")
    return Seen(
        Opencl(
            icds=_icds(host, drivers, transcript),
            platforms=_platforms(transcript),
            devices=tuple(msgspec.convert(event, OpenclDevice) for event in transcript.all("device")),
            crash=transcript.ended.reason if died_listing else None,
        )
    )


def _icds(host: Host, drivers: list[tuple[str, str]], transcript: Transcript) -> Fact[tuple[Icd, ...]]:
    if host.os_name == "macos":
        return Unknown(Reason.NO_ICDS_ON_MACOS)
    if not drivers:
        return Absent()
    errors: dict[str, str | None] = {"": Reason.ICD_EMPTY}
    for loaded in transcript.all("loaded"):
        errors[loaded["library"]] = None if loaded.get("is_driver") else loaded.get("error", Reason.ICD_NOT_A_DRIVER)
    if transcript.ended.hung_or_crashed and (loading := transcript.last("loading")):
        errors.setdefault(loading["library"], Reason.ICD_DIED.about(transcript.ended.reason))
    return Seen(tuple(Icd(path=path, library=library, error=errors.get(library)) for path, library in drivers))


def _platforms(transcript: Transcript) -> Fact[tuple[str, ...]]:
    if IS_BUNDLED:
        return Unknown(Reason.LEFT_OUT.about("OpenCL"))
    listed = transcript.last("platforms")
    if not listed:
        return Unknown(Reason.TOOL_FAILED.about("pyopencl", transcript.trouble))
    return Seen(tuple(listed["names"]), "pyopencl") if listed["names"] else Absent()
