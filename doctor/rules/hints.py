"""Programs' own hints, read again beside the facts. A hint may point to another finding, or be plain wrong."""

import re

import msgspec

from doctor.judging.rule import disproves, rereads
from doctor.results.report import MISTAKE
from probes.catalog.libraries import NUMPY, entry_of
from probes.model.cuda_names import CUDA_LIBRARY
from probes.model.facts import Seen, seen
from probes.model.runs import Symptom
from probes.model.snapshot import Snapshot
from probes.platforms.amd_cards import overrides_for
from probes.versions import older
from probes.wording import N_

_RUNS_ON_THE_CLIENT = N_(
    "The input pipeline runs Python (a generator or py_function), which a remote TPU cannot call: build it from "
    "tf.data's own operations"
)
_AMDS = re.compile(r"ROCk|amdgpu|kfd")
_ONE_TOO_MANY = re.compile(r"invalid device ordinal|Duplicate GPU detected|machine only has")
_NO_SUCH_GPU = N_(
    "The program asks for more GPUs than it sees: they are numbered from 0, so lower its device number or its count "
    "of processes, or unset CUDA_VISIBLE_DEVICES"
)


def _suspect(symptom: Symptom, finding: str) -> Symptom:
    if finding == symptom.finding:
        return symptom
    return msgspec.structs.replace(symptom, finding=finding, certain=False, meaning=None, yields_to=())


@rereads("gpu.missing")
def no_gpu_found(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    if isinstance(snapshot.cards, Seen) and (isinstance(snapshot.driver, Seen) or snapshot.os == "windows"):
        return _suspect(symptom, "validation.cpu-fallback")
    if isinstance(snapshot.cards, Seen):
        return _suspect(symptom, "driver.not-loaded")
    if re.match("[1-9]", snapshot.variables.get("CUDA_VISIBLE_DEVICES", "")):
        return _suspect(symptom, "gpu.hidden")  # whoever names a second card has one, though perhaps not that many
    return symptom


@rereads("gpu.hidden")
def asks_for_too_many(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """Where nothing hides a card, it is the program that counts on more than there are."""
    if "CUDA_VISIBLE_DEVICES" in snapshot.variables or not _ONE_TOO_MANY.search(symptom.text):
        return symptom
    return msgspec.structs.replace(symptom, finding=MISTAKE, meaning=_NO_SUCH_GPU.template, yields_to=())


@rereads("driver.missing", "framework.cpu-only-build")
def may_be_no_nvidia_card(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """These are printed on a machine with another maker's GPU too, where the cause is another."""
    is_anothers = snapshot.log.other_card is not None or snapshot.os == "macos"
    is_unknown = symptom.finding == "driver.missing" and not isinstance(snapshot.cards, Seen) and not symptom.needs_gpu
    if snapshot.untrusted and (is_anothers or is_unknown):
        return msgspec.structs.replace(symptom, certain=False)
    return symptom


@rereads("driver.missing", "driver.not-loaded", "driver.too-old", "gpu.not-passed-through", "framework.cpu-only-build")
def writer_has_no_card(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    log = snapshot.log
    if log.has_no_gpu and not (isinstance(snapshot.cards, Seen) or log.other_card or snapshot.os == "macos"):
        return _suspect(symptom, "gpu.missing")
    return symptom


@rereads("framework.cpu-only-build")
def wants_a_tpu(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    if snapshot.log.uses_a_tpu and "TPU" in symptom.text:
        return msgspec.structs.replace(_suspect(symptom, "tpu.runtime-missing"), needs_gpu=False)
    return symptom


@rereads("gpu.lost")
def card_is_windows_own(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    system = seen(snapshot.system)
    return _suspect(symptom, "gpu.not-passed-through") if snapshot.untrusted and system and system.wsl else symptom


@rereads("driver.missing", "driver.not-loaded", "gpu.missing", "validation.failed")
def driver_is_the_hosts(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """Neither WSL nor a container has a driver of its own."""
    system = seen(snapshot.system)
    is_of_the_module = re.search(r"(?i)modprobe|dkms|kernel (module|source|header)|insert", symptom.text)
    if symptom.finding == "validation.failed" and not re.search("cuInit|cudaGetDeviceCount", symptom.text):
        return symptom
    if symptom.finding == "gpu.missing" and snapshot.log.has_no_gpu:
        return symptom
    if snapshot.untrusted and system and system.wsl and "Call to cuInit results" in symptom.text:
        return _suspect(symptom, "cuda.library-conflict")  # Numba looks in /usr/lib before WSL's folder
    if snapshot.untrusted and system and (system.wsl or (system.container and not is_of_the_module)):
        return _suspect(symptom, "gpu.not-passed-through")
    return symptom


@rereads("gpu.not-in-build", "gpu.missing", "validation.cpu-fallback", "validation.failed")
def is_about_a_radeon(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """ROCm's builds speak of an AMD card in CUDA's words."""
    card = snapshot.log.other_card
    if card and card.target and snapshot.log.uses_rocm and snapshot.os != "windows" and overrides_for(card.target):
        return msgspec.structs.replace(
            symptom, finding="rocm.unsupported-gpu", certain=False, meaning=None, yields_to=()
        )
    return symptom


@rereads("driver.missing", "driver.not-loaded", "driver.too-old", "gpu.missing", "validation.cpu-fallback")
def card_is_another_makers(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """A writer who names ROCm may well have its build, and another fault."""
    log = snapshot.log
    may_be_for_cuda = (not log.uses_rocm or symptom.finding.startswith("driver.")) and not _AMDS.search(symptom.text)
    if log.other_card and may_be_for_cuda and snapshot.os != "macos" and entry_of(log.library or "").runs_on == "cuda":
        return _suspect(symptom, "framework.wrong-vendor")
    return symptom


@rereads("tpu.unreachable")
def worker_calls_back(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """It is the remote TPU that cannot reach the client, where a generator or py_function would have to run."""
    failed_call = re.compile(r"__inference_\w+|IteratorGetNext|job:localhost")
    texts = (symptom.text, *(failure.error for failure in snapshot.log.failures))
    if not symptom.certain and any(map(failed_call.search, texts)):
        return msgspec.structs.replace(symptom, finding=MISTAKE, meaning=_RUNS_ON_THE_CLIENT.template)
    return symptom


@rereads("cpu.instructions-missing", "python.rosetta")
def illegal_instruction(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    cpu = seen(snapshot.cpu)
    if snapshot.os == "macos" and not (cpu and cpu.architecture == "x86_64"):
        return _suspect(symptom, "python.rosetta")  # nearly every Intel Mac has AVX; Rosetta does not
    if snapshot.os in ("linux", "windows") and not symptom.certain and not cpu:
        return _suspect(symptom, "cpu.instructions-missing")
    if symptom.certain or not cpu:
        return symptom
    if cpu.architecture == "arm64" or "avx2" in (cpu.flags or ()):
        return _suspect(symptom, "framework.import-failed")
    return _suspect(symptom, "cpu.instructions-missing")


@rereads("cuda.library-missing", "cudnn.missing")
def library_not_loaded(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """One that the log also lists on disk is unreachable rather than missing."""
    name = CUDA_LIBRARY.search(symptom.text)
    if name and name[0] in snapshot.log.files_on_disk:
        return msgspec.structs.replace(symptom, finding="cuda.library-unreachable", needs_gpu=False, meaning=None)
    return symptom


@rereads("package.numpy")
def numpy_failed_alone(symptom: Symptom, snapshot: Snapshot) -> Symptom:
    """With no framework there is nothing that it could fail to fit."""
    return _suspect(symptom, "framework.import-failed") if symptom.framework == NUMPY else symptom


@disproves("gpu.missing", "driver.missing", "driver.not-loaded")
def cuda_was_started(snapshot: Snapshot) -> bool:
    reply = seen(snapshot.cuinit)
    return not snapshot.untrusted and reply is not None and reply.outcome == "ok"


@disproves("driver.too-old")
def driver_runs_every_build(snapshot: Snapshot) -> bool:
    driver = seen(snapshot.driver)
    if snapshot.untrusted or not (driver and driver.cuda_ceiling):
        return False
    builds = [build for build in snapshot.builds if build.accelerator == "cuda"]
    return all(build.cuda and not older(driver.cuda_ceiling, build.cuda) for build in builds)


@disproves("gpu.below-minimum", "gpu.not-in-build")
def card_is_amds(snapshot: Snapshot) -> bool:
    """PyTorch's ROCm builds judge AMD cards by NVIDIA's numbers."""
    return snapshot.log.amd_card
