"""TPU Nodes, reached by address, and TPU VMs, whose chips are local."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, also, rule
from doctor.rules.phrases import join_group, listed
from fixes.wants import Advice
from probes.model.facts import Absent, Seen, seen
from probes.platforms.tpu import LOCK_FILE
from probes.versions import older, series

_EFFECTS = ("framework.cpu-only-build", "validation.*")
_VARIABLES = "env | grep -iE 'tpu|xrt|pjrt'"
_REPLACEMENT = (
    "Colab and Kaggle now give TPU VMs, which have no COLAB_TPU_ADDR: "
    "use TPUClusterResolver(tpu='local'), or plain jax.devices()."
)


@rule(
    "tpu.legacy-config",
    Link.TPU,
    goal="tpu",
    explains=(*_EFFECTS, "tpu.address-*", "tpu.unreachable"),
    wants=(Advice("Unset XRT_TPU_CONFIG, and set PJRT_DEVICE=TPU with torch_xla 2.1 or later, on a TPU VM."),),
    ask=_VARIABLES,
)
def legacy_config(case: Case) -> Iterator[Problem]:
    """The TPU is configured for a runtime that has been retired.

    PJRT replaced XRT in torch_xla 2.1, and TPU VMs replaced TPU Nodes and their addresses.
    """
    tpu, xla = case.need(case.snapshot.tpu), case.snapshot.installed.get("torch-xla")
    variables = {address.variable for address in tpu.addresses}
    if "XRT_TPU_CONFIG" in variables and not (xla and older(xla.version, "2.1")):
        is_ignored = "PJRT_DEVICE" in case.snapshot.variables or not (xla or len(variables) == 1)
        yield Problem(
            "XRT_TPU_CONFIG belongs to XRT, which torch_xla 2.1 dropped",
            severity="note" if is_ignored else None if xla else "warning",
        )
    if "COLAB_TPU_ADDR" in variables and tpu.chips:
        yield Problem(
            "COLAB_TPU_ADDR is set on a TPU VM, whose chips are local",
            severity="warning",
            wants=(Advice(_REPLACEMENT),),
        )


@rule(
    "tpu.address-invalid",
    Link.TPU,
    goal="tpu",
    explains=(*_EFFECTS, "tpu.unreachable", "tpu.address-missing"),
    wants=(Advice("Give the address as grpc://HOST:8470, one to each worker."),),
    ask=_VARIABLES,
)
def address_invalid(case: Case) -> Iterator[Problem]:
    """The TPU's address is malformed.

    An address is grpc://host:port, with an IPv6 host in brackets. The port defaults to 8470.
    """
    for address in dict.fromkeys(case.need(case.snapshot.tpu).addresses):
        if address.kind == "invalid":
            yield Problem(f"{address.variable} is not a TPU address: {address.problem}")


@rule(
    "tpu.address-missing",
    Link.TPU,
    goal="tpu",
    explains=(*_EFFECTS, "tpu.unreachable"),
    wants=(
        Advice("Choose a runtime with a TPU, or set TPU_NAME to a TPU Node's grpc:// address."),
        Advice(_REPLACEMENT),
    ),
    ask=_VARIABLES,
)
def address_missing(case: Case) -> Iterator[Problem]:
    """No TPU is attached, and no address names one.

    Code that reads COLAB_TPU_ADDR fails even on a TPU runtime today: Colab moved to TPU VMs in 2024, and there the
    target is 'local'.
    """
    fact, tpu = case.snapshot.tpu, seen(case.snapshot.tpu)
    if isinstance(fact, Absent):
        yield Problem(
            "A TPU is wanted; there is no chip here, and no address", (f"looked at {listed(fact.looked_in, 5)}",)
        )
    elif tpu and not tpu.chips and isinstance(case.snapshot.pci, Seen) and {a.kind for a in tpu.addresses} == {"local"}:
        yield Problem(f"{tpu.addresses[0].variable} names a local TPU, and there is no chip here")


@rule(
    "tpu.unreachable",
    Link.TPU,
    goal="tpu",
    explains=_EFFECTS,
    wants=(
        Advice("Check that the TPU is running, and in this machine's network. A restarted TPU gets a new address."),
    ),
    ask="accel-doctor tpu --connect",
)
def unreachable(case: Case) -> Iterator[Problem]:
    """Nothing answers at the TPU's address.

    The TPU may have been stopped or pre-empted, or a firewall is in the way. Only --connect tries it.
    """
    for address in case.need(case.snapshot.tpu).addresses:
        if address.reachable is False:
            yield Problem(
                f"Nothing answers at {address.variable}'s address",
                (f"{address.host} port {address.port}: {address.refusal}",),
            )


@rule(
    "tpu.busy",
    Link.TPU,
    goal="tpu",
    explains=(*_EFFECTS, "tpu.runtime-missing"),
    outranks=("tpu.runtime-missing",),
    wants=(Advice("End the process that holds the TPU, or restart its notebook."),),
    ask="sudo lsof -w /dev/accel* /dev/vfio/*",
)
def busy(case: Case) -> Iterator[Problem]:
    """Another process holds the TPU.

    One process owns the chips at a time, from its framework's start until it ends. JAX then wrongly reports that
    libtpu is not installed.
    """
    tpu = case.need(case.snapshot.tpu)
    if holder := seen(tpu.holder):
        title = f"{holder.program or 'Another process'} (pid {holder.pid}) holds the TPU"
        yield Problem(
            title + ": it started this check" * tpu.held_by_caller, severity="note" if tpu.held_by_caller else None
        )
    elif tpu.lock_refused:
        advice = Advice("If no other user is on the TPU, remove the lock file.", (("sudo", "rm", LOCK_FILE),))
        yield Problem("The TPU's lock file belongs to another user", (LOCK_FILE,), wants=(advice,))


_LIBTPU = {"jax": "jax[tpu]", "torch": "torch_xla[tpu]", "tensorflow": "tensorflow-tpu"}


@rule(
    "tpu.runtime-missing",
    Link.TPU,
    goal="tpu",
    explains=_EFFECTS,
    wants=(Advice("Install libtpu through the framework: jax[tpu], torch_xla[tpu] or tensorflow-tpu."),),
    ask="python -m pip list",
)
def runtime_missing(case: Case) -> Iterator[Problem]:
    """This is a TPU VM, and the environment has no libtpu.

    Without it frameworks fall back to the CPU. Each framework needs the libtpu of its own release, so the doctor
    prints the command and does not run it.
    """
    tpu, python = case.need(case.snapshot.tpu), seen(case.snapshot.python)
    if tpu.chips and isinstance(tpu.libtpu, Absent):
        build = next((build for build in case.snapshot.builds if build.framework in _LIBTPU), None)
        requirement = (
            f"{_LIBTPU[build.framework]}=={series(build.version)}.*"
            if build and build.framework != "jax"
            else _LIBTPU["jax"]
        )
        advice = Advice(
            "Install libtpu through the framework.",
            ((python.executable if python else "python", "-m", "pip", "install", requirement),),
        )
        yield Problem(
            f"This machine has a TPU {tpu.generation or 'chip'}, and this Python has no libtpu", wants=(advice,)
        )


@also("driver.permissions", goal="tpu")
def chips_refused(case: Case) -> Iterator[Problem]:
    if refused := [file for file in case.need(case.snapshot.tpu).device_files if not file.usable]:
        yield Problem(
            f"This user may not open {listed([file.path for file in refused])}", wants=(join_group(refused[0].group),)
        )
