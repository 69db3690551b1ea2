"""The planner."""

import itertools

import pytest
from msgspec.structs import replace

from doctor.workflows.diagnosis import diagnose
from fixes import wants
from fixes.knowledge.published import Published
from fixes.knowledge.releases import releases
from fixes.plan import Install
from fixes.planning import pins
from fixes.planning.choices import Constraints, choices
from fixes.planning.cures.published_installs import install_published
from fixes.planning.draft import Draft
from fixes.planning.installers import install_commands
from fixes.planning.planner import prescribe
from fixes.planning.situation import Situation
from probes.catalog.libraries import entry_of
from probes.model.builds import Build, Bundle
from probes.model.facts import Absent, Seen
from probes.model.machine import Package, Packages, Python, System
from probes.model.nvidia import Driver, Module
from probes.nvidia import chips
from tests.cases import BARE, CASES, HEALTHY, PYTHON, having
from tests.lab.machine import GT730

GENERATIONS = {row.card.capability: row.card for row in chips.rows() if row.card.capability}
NEWEST_BRANCH = 610


def installed(card, os_name, release, branch, python):
    """A machine with that release and its libraries in place."""
    framework, code = release.framework, Seen((Bundle(targets=release.targets),))
    return replace(
        HEALTHY,
        system=Seen(System(os=os_name, architecture="x86_64")),
        python=Seen(replace(PYTHON, version=python)),
        cards=Seen((replace(card, answers=True),)),
        driver=Seen(Driver(version=f"{branch}.999")),
        module=Seen(Module(version=f"{branch}.999")),
        builds=(
            Build(
                framework=framework,
                distribution=release.distribution,
                version=release.version,
                accelerator="cuda",
                cuda=release.cuda,
                cudnn=release.cudnn,
                kernels=code,
            ),
        ),
        packages=having(**{release.distribution: release.version}),
    )


@pytest.mark.parametrize(
    ("os_name", "framework"), list(itertools.product(("linux", "windows"), ("tensorflow", "torch", "jax", "xgboost")))
)
def test_a_plan_applied_leaves_no_error_and_never_drops_the_card(os_name, framework):
    rows = [row for row in releases() if (row.os, row.framework) == (os_name, framework)]
    starts = rows or [row for row in releases() if row.framework == framework][:1]
    for card, start, branch in itertools.product(GENERATIONS.values(), starts, (418, 470, 550, NEWEST_BRANCH)):
        before = diagnose(installed(card, os_name, start, branch, start.pythons[-1])).report
        plan = before.plan
        if plan.outcome != "steps":
            assert (plan.outcome == "no-stack") == (before.exit_code == 1)
            continue
        assert int(plan.stack.driver_branch) <= (card.last_branch or NEWEST_BRANCH)
        version = plan.stack.packages.get(framework) or next(iter(plan.stack.packages.values()))
        cudas = [row for row in rows or starts if row.version == version]
        release = next((row for row in cudas if row.extra and row.extra in plan.stack.requirements[0]), cudas[0])
        after = diagnose(installed(card, os_name, release, plan.stack.driver_branch, plan.stack.python)).report
        assert after.exit_code == 0, (card, start, branch, plan)
        assert plan.stack.python in release.pythons


def planned(machine, *words):
    return machine.run("plan", *words, "--format", "json").json["plan"]


@pytest.mark.parametrize(
    ("gpu", "framework", "os_name", "branch", "packages"),
    [
        (
            "10de:1287",
            "tensorflow",
            "linux",
            "470",
            {"tensorflow": "2.10.1", "cudatoolkit": "11.2", "cudnn": "8.1", "numpy": "<2"},
        ),
        ("10DE:1287", "tensorflow", "windows", "470", {"tensorflow": "2.10.1"}),
        ("GeForce 940MX", "tensorflow", "linux", "580", {"tensorflow": "2.16.2", "keras": "!=3.16.0,>=3"}),
        ("1080ti", "tensorflow", "linux", "580", {"nvidia-cudnn-cu12": "9.10.2.21"}),
        ("Tesla K80", "torch", "linux", "470", {"torch": "2.0.1", "numpy": "<2"}),
        ("k80", "xgboost", "linux", "470", {"xgboost": "1.5.2"}),
        ("10de:0f02", "plaidml", "linux", "390", {"plaidml-keras": "0.7.0", "h5py": "<3"}),
    ],
)
def test_a_card_not_yet_bought(machine, gpu, framework, os_name, branch, packages):
    stack = planned(machine, "--gpu", gpu, "--framework", framework, "--os", os_name)["stack"]
    assert stack["driver_branch"] == branch and packages.items() <= stack["packages"].items()


@pytest.mark.parametrize("words", [("10de:0f02",), ("k80", "--framework", "jax"), ("rtx 4090", "--os", "macos")])
def test_where_nothing_can_work_it_says_what_is_left(machine, words):
    plan = planned(machine, "--gpu", *words)
    assert plan["outcome"] == "no-stack" and plan["steps"] and "driver" not in plan["steps"][0]["summary"]


def test_an_ambiguous_name_and_an_unknown_one(machine):
    ambiguous, unknown = machine.run("plan", "--gpu", "GT 730"), machine.run("plan", "--gpu", "rtx 509")
    assert ambiguous.code == 3 and all(device in ambiguous.out for device in ("0f02", "0fc9", "1287"))
    assert unknown.code == 2 and "RTX 5090" in unknown.err


def test_a_card_with_no_framework_gets_a_stack(machine, env):
    plan = planned(machine.nvidia(GT730, driver="470.256.02"), "--python", env.python)
    assert plan["stack"]["packages"]["tensorflow"] == "2.10.1"


def test_an_add_on_moves_and_the_framework_stays():
    items = {
        "tensorflow": Package(version="2.10.1"),
        "tf-keras": Package(version="2.19.0", requires=("tensorflow>=2.19",)),
    }
    (step,) = diagnose(replace(HEALTHY, packages=Seen(Packages(items=items)))).report.plan.steps
    assert step.commands[0][-2:] == ("tensorflow==2.10.1", "tf-keras")


def test_add_ons_move_with_a_replaced_framework():
    newest = next(row for row in releases() if row.version == "2.16.0")
    snapshot = installed(GENERATIONS["6.1"], "linux", newest, 580, "3.12")
    snapshot.installed["torchvision"] = Package(version="0.31.0", requires=("torch==2.16.0",))
    snapshot.installed["nvidia-cudnn-cu13"] = Package(version="9.24.0.43")
    removing, installing = diagnose(snapshot).report.plan.steps[0].commands
    assert (removing[-2:], installing[-2:]) == (("torch", "nvidia-cudnn-cu13"), ("torch==2.7.1", "torchvision"))


def test_a_cap_with_no_wheel_for_this_python_moves_the_package_that_sets_it():
    items = {"numba": Package(version="0.59.0", requires=("numpy<1.27,>=1.22",)), "numpy": Package(version="2.1.0")}
    snapshot = replace(BARE, python=Seen(replace(PYTHON, version="3.13.0")), packages=Seen(Packages(items=items)))
    assert diagnose(snapshot).report.plan.steps[0].commands[0][-1] == "numba>0.59.0"


def test_the_same_ptx_is_not_installed_again():
    release = next(row for row in releases() if row.version == "2.19.1")
    diagnosis = diagnose(installed(GENERATIONS["12.0"], "linux", release, 580, "3.12"))
    assert diagnosis.prescription.actions == () and "machine code" in diagnosis.report.plan.steps[0].summary


def test_a_stack_as_a_file(machine, tmp_path):
    for name in ("requirements.txt", "environment.yml"):
        machine.run("plan", "--gpu", "10de:1287", "--output", tmp_path / name)
    assert "\ntensorflow==2.10.1\n" in (tmp_path / "requirements.txt").read_text()
    assert "  - cudatoolkit=11.2\n" in (tmp_path / "environment.yml").read_text()


def test_a_reinstall_comes_before_a_driver_and_the_newest_is_offered():
    newest = max(
        (row for row in releases() if (row.framework, row.os) == ("xgboost", "linux")), key=lambda row: row.version
    )
    plan = diagnose(installed(GENERATIONS["8.9"], "linux", newest, 550, "3.12")).report.plan
    assert [step.safety for step in plan.steps] == ["confirm"]
    assert (plan.stack.driver_branch, plan.newest.driver_branch, plan.newest.packages["xgboost"]) == (
        "550",
        "580",
        newest.version,
    )


def test_cudnn_is_capped_for_pascal_only_where_the_extra_lets_it_float():
    found = choices("tensorflow", Constraints(os="linux", card=GENERATIONS["6.1"]))
    capped = {choice.release.version for choice in found if "nvidia-cudnn-cu12" in choice.stack.packages}
    assert "2.22.0" in capped and "2.19.1" not in capped


@pytest.mark.parametrize(("declared", "capped"), [(">=9.3.0.75", True), ("==9.3.0.75", False)])
def test_an_installed_build_gets_its_own_extra(declared, capped):
    build = Build(
        framework="tensorflow", distribution="tensorflow", version="2.20.0", accelerator="cuda", cuda="12.5", cudnn="9"
    )
    package = Package(version="2.20.0", optional=(f"nvidia-cudnn-cu12{declared}",))
    wanted = ("tensorflow[and-cuda]==2.20.0", *["nvidia-cudnn-cu12==9.10.2.21"] * capped)
    packages = Seen(Packages(items={"tensorflow": package}))
    snapshot = replace(HEALTHY, cards=Seen((GENERATIONS["6.1"],)), builds=(build,), packages=packages)
    assert prescribe(snapshot, [wants.Wanted(wants.CudaLibraries(), "tensorflow")]).actions == (
        Install(requirements=wanted, download_mb=4180),
    )


def test_a_pin_with_no_wheel_for_this_python_moves_to_one_that_has():
    plan = diagnose(CASES["package.h5py"]).report.plan
    assert (plan.stack.python, [step.safety for step in plan.steps]) == ("3.8", ["safe"])


@pytest.mark.parametrize(
    ("changes", "safety", "start"),
    [
        ({}, "confirm", (PYTHON.executable, "-m", "pip", "install")),
        ({"has_pip": False, "tools": ("uv",)}, "confirm", ("uv", "pip", "install")),
        ({"has_pip": False, "bundled_pip": "/pip.whl"}, "confirm", (PYTHON.executable, "/pip.whl/pip", "install")),
        ({"kind": "conda", "tools": ("mamba",)}, "confirm", ("mamba", "install")),
        ({"kind": "system"}, "manual", (PYTHON.executable, "-m", "pip")),
        ({"kind": "system", "externally_managed": True}, "safe", ("accel-doctor", "fix")),
    ],
)
def test_the_installer_that_owns_the_environment(changes, safety, start):
    snapshot = replace(
        CASES["package.numpy"], python=Seen(replace(PYTHON, **changes)), packages=having(tensorflow="2.10.1")
    )
    snapshot.installed["numpy"] = Package(version="2.0.0", installer="conda")
    diagnosis = diagnose(snapshot)
    (step,) = diagnosis.report.plan.steps
    assert (step.safety, step.commands[0][: len(start)]) == (safety, start)
    assert bool(diagnosis.prescription.actions) == (safety == "confirm")


@pytest.mark.parametrize("system", ["ubuntu", "debian", "fedora", "rhel", "arch", "windows", "wsl"])
@pytest.mark.parametrize("capability", ["3.5", "6.1", "8.9"])
def test_driver_steps_for_every_system_are_only_printed(system, capability):
    machine = System(
        os="windows" if system == "windows" else "linux", release="6.8", family=system, wsl=system == "wsl"
    )
    snapshot = replace(
        HEALTHY, system=Seen(machine), builds=(), cards=Seen((GENERATIONS[capability],)), driver=Absent()
    )
    diagnosis = diagnose(replace(snapshot, module=Absent()), extra=[wants.Wanted(wants.Driver())])
    (step,) = diagnosis.report.plan.steps
    assert (step.safety, diagnosis.prescription.actions) == ("manual", ())
    assert (step.commands or system in ("windows", "wsl")) and "{kernel}" not in str(step.commands)


def test_conda_is_given_its_own_name_for_a_package():
    python, installed = (
        Python(version="3.10.4", prefix="/env", kind="conda"),
        {"ml-dtypes": Package(version="0.5", installer="conda", conda_name="ml_dtypes")},
    )
    assert (
        install_commands(Install(requirements=("ml-dtypes<0.4",)), python, installed).change[0][-1] == "ml_dtypes<0.4"
    )


def test_pins_are_joined_with_the_frameworks_own_caps():
    tensorflow = {"tensorflow": Package(version="2.3.0", requires=("numpy<1.19.0,>=1.16.0", "h5py>=3"))}
    assert pins.merged(["numpy<1.24", "numpy<1.20", "numpy>=2", "h5py<3"], tensorflow) == (
        "numpy<1.19.0,>=1.16.0",
        "h5py<3",
    )


@pytest.mark.parametrize(("held", "said"), [("6.33.6", "protobuf<6,>=3"), ("4.21.1", "protobuf!=4.21.1,<6,>=3")])
def test_prose_leaves_out_excluded_releases_and_the_command_keeps_them(held, said):
    requirement = "protobuf!=4.21.0,!=4.21.1,!=4.22.*,<6,>=3"
    packages = {"tensorboard": Package(version="2.18.0", requires=(requirement,)), "protobuf": Package(version=held)}
    report = diagnose(replace(BARE, packages=Seen(Packages(items=packages)))).report
    assert report.root_cause.title == f"tensorboard 2.18.0 requires {said}, and {held} is installed"
    assert [(step.summary, step.commands[0][-1]) for step in report.plan.steps] == [(f"Install {said}.", requirement)]


def test_an_extra_that_names_its_cuda_is_filled_in():
    draft = Draft(Situation(snapshot=replace(BARE, untrusted=True), wanted=(), starts_afresh=False))
    row = Published(library="jax", series="0.6", last="0.6.2", pythons="3.10-3.13", cuda="12.8", systems=("linux",))
    install_published(draft, entry_of("jax"), row)
    [step] = draft.finished().plan.steps
    assert "jax[cuda12]==0.6.2" in step.commands[0]
