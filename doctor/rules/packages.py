"""Packages that do not fit the framework."""

from collections.abc import Iterator, Mapping

from doctor.judging.rule import IMPORT, Case, Link, Problem, rule
from doctor.results.report import Severity
from fixes.knowledge.faults import compatible, faults_of, is_version, satisfies, within
from fixes.planning.choices import fault_pins, has_wheel
from fixes.planning.pins import in_short
from fixes.wants import Advice, Pin
from probes.environment.packages import requirement_name
from probes.model.facts import seen
from probes.model.machine import Package
from probes.stack import DISTRIBUTIONS, LABELS
from probes.versions import numbers, series, untagged

_LIST = "python -m pip list"
_MATCH = Advice(
    "Install the release of that package which the framework names in its requirements.",
    (("python", "-m", "pip", "check"),),
)
_MATCH_NUMPY = Advice(
    "Install the NumPy that the failing package was built for: below 2 if it was built for NumPy 1, or a newer one if "
    "it asks for a higher API version."
)
_MATCH_KERAS = Advice(
    "Up to TensorFlow 2.15, install the keras of TensorFlow's own number. From 2.16, code written for Keras 2 needs "
    "the tf-keras of that number, and TF_USE_LEGACY_KERAS=1."
)


def _subjects(case: Case) -> Iterator[tuple[str, str, str]]:
    """Each subject of the fault table that is installed: its name there, its version, and its framework."""
    for build in case.snapshot.builds:
        yield {"jax": "jaxlib"}.get(build.framework, build.framework), build.version, build.framework
    keras = case.snapshot.installed.get("keras")
    if keras and (owner := case.snapshot.build("plaidml") or case.snapshot.build("tensorflow")):
        yield "keras", keras.version, owner.framework


def _known_faults(case: Case, finding: str) -> Iterator[Problem]:
    installed, variables, said = case.snapshot.installed, case.snapshot.variables, set()
    for subject, version, framework in _subjects(case):
        build = case.snapshot.build(framework)
        own = installed.get(build.distribution) if build else None
        for fault in faults_of(subject, version):
            package = installed.get(fault.package)
            if (
                fault.finding != finding
                or not package
                or not within(package.version, fault.broken)
                or (framework, fault.wants) in said
            ):
                continue
            # conda regenerates the protocol buffers, and two variables are the documented ways round.
            if (
                fault.package == "protobuf"
                and (
                    (own and own.installer == "conda")
                    or variables.get("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION") == "python"
                )
            ) or (fault.package == "keras" and _wants_legacy_keras(case) and "tf-keras" in installed):
                continue
            said.add((framework, fault.wants))
            label = "Keras" if subject == "keras" else LABELS[framework]
            # --deep does not exchange arrays with NumPy in these, so passing it would prove nothing.
            breaks = None if fault.breaks == "models" and framework in ("torch", "jax") else fault.breaks
            title = f"{fault.package} {package.version} does not work with {label} {version}"
            yield Problem(
                title, (f"with it, {fault.effect}",), framework=framework, wants=(Pin((fault.wants,)),), breaks=breaks
            )


@rule("package.numpy", Link.PACKAGES, explains=IMPORT, wants=(_MATCH_NUMPY,), ask=_LIST)
def numpy(case: Case) -> Iterator[Problem]:
    """This NumPy does not fit the framework.

    NumPy 1.20 broke building an LSTM in old TensorFlow, 1.24 removed aliases such as np.object, and 2.0 changed its
    binary interface. The frameworks' metadata often allows all three.
    """
    yield from _known_faults(case, "package.numpy")


@rule("package.protobuf", Link.PACKAGES, explains=IMPORT, wants=(_MATCH,), ask=_LIST)
def protobuf(case: Case) -> Iterator[Problem]:
    """This protobuf does not fit the framework.

    protobuf 4 refuses the generated code of TensorFlow before 2.12, and newer TensorFlow needs a recent protobuf.
    """
    yield from _known_faults(case, "package.protobuf")


@rule("package.keras", Link.PACKAGES, explains=IMPORT, wants=(_MATCH_KERAS,), ask=_LIST)
def keras(case: Case) -> Iterator[Problem]:
    """This Keras does not fit TensorFlow, or the code that uses it.

    Up to 2.15, each TensorFlow has the Keras of its own number; from 2.16 it has Keras 3. Code written for Keras 2
    runs on later releases with the tf-keras package and TF_USE_LEGACY_KERAS=1.
    """
    yield from _known_faults(case, "package.keras")
    build, packages = case.snapshot.build("tensorflow"), seen(case.snapshot.packages)
    lacks_legacy = packages and packages.complete and "tf-keras" not in packages.items
    if build and lacks_legacy and _wants_legacy_keras(case) and numbers(build.version) >= (2, 16):
        pin = Pin((f"tf-keras=={series(build.version)}.*",))
        title = "TF_USE_LEGACY_KERAS is set, and tf-keras is not installed"
        yield Problem(title, framework="tensorflow", wants=(pin,), breaks="models")


def _wants_legacy_keras(case: Case) -> bool:
    return case.snapshot.variables.get("TF_USE_LEGACY_KERAS") in ("1", "true", "True")


@rule("package.h5py", Link.PACKAGES, explains=IMPORT, wants=(Pin(("h5py<3",)),), ask=_LIST)
def h5py(case: Case) -> Iterator[Problem]:
    """This h5py does not fit Keras, so .h5 models cannot be loaded.

    h5py 3 returns str where Keras before 2.4 and TensorFlow before 2.5 expect bytes. Everything else works, the
    matmul included, until a model is loaded.
    """
    yield from _known_faults(case, "package.h5py")


@rule("package.conflict", Link.PACKAGES, "warning", explains=IMPORT, wants=(_MATCH,), ask="python -m pip check")
def conflict(case: Case) -> Iterator[Problem]:
    """A requirement of the ML stack is unmet, or two distributions own the same files.

    An unmet requirement is what `pip check` reports. It is an error once a failure names the package, and a note once
    --deep has passed. Of two distributions that share files, the last installed wins, and removing either breaks both.
    """
    packages = case.need(case.snapshot.packages)
    for overlap in packages.overlaps:
        yield _overlap(case, overlap.names, overlap.path)
    known = {
        fault.package
        for subject, version, _ in _subjects(case)
        for fault in faults_of(subject, version)
        if fault.package in packages.items and within(packages.items[fault.package].version, fault.broken)
    }
    needs = {build.framework: _closure(packages.items, build.framework) for build in case.snapshot.builds}
    for owner, package in packages.items.items():
        framework = next((framework for framework, names in needs.items() if owner in names), None)
        for requirement in package.requires:
            name = requirement_name(requirement)
            found = packages.items.get(name)
            is_unmet = (
                satisfies(found.version, requirement) is False
                if found
                else packages.complete and package.installer != "conda"
            )
            if is_unmet and name not in known:
                title = f"{owner} {package.version} requires {in_short(requirement, packages.items)}, and " + (
                    f"{found.version} is installed" if found else "it is not installed"
                )
                yield _unmet(case, title, owner, requirement, framework)


def _works(case: Case, framework: str | None) -> bool:
    statuses = {run.status for run in case.snapshot.runs if run.framework == framework}
    return case.snapshot.depth == "deep" and statuses == {"passed"}


def _closure(installed: Mapping[str, Package], framework: str) -> set[str]:
    waiting = [name for key, names in DISTRIBUTIONS.items() if key == framework for name in names]
    names: set[str] = set()
    while waiting:
        if (name := waiting.pop()) in installed and name not in names:
            names.add(name)
            waiting += map(requirement_name, installed[name].requires)
    return names


def _unmet(case: Case, title: str, owner: str, requirement: str, framework: str | None) -> Problem:
    name, installed = requirement_name(requirement), case.snapshot.installed
    runs = [run for run in case.snapshot.runs if run.framework == framework]
    words = {name, name.replace("-", "_"), name.removesuffix("-py")}
    is_named = any(word in (run.detail or "") for run in runs if run.status == "failed" for word in words)
    # What the frameworks need comes first: a package that contradicts them is the one to move.
    firm = [
        other
        for build in case.snapshot.builds
        if build.distribution != owner and build.distribution in installed
        for other in (*installed[build.distribution].requires, *fault_pins(build.framework, build.version))
        if requirement_name(other) == name
    ]
    own = [
        build
        for build in case.snapshot.builds
        if build.distribution == name and owner not in DISTRIBUTIONS[build.framework]
    ]
    firm += [f"{name}=={untagged(build.version)}" for build in own if is_version(build.version)]
    python, is_framework = seen(case.snapshot.python), any(owner in names for names in DISTRIBUTIONS.values())
    pins: tuple[str, ...] = (requirement,) if compatible([requirement, *firm]) else (*firm, owner)
    if (
        python
        and not is_framework
        and not has_wheel(requirement, python.version)
        and is_version(installed[owner].version)
    ):
        pins = (f"{owner}>{untagged(installed[owner].version)}",)
    severity: Severity = "error" if is_named else "note" if _works(case, framework) else "warning"
    return Problem(title, (), severity, framework, (Pin(pins),), explains=is_named)


def _overlap(case: Case, names: tuple[str, ...], path: str) -> Problem:
    versions = {name: case.snapshot.installed[name].version for name in names if name in case.snapshot.installed}
    title = f"{' and '.join(f'{name} {version}' for name, version in versions.items())} overwrite each other's files"
    framework = next((framework for framework, members in DISTRIBUTIONS.items() if names[0] in members), None)
    if not framework:
        advice = Advice("Keep frameworks built for different CUDA releases in separate environments.")
        return Problem(title, (path,), "warning" if "cuda" in case.goals else "note", wants=(advice,), explains=False)
    keep = max(
        versions,
        key=lambda name: (numbers(versions[name]), (name.endswith("-cpu")) != ("cuda" in case.goals)),
        default=names[0],
    )
    differ = len({numbers(version) for version in versions.values()}) > 1
    pin = f"{keep}=={versions[keep]}" if is_version(versions.get(keep, "")) else keep
    return Problem(
        title,
        (path,),
        "note" if _works(case, framework) else "error" if differ else "warning",
        framework,
        (Pin((pin,), names),),
    )
