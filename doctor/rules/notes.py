"""Harmless things that frighten people. None needs a downgrade or a symlink."""

from collections.abc import Iterator

from doctor.judging.rule import Case, Link, Problem, harmless, rule
from doctor.rules.phrases import listed, named
from fixes.knowledge import kernels
from probes.model.facts import seen
from probes.stack import LABELS
from probes.versions import numbers, series


@rule("note.other-python", Link.PYTHON, "note")
def other_python(case: Case) -> Iterator[Problem]:
    """A framework is installed in another Python on PATH.

    Each Python has its own packages. Pass --python to examine that one.
    """
    for other in case.snapshot.other_pythons:
        names = listed([LABELS.get(name, name) for name in other.frameworks])
        yield Problem(f"This Python has no framework, but {other.executable} has {names}: pass it to --python")


@rule("note.xid", Link.DRIVER, "note", goal="cuda")
def xid(case: Case) -> Iterator[Problem]:
    """The driver has logged errors since the last boot.

    Xid 13, 31, 43, 45, 68 and 109 are usually a program's own bug. Others that return point to the hardware.
    """
    if case.snapshot.xids:
        yield Problem("The kernel log holds Xid errors from the driver", case.snapshot.xids[-2:])


@rule("note.smi-cuda-version", Link.LIBRARIES, "note")
def smi_cuda_version(case: Case) -> Iterator[Problem]:
    """nvidia-smi and nvcc show different CUDA versions.

    nvidia-smi shows the newest CUDA that the driver can run; nvcc shows one toolkit on disk. A framework uses
    neither number: it loads the libraries of the release that it was built for.
    """
    ceiling = case.need(case.snapshot.driver).cuda_ceiling
    for toolkit in case.snapshot.toolkits:
        if toolkit.on_path and ceiling and series(toolkit.version) != ceiling:
            yield Problem(
                f"nvidia-smi's CUDA {ceiling} is the driver's limit, "
                f"and nvcc's {toolkit.version} is a toolkit: they need not match"
            )


@rule("note.newer-minor-capability", Link.BUILD, "note", goal="cuda")
def newer_minor(case: Case) -> Iterator[Problem]:
    """The card's capability is a later minor than any that the build names.

    Machine code runs on every later minor of its major, so PyTorch's warning about it can be ignored.
    """
    for build in case.cuda_builds:
        code = seen(build.kernels) or ()
        highest = max((kernels.capability_of(target) for bundle in code for target in bundle.targets), default=None)
        for capability in {card.capability for card in case.cards if card.capability}:
            if highest and highest < numbers(capability) and kernels.fit(code, capability) == "native":
                yield Problem(
                    "{}'s code for {}.{} also runs on this card's {}".format(named(build), *highest, capability)
                )


harmless(
    "note.cpu-features",
    "The line about CPU instructions concerns only the CPU's speed",
    "The wheel leaves out instructions such as AVX2 so that it runs everywhere. It has no bearing on the GPU.",
)
harmless(
    "note.onednn",
    "The oneDNN line only says that faster CPU routines are on",
    "TensorFlow uses Intel's optimised CPU routines, which may round the last digits differently.",
)
harmless(
    "note.tensorrt",
    "TensorRT is optional",
    "Only TF-TRT model conversion uses it. Training and inference on the GPU do not.",
)
harmless(
    "note.duplicate-factory",
    '"Unable to register factory" refuses only a second copy',
    "Some TensorFlow wheels hold two copies of their CUDA plugins. The second is refused, and the first works.",
)
harmless(
    "note.numa",
    "The NUMA lines only say that the card has no NUMA node",
    "A machine with one processor, or WSL, reports no NUMA node for the card. TensorFlow assumes node zero.",
)
harmless(
    "note.smi-not-supported",
    '"Not Supported" in nvidia-smi concerns only monitoring',
    "Low-end GeForce cards report no process list or utilisation. CUDA works all the same.",
)
harmless(
    "note.backend-probe",
    "JAX tried a back end that nobody wants",
    "It tries CUDA, ROCm and TPU in turn, and logs each one that is not there.",
)
harmless(
    "note.cudart-ignore",
    "TensorFlow's lines about CUDA are normal on a machine with no GPU",
    "The same wheel serves CPUs and GPUs. If this machine does have an NVIDIA card, pass --expect cuda.",
)
harmless(
    "note.start-up",
    "This warning is part of an ordinary start",
    "Frameworks print it on healthy machines too.",
)
