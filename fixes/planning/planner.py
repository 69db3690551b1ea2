"""Meets every want with one plan."""

import dataclasses
import re
from collections.abc import Sequence

import msgspec

from fixes import wants
from fixes.knowledge import kernels, plaidml_devices
from fixes.knowledge.faults import is_version
from fixes.plan import Install, Link, Prescription, Stack, Step, WriteFile
from fixes.planning import choices as stacks
from fixes.planning import general_stacks as fixed_stacks
from fixes.planning import pins
from fixes.planning.draft import Draft
from fixes.planning.system_steps import advice_step, card_argument, driver_step
from fixes.wants import Want
from probes.goals import goals
from probes.model.builds import Build
from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.stack import DISTRIBUTIONS, LABELS
from probes.versions import major, numbers, older, series, untagged

Wanted = tuple[Want, str | None]  # and the framework that it is for


def prescribe(snapshot: Snapshot, wanted: Sequence[Wanted], *, fresh: str | None = None) -> Prescription:
    """`fresh` names a framework to put in a new environment whatever its state."""
    return _Planner(snapshot, wanted, fresh).run()


def main_card(snapshot: Snapshot) -> Card | None:
    """The one to plan for: the best that CUDA may see."""
    cards = seen(snapshot.cards) or ()
    return max(
        cards, key=lambda card: (card.visible, card.answers is not False, numbers(card.capability)), default=None
    )


class _Planner:
    def __init__(self, snapshot: Snapshot, wanted: Sequence[Wanted], fresh: str | None) -> None:
        self.snapshot, self.fresh = snapshot, fresh
        self.wanted = list(dict.fromkeys(wanted))
        self.system, self.python, self.card = seen(snapshot.system), seen(snapshot.python), main_card(snapshot)
        self.draft = Draft(snapshot)
        self.replaced: set[str | None] = set()  # frameworks whose present install no longer matters

    def run(self) -> Prescription:
        if self.fresh:
            self.fresh_environment(self.fresh)
        # Replacements come first, since they make a framework's other wants moot.
        replacing = (wants.WorkingBuild, wants.SupportedPython, wants.MetalPair)
        for order, (want, framework) in sorted(
            enumerate(self.wanted), key=lambda item: not isinstance(item[1][0], replacing)
        ):
            self.draft.order = order
            if framework not in self.replaced or isinstance(want, wants.Advice | wants.Driver | wants.PlaidmlSettings):
                self.meet(want, framework)
        return self.draft.finished(self.card)

    def meet(self, want: Want, framework: str | None) -> None:
        draft, build = self.draft, self.snapshot.build(framework)
        match want:
            case wants.Pin():
                self.pin(want, build)
            case wants.WorkingBuild():
                self.working_build(framework, want.or_newer_driver)
            case wants.CudaLibraries():
                self.cuda_libraries(want, framework, build)
            case wants.ReachableLibraries():
                self.link(framework, build)
            case wants.Driver():
                draft.driver(driver_step(self.card, self.system))
            case wants.MetalPair():
                self.metal_pair()
            case wants.SupportedPython():
                self.supported_python(framework or next((b.framework for b in self.snapshot.builds), None))
            case wants.FreshEnvironment() if framework and self.snapshot.origin == "machine":
                self.fresh_environment(framework)
            case wants.FreshEnvironment():
                draft.add(Step("Reinstall the framework, best in a new environment.", "manual"))
            case wants.PlaidmlSettings():
                self.plaidml_settings()
            case wants.Advice():
                draft.add(advice_step(want, self.system))
            case wants.NoStack():
                draft.give_up(want.left)

    def target(self) -> stacks.Target | None:
        """None where the data cannot tell: no known card, or not an x86-64 machine."""
        if not (self.card and self.card.capability) or (
            self.system and self.system.architecture not in (None, "x86_64")
        ):
            return None
        cpu = seen(self.snapshot.cpu)
        keeps_driver = not any(isinstance(want, wants.Driver) for want, _ in self.wanted)
        return stacks.Target(
            self.snapshot.os or "linux",
            self.card,
            self.snapshot.driver_version if keeps_driver else None,
            series(self.python.version) if self.python and self.draft.may_install and not self.fresh else None,
            has_conda=bool(self.python and self.python.kind == "conda"),
            has_avx=not cpu or cpu.flags is None or "avx" in cpu.flags,
        )

    def working_build(self, framework: str | None, or_newer_driver: bool = False) -> None:
        target = self.target()
        found = stacks.choices(framework, target) if framework and target else []
        has_last = self.card is not None and not older(
            self.snapshot.driver_version or "0", str(self.card.last_branch or 999)
        )
        if or_newer_driver and not has_last and (not found or found[0].needs_driver):
            self.draft.driver(driver_step(self.card, self.system))
        elif not (framework and target):
            summary = "Install a build of the framework that has code for the card. This names one:"
            gpu = card_argument(self.card)
            self.draft.add(
                Step(
                    summary,
                    "manual",
                    (("accel-doctor", "plan", "--gpu", gpu, *(("--framework", framework) if framework else ())),),
                )
            )
        elif not found:
            wsl = ("Use WSL 2, where the Linux builds run.",) * (
                target.os == "windows" and not older(target.card.capability, "6.0")
            )
            self.draft.give_up(
                (
                    f"No {LABELS[framework]} release is known to run on this card, system and CPU.",
                    *wsl,
                    *wants.WITHOUT_CUDA.left,
                )
            )
        elif self.has_same_ptx(framework, found[0]):
            self.draft.add(Step(_ONLY_PTX.format(LABELS[framework]), "manual"))
        else:
            self.take(found, framework)

    def has_same_ptx(self, framework: str, choice: stacks.Choice) -> bool:
        """Where the best release, too, has only PTX for the card, and no newer PTX, a reinstall gains nothing."""
        build, capability = self.snapshot.build(framework), (self.card and self.card.capability) or ""
        code = (build and seen(build.kernels)) or ()
        has_only_ptx = kernels.fit_of_targets(choice.release.targets, capability) == "ptx"
        return has_only_ptx and not choice.needs_driver and choice.release.targets[-1] in kernels.main_targets(code)

    def take(self, found: list[stacks.Choice], framework: str) -> None:
        choice, latest, build = found[0], stacks.newest(found), self.snapshot.build(framework)
        self.replaced.add(framework)
        # A pasted log that shows no driver does not show that there is none.
        if choice.needs_driver and (self.snapshot.origin == "machine" or self.snapshot.driver_version):
            self.draft.driver(driver_step(self.card, self.system))
        if latest is not choice:
            self.draft.newest = self.draft.newest or latest.stack
        if not choice.in_place:
            self.draft.new_environment(framework, choice.stack, choice.caveat)
            return
        name = "jax" if framework == "jax" else choice.release.distribution
        is_same = build is not None and build.accelerator == "cuda" and build.version == choice.release.version
        # Removed first: torch==2.7.1 is "already satisfied" by 2.7.1+cpu, and TensorFlow's variants share files.
        stale = [
            n
            for n in self.snapshot.installed
            if n in DISTRIBUTIONS[choice.release.framework] or n.startswith(f"{name}-cuda")
        ]
        if all(other.accelerator != "cuda" for other in self.snapshot.builds if other is not build):
            # These write the same files under every CUDA major, so the old ones must not stay behind.
            shared = re.compile(rf"nvidia-(cudnn|nccl|cusparselt|nvshmem)-cu(?!{major(choice.release.cuda)})\d+")
            stale += filter(shared.fullmatch, self.snapshot.installed)
        # Add-ons that are tied to the old release, such as torchvision, move with it.
        others = {name: package for name, package in self.snapshot.installed.items() if name not in stale}
        action = Install(
            pins.merged(choice.stack.requirements, others),
            () if is_same else tuple(stale),
            choice.stack.conda,
            choice.stack.index,
        )
        self.draft.replace(action, choice.stack, choice.caveat)
        if choice.release.needs_toolkit:
            self.link(framework, None)

    def cuda_libraries(self, want: wants.CudaLibraries, framework: str | None, build: Build | None) -> None:
        package = self.snapshot.installed.get(build.distribution) if build else None
        if not (build and package and is_version(build.version) and build.cuda):
            self.draft.add(Step(want.by_hand or _GENERAL_LIBRARIES.get(framework or "", _ANY_LIBRARIES), "manual"))
            return
        version = untagged(build.version)
        target = self.target() or stacks.Target(self.snapshot.os or "linux", Card(""))
        if build.distribution == "tensorflow-gpu" and "cuda" not in goals(self.snapshot):
            self.pin(wants.Pin((f"tensorflow=={version}",), (build.distribution,)), build)
        elif framework != "tensorflow" or numbers(version) >= (2, 15):
            self.draft.install(Install(stacks.own_libraries(build, package, target.card)), _INSTALL_LIBRARIES)
        else:
            requirements, conda = stacks.toolkit_for(version, build.cuda, target)
            if (conda and not target.has_conda) or not self.draft.may_install:
                python = series(self.python.version) if self.python else None
                self.move(build, stacks.stack_of(python, (*self.as_installed(build), *requirements), conda))
            else:
                self.draft.install(Install(requirements, conda=conda), _INSTALL_LIBRARIES)
                self.link(framework, None)

    def link(self, framework: str | None, build: Build | None) -> None:
        libraries = [library for library in build.libraries if not library.loaded and library.others] if build else []
        folders = sorted({library.others[0].path.replace("\\", "/").rpartition("/")[0] for library in libraries})
        variable = "PATH" if self.snapshot.os == "windows" else "LD_LIBRARY_PATH"
        by_hand = f"put {', '.join(folders) or 'their folder'} on {variable}"
        if framework and self.draft.may_apply and (not build or build.link_folder):
            summary = f"Make the CUDA libraries reachable from inside the environment (by hand: {by_hand})."
            self.draft.add(Step(summary, "confirm", (self.draft.fix_command(),)), Link(framework))
        else:
            self.draft.add(Step(f"Make the CUDA libraries reachable: {by_hand}.", "manual"))

    def pin(self, want: wants.Pin, build: Build | None) -> None:
        python = series(self.python.version) if self.python else None
        if (
            build
            and is_version(build.version)
            and not (self.draft.may_install and all(stacks.has_wheel(r, python) for r in want.requirements))
        ):
            self.fresh_environment(build.framework)
        else:
            self.draft.pin(want)

    def as_installed(self, build: Build) -> tuple[str, ...]:
        if build.framework == "plaidml":
            return fixed_stacks.PLAIDML.requirements
        version = untagged(build.version)
        name, subject = ("jax", "jaxlib") if build.framework == "jax" else (build.distribution, build.framework)
        return (f"{name}=={version}", *stacks.fault_pins(subject, version))

    def move(self, build: Build, stack: Stack) -> None:
        """The same release in a new environment, on the newest Python that its pins have wheels for."""
        pythons = filter(None, (stack.python, *map(stacks.last_python, stack.requirements)))
        self.replaced.add(build.framework)
        self.draft.new_environment(
            build.framework, msgspec.structs.replace(stack, python=min(pythons, key=numbers, default=None))
        )

    def fresh_environment(self, framework: str) -> None:
        build, wanted = self.snapshot.build(framework), goals(self.snapshot)
        moves = any(isinstance(want, wants.SupportedPython | wants.MetalPair) for want, _ in self.wanted)
        target = self.target() if "cuda" in wanted and framework != "plaidml" else None
        if target and (found := stacks.choices(framework, dataclasses.replace(target, python=None))):
            self.take(found, framework)
        elif target:
            self.working_build(framework)
        elif build and is_version(build.version) and self.python and not moves and "metal" not in wanted:
            self.move(build, stacks.stack_of(series(self.python.version), self.as_installed(build)))
        else:
            self.general_environment(framework)

    def supported_python(self, framework: str | None) -> None:
        if not framework:
            self.draft.add(Step(_ANY_PYTHON, "manual"))
        elif framework != "plaidml" and "cuda" in goals(self.snapshot) and self.target():
            self.fresh_environment(framework)
        else:
            self.general_environment(framework)

    def general_environment(self, framework: str) -> None:
        self.replaced.add(framework)
        stack = fixed_stacks.general(framework, self.system)
        if stack:
            self.draft.new_environment(framework, stack)
        else:
            self.draft.give_up(("PlaidML has no wheel for Arm. On a Mac, use tensorflow-metal or PyTorch's MPS.",))

    def metal_pair(self) -> None:
        build, python = self.snapshot.build("tensorflow"), series(self.python.version) if self.python else None
        stack = fixed_stacks.metal(self.system.architecture if self.system else None, python)
        plugin = fixed_stacks.metal_plugin_for(build.version) if build and not build.mlcompute else None
        on_intel = self.system is not None and self.system.architecture == "x86_64"
        if python and (stack.python != python or not self.draft.may_install):
            self.general_environment("tensorflow")
        elif plugin and not (on_intel and not older(plugin, "1.0")):
            self.pin(wants.Pin((f"tensorflow-metal=={plugin}",)), build)
        else:
            self.replaced.add("tensorflow")
            stale = tuple(name for name in self.snapshot.installed if name in DISTRIBUTIONS["tensorflow"])
            self.draft.replace(Install(stack.requirements, stale), stack)

    def plaidml_settings(self) -> None:
        plaidml = seen(self.snapshot.plaidml)
        devices = seen(plaidml.devices) if plaidml else None
        if "PLAIDML_DEVICE_IDS" in self.snapshot.variables:
            self.draft.add(Step("Unset PLAIDML_DEVICE_IDS: it overrides the settings file.", "manual"))
        if plaidml and plaidml.settings_path and devices and self.draft.may_apply:
            device = plaidml_devices.best(devices)
            step = Step(
                f"Configure PlaidML to use {device.id} (by hand: plaidml-setup).",
                "confirm",
                (self.draft.fix_command(),),
            )
            self.draft.add(step, WriteFile(plaidml.settings_path, plaidml_devices.settings_text(device)))
        else:
            self.draft.add(Step("Choose PlaidML's device.", "manual", (("plaidml-setup",),)))


_ONLY_PTX = (
    "No {} release has machine code for this card yet. Let the first start finish, which is cached, or use a "
    "framework that has: accel-doctor plan --framework torch."
)
_INSTALL_LIBRARIES = "Install the CUDA and cuDNN that fit the build and the card"
_ANY_PYTHON = (
    "Make a new environment on a Python that this release has wheels for. Their file names tell: cp311 is Python 3.11."
)
_ANY_LIBRARIES = "Install the CUDA and cuDNN releases that the program was built for: its error names them."
_GENERAL_LIBRARIES = {
    "tensorflow": (
        "Install the CUDA and cuDNN that this TensorFlow was built for. From 2.15 on Linux, its and-cuda extra "
        "brings them; for any release, accel-doctor fix on that machine does."
    ),
    "jax": "Reinstall JAX with its cuda12 or cuda13 extra, which brings CUDA, cuDNN and ptxas.",
    "torch": "Reinstall PyTorch, which brings its own CUDA and cuDNN, and take other copies off the library path.",
}
