"""Packages that are known not to work with a library, whatever the metadata says."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, rule
from doctor.judging.stages import Stage
from doctor.rules.clashes import Clash, clashes, is_averted
from doctor.rules.common import ASK_PACKAGES
from fixes.knowledge.advice import MATCH_KERAS, MATCH_REQUIREMENTS
from fixes.wants import Advice, Pin
from probes.wording import N_, _, translated

_MATCH_NUMPY = Advice(
    summary=N_(
        "Install the NumPy that the failing package was built for: below 2 if it was built for NumPy 1, "
        "or a newer one if it asks for a higher API version."
    )
)


def _known_faults(case: Case, finding: str) -> Said:
    by_cure: dict[tuple[str, str], Clash] = {}
    for clash in clashes(case.snapshot):
        if clash.fault.finding == finding and not is_averted(case, clash):
            by_cure.setdefault((clash.build.framework, clash.fault.wants), clash)
    for fault, subject, build in by_cure.values():
        version = case.snapshot.installed[fault.package].version
        yield Problem(
            title=_(
                "{package} {version} does not work with {subject}",
                package=fault.package,
                version=version,
                subject=subject,
            ),
            evidence=(translated(fault.effect),),
            framework=build.framework,
            packages=(fault.package, fault.subject if fault.subject == "keras" else build.distribution),
            wants=(Pin(requirements=(fault.wants,)),),
            breaks=fault.breaks,
        )


@rule(
    "package.numpy",
    Stage.PACKAGES,
    title=N_("This NumPy does not fit the framework"),
    page=N_(
        "NumPy 1.20 broke building an LSTM in old TensorFlow, 1.24 removed aliases such as np.object, and 2.0 "
        "changed its binary interface. The frameworks' metadata often allows all three."
    ),
    explains=IMPORT,
    wants=(_MATCH_NUMPY,),
    ask=ASK_PACKAGES,
)
def numpy(case: Case) -> Said:
    yield from _known_faults(case, "package.numpy")


@rule(
    "package.protobuf",
    Stage.PACKAGES,
    title=N_("This protobuf does not fit the framework"),
    page=N_(
        "protobuf 4 refuses the generated code of TensorFlow before 2.12, and newer TensorFlow needs a recent protobuf."
    ),
    explains=IMPORT,
    wants=(MATCH_REQUIREMENTS,),
    ask=ASK_PACKAGES,
)
def protobuf(case: Case) -> Said:
    yield from _known_faults(case, "package.protobuf")


@rule(
    "package.keras",
    Stage.PACKAGES,
    title=N_("This Keras does not fit TensorFlow, or the code that uses it"),
    page=N_(
        "Up to 2.15, each TensorFlow has the Keras of its own number; from 2.16 it has Keras 3. Code written for "
        "Keras 2 runs on later releases with the tf-keras package and TF_USE_LEGACY_KERAS=1."
    ),
    explains=IMPORT,
    wants=(MATCH_KERAS,),
    ask=ASK_PACKAGES,
)
def keras(case: Case) -> Said:
    yield from _known_faults(case, "package.keras")


@rule(
    "package.h5py",
    Stage.PACKAGES,
    title=N_("This h5py does not fit Keras, so .h5 models cannot be loaded"),
    page=N_(
        "h5py 3 returns str where Keras before 2.4 and TensorFlow before 2.5 expect bytes. Everything else works, "
        "the matmul included, until a model is loaded."
    ),
    explains=IMPORT,
    wants=(Pin(requirements=("h5py<3",)),),
    ask=ASK_PACKAGES,
)
def h5py(case: Case) -> Said:
    yield from _known_faults(case, "package.h5py")
