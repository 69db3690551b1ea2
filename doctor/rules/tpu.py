"""TPU Nodes, reached by address, and TPU VMs, whose chips are local."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.results.report import Severity
from doctor.rules.common import ASK_PACKAGES, places_searched
from fixes.knowledge.advice import REMOVE_TPU_LOCK, join_group
from fixes.wants import Advice, TpuRuntime
from probes.model.facts import Absent, Seen, seen
from probes.model.platforms import TPU_LOCK_FILE
from probes.versions import older
from probes.wording import N_, _
from probes.wording.kinds import in_words
from probes.wording.lists import listed

_EFFECTS = ("framework.cpu-only-build", "validation.*")
_ASK_VARIABLES = "env | grep -iE 'tpu|xrt|pjrt'"
_USE_LOCAL = Advice(
    summary=N_(
        "Colab and Kaggle now give TPU VMs, which have no COLAB_TPU_ADDR: "
        "use TPUClusterResolver(tpu='local'), or plain jax.devices()."
    )
)
_USE_PJRT = Advice(
    summary=N_("Unset XRT_TPU_CONFIG, and set PJRT_DEVICE=TPU with torch_xla 2.1 or later, on a TPU VM.")
)
_WELL_FORMED = Advice(summary=N_("Give the address as grpc://HOST:8470, one to each worker."))
_ATTACH = Advice(summary=N_("Choose a runtime with a TPU, or set TPU_NAME to a TPU Node's grpc:// address."))
_CHECK_NETWORK = Advice(
    summary=N_("Check that the TPU is running, and in this machine's network. A restarted TPU gets a new address.")
)
_END_HOLDER = Advice(summary=N_("End the process that holds the TPU, or restart its notebook."))


@rule(
    "tpu.legacy-config",
    Stage.TPU,
    title=N_("The TPU is configured for a runtime that has been retired"),
    page=N_("PJRT replaced XRT in torch_xla 2.1, and TPU VMs replaced TPU Nodes and their addresses."),
    goal="tpu",
    explains=(*_EFFECTS, "tpu.address-*", "tpu.unreachable"),
    wants=(_USE_PJRT,),
    ask=_ASK_VARIABLES,
)
def legacy_config(case: Case) -> Said:
    tpu, xla = case.need(case.snapshot.tpu), case.snapshot.installed.get("torch-xla")
    variables = {address.variable for address in tpu.addresses}
    if "XRT_TPU_CONFIG" in variables and not (xla and older(xla.version, "2.1")):
        yield Problem(
            title=_("XRT_TPU_CONFIG belongs to XRT, which torch_xla 2.1 dropped"),
            severity=_xrt_severity(case, has_xla=xla is not None, is_only_address=len(variables) == 1),
        )
    if "COLAB_TPU_ADDR" in variables and tpu.chips:
        title = _("COLAB_TPU_ADDR is set on a TPU VM, whose chips are local")
        yield Problem(title=title, severity="warning", wants=(_USE_LOCAL,))


def _xrt_severity(case: Case, *, has_xla: bool, is_only_address: bool) -> Severity | None:
    if "PJRT_DEVICE" in case.snapshot.variables:  # it wins
        return "note"
    if has_xla:
        return None
    return "warning" if is_only_address else "note"


@rule(
    "tpu.address-invalid",
    Stage.TPU,
    title=N_("The TPU's address is malformed"),
    page=N_("An address is grpc://host:port, with an IPv6 host in brackets. The port defaults to 8470."),
    goal="tpu",
    explains=(*_EFFECTS, "tpu.unreachable", "tpu.address-missing"),
    wants=(_WELL_FORMED,),
    ask=_ASK_VARIABLES,
)
def address_invalid(case: Case) -> Said:
    for address in dict.fromkeys(case.need(case.snapshot.tpu).addresses):
        if address.kind == "invalid":
            reason = in_words(address.problem)
            yield Problem(
                title=_("{variable} is not a TPU address: {reason}", variable=address.variable, reason=reason)
            )


@rule(
    "tpu.address-missing",
    Stage.TPU,
    title=N_("No TPU is attached, and no address names one"),
    page=N_(
        "Code that reads COLAB_TPU_ADDR fails even on a TPU runtime today: Colab moved to TPU VMs in 2024, and "
        "there the target is 'local'."
    ),
    goal="tpu",
    explains=(*_EFFECTS, "tpu.unreachable"),
    wants=(_ATTACH, _USE_LOCAL),
    ask=_ASK_VARIABLES,
)
def address_missing(case: Case) -> Said:
    if isinstance(case.snapshot.tpu, Absent):
        yield Problem(
            title=_("A TPU is wanted; there is no chip here, and no address"),
            evidence=(places_searched(case.snapshot.tpu, 5),),
        )
        return
    tpu = case.need(case.snapshot.tpu)
    has_no_chip = not tpu.chips and isinstance(case.snapshot.pci, Seen)
    if has_no_chip and {address.kind for address in tpu.addresses} == {"local"}:
        variable = tpu.addresses[0].variable
        yield Problem(title=_("{variable} names a local TPU, and there is no chip here", variable=variable))


@rule(
    "tpu.unreachable",
    Stage.TPU,
    title=N_("Nothing answers at the TPU's address"),
    page=N_("The TPU may have been stopped or pre-empted, or a firewall is in the way. Only --connect tries it."),
    goal="tpu",
    explains=_EFFECTS,
    wants=(_CHECK_NETWORK,),
    ask=_ASK_VARIABLES,
)
def unreachable(case: Case) -> Said:
    for address in case.need(case.snapshot.tpu).addresses:
        if address.reachable is False:
            evidence = _(
                "{host} port {port}: {reason}", host=address.host, port=address.port, reason=in_words(address.refusal)
            )
            yield Problem(
                title=_("Nothing answers at {variable}'s address", variable=address.variable), evidence=(evidence,)
            )


@rule(
    "tpu.busy",
    Stage.TPU,
    title=N_("Another process holds the TPU"),
    page=N_(
        "One process owns the chips at a time, from its framework's start until it ends. JAX then wrongly reports "
        "that libtpu is not installed."
    ),
    goal="tpu",
    explains=(*_EFFECTS, "tpu.runtime-missing"),
    outranks=("tpu.runtime-missing",),
    wants=(_END_HOLDER,),
    ask="sudo lsof -w /dev/accel* /dev/vfio/*",
)
def busy(case: Case) -> Said:
    tpu = case.need(case.snapshot.tpu)
    if holder := seen(tpu.holder):
        process = (
            f"{holder.program} (pid {holder.pid})"
            if holder.program
            else _("Another process (pid {pid})", pid=holder.pid)
        )
        if tpu.held_by_caller:
            yield Problem(title=_("{process} holds the TPU: it started this check", process=process), severity="note")
        else:
            yield Problem(title=_("{process} holds the TPU", process=process))
    elif tpu.lock_refused:
        title = _("The TPU's lock file belongs to another user")
        yield Problem(title=title, evidence=(TPU_LOCK_FILE,), wants=(REMOVE_TPU_LOCK,))


@rule(
    "tpu.runtime-missing",
    Stage.TPU,
    title=N_("This is a TPU VM, and the environment has no libtpu"),
    page=N_(
        "Without it frameworks fall back to the CPU. Each framework needs the libtpu of its own release, so the "
        "doctor prints the command and does not run it."
    ),
    goal="tpu",
    explains=_EFFECTS,
    wants=(TpuRuntime(),),
    ask=ASK_PACKAGES,
)
def runtime_missing(case: Case) -> Said:
    tpu = case.need(case.snapshot.tpu)
    if tpu.chips and isinstance(tpu.libtpu, Absent):
        if tpu.generation:
            title = _("This machine has a TPU {generation}, and this Python has no libtpu", generation=tpu.generation)
        else:
            title = _("This machine has a TPU chip, and this Python has no libtpu")
        yield Problem(title=title, wants=(TpuRuntime(),))


@check_for("driver.permissions", goal="tpu")
def chips_refused(case: Case) -> Said:
    if refused := [file for file in case.need(case.snapshot.tpu).device_files if not file.usable]:
        title = _("This user may not open {files}", files=listed([file.path for file in refused]))
        yield Problem(title=title, wants=(join_group(refused[0].group),))
