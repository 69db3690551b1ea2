"""Harmless things that frighten people. None needs a downgrade or a symlink."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, harmless, rule
from doctor.judging.stages import Stage
from doctor.rules.common import named
from fixes.knowledge import kernels
from probes.catalog.libraries import label_of
from probes.model.facts import seen
from probes.versions import numbers, series
from probes.wording import N_, _
from probes.wording.lists import listed


@rule(
    "note.other-python",
    Stage.PYTHON,
    title=N_("A framework is installed in another Python on PATH"),
    page=N_("Each Python has its own packages. Pass --python to examine that one."),
    severity="note",
)
def other_python(case: Case) -> Said:
    for other in case.snapshot.other_pythons:
        title = _(
            "This Python has no framework, but {python} has {libraries}: pass it to --python",
            python=other.executable,
            libraries=listed([label_of(name) for name in other.frameworks]),
        )
        yield Problem(title=title)


@rule(
    "note.smi-cuda-version",
    Stage.LIBRARIES,
    title=N_("nvidia-smi and nvcc show different CUDA versions"),
    page=N_(
        "nvidia-smi shows the newest CUDA that the driver can run; nvcc shows one toolkit on disk. A framework uses "
        "neither number: it loads the libraries of the release that it was built for."
    ),
    severity="note",
)
def smi_cuda_version(case: Case) -> Said:
    ceiling = case.need(case.snapshot.driver).cuda_ceiling
    for toolkit in case.snapshot.toolkits:
        if toolkit.on_path and ceiling and series(toolkit.version) != ceiling:
            title = _(
                "nvidia-smi's CUDA {limit} is the driver's limit, and nvcc's {toolkit} is a toolkit: "
                "they need not match",
                limit=ceiling,
                toolkit=toolkit.version,
            )
            yield Problem(title=title)


@rule(
    "note.newer-minor-capability",
    Stage.BUILD,
    title=N_("The card's capability is a later minor than any that the build names"),
    page=N_("Machine code runs on every later minor of its major, so PyTorch's warning about it can be ignored."),
    severity="note",
    goal="cuda",
)
def newer_minor(case: Case) -> Said:
    capabilities = sorted({card.capability for card in case.cards if card.capability})
    for build in case.cuda_builds:
        code = seen(build.kernels) or ()
        built_for = [kernels.capability_of(target) for bundle in code for target in bundle.targets]
        highest = max(built_for, key=numbers, default=None)
        for capability in capabilities:
            if numbers(highest) < numbers(capability) and kernels.fit(code, capability) == "native":
                title = _(
                    "{build}'s code for {highest} also runs on this card's {capability}",
                    build=named(build),
                    highest=highest,
                    capability=capability,
                )
                yield Problem(title=title)


harmless(
    "note.cpu-features",
    title=N_("The line about CPU instructions concerns only the CPU's speed"),
    page=N_("The wheel leaves out instructions such as AVX2 so that it runs everywhere. It has no bearing on the GPU."),
)
harmless(
    "note.onednn",
    title=N_("The oneDNN line only says that faster CPU routines are on"),
    page=N_("TensorFlow uses Intel's optimised CPU routines, which may round the last digits differently."),
)
harmless(
    "note.tensorrt",
    title=N_("TensorRT is optional"),
    page=N_("Only TF-TRT model conversion uses it. Training and inference on the GPU do not."),
)
harmless(
    "note.duplicate-factory",
    title=N_('"Unable to register factory" refuses only a second copy'),
    page=N_(
        "Some TensorFlow wheels hold two copies of their CUDA plugins. The second is refused, and the first works."
    ),
)
harmless(
    "note.numa",
    title=N_("The NUMA lines only say that the card has no NUMA node"),
    page=N_("A machine with one processor, or WSL, reports no NUMA node for the card. TensorFlow assumes node zero."),
)
harmless(
    "note.smi-not-supported",
    title=N_('"Not Supported" in nvidia-smi concerns only monitoring'),
    page=N_("Low-end GeForce cards report no process list or utilisation. CUDA works all the same."),
)
harmless(
    "note.backend-probe",
    title=N_("JAX tried a back end that nobody wants"),
    page=N_("It tries CUDA, ROCm and TPU in turn, and logs each one that is not there."),
)
harmless(
    "note.cudart-ignore",
    title=N_("TensorFlow's lines about CUDA are normal on a machine with no GPU"),
    page=N_("The same wheel serves CPUs and GPUs. If this machine does have an NVIDIA card, pass --expect cuda."),
    implies="gpu-absent",
)
harmless(
    "note.start-up",
    title=N_("This warning is part of an ordinary start"),
    page=N_("Frameworks print it on healthy machines too."),
)
