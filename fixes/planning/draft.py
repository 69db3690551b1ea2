"""A plan under construction: steps in the order of their findings, worded for people."""

import re

import msgspec

from fixes.knowledge.faults import is_version
from fixes.plan import Action, Install, Plan, Prescription, Stack, Step
from fixes.planning import choices as stacks
from fixes.planning import installers, pins
from fixes.wants import Command, Pin
from probes.goals import goals
from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.stack import LABELS
from probes.versions import major, series

_NAMES = {**LABELS, "tensorflow-gpu": "TensorFlow", "cudatoolkit": "CUDA", "cudnn": "cuDNN", "plaidml-keras": "PlaidML"}


def in_words(stack: Stack) -> str:
    """Such as "Python 3.10, TensorFlow 2.10.1, CUDA 11.2, cuDNN 8.1"."""
    named = [
        f"{_NAMES.get(name, name)} {version}".strip()
        for name, version in stack.packages.items()
        if _is_headline(name, version)
    ]
    return ", ".join([f"Python {stack.python}"] * bool(stack.python) + named)


def _is_headline(name: str, version: str) -> bool:
    return not name.startswith("nvidia-") and not version.startswith(("<", ">"))


class Draft:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.python = snapshot, seen(snapshot.python)
        self.order = 0  # of the finding that is being met
        self._pins: list[Pin] = []
        self.newest: Stack | None = None
        self._steps: list[tuple[int, Step, Action | None]] = []
        self._pins_at: int | None = None
        self._stack: Stack | None = None
        self._environment: Stack | None = None
        self._changes_driver = self._hopeless = False

    @property
    def may_install(self) -> bool:
        """pip itself refuses an externally managed Python."""
        return not (self.python and self.python.externally_managed)

    @property
    def may_apply(self) -> bool:
        return self.snapshot.origin == "machine" and self.python is not None and self.python.kind in ("venv", "conda")

    def fix_command(self, *options: str) -> Command:
        python, expect = self.python, self.snapshot.expect
        patient = (
            ("--python", python.prefix if python.kind != "system" and python.prefix else python.executable)
            if python and python.chosen_by == "--python"
            else ()
        )
        return ("accel-doctor", "fix", *patient, *(("--expect", expect) if expect else ()), *options)

    def add(self, step: Step, action: Action | None = None) -> None:
        if all((step, action) != (other, its) for _, other, its in self._steps):
            self._steps.append((self.order, step, action))

    def driver(self, step: Step) -> None:
        if not (self._changes_driver or self._hopeless):
            self._changes_driver = True
            self.add(step)

    def give_up(self, left: tuple[str, ...]) -> None:
        self._hopeless = True
        for summary in left:
            self.add(Step(summary, "manual"))

    def pin(self, pin: Pin) -> None:
        """All pins become one install, in the place of the first."""
        self._pins.append(pin)
        self._pins_at = self.order if self._pins_at is None else self._pins_at

    def install(self, action: Install, summary: str) -> None:
        commands = installers.install_commands(action, self.python, self.snapshot.installed).change
        step = Step(f"{summary}.", "confirm" if self.may_apply else "manual", commands)
        self.add(step, action if self.may_apply else None)

    def replace(self, action: Install, stack: Stack, caveat: str | None = None) -> None:
        self._stack = self._stack or stack
        words = in_words(msgspec.structs.replace(stack, python=None))
        self.install(action, f"Install {words}" + (f" ({caveat})" if caveat else ""))

    def new_environment(self, framework: str, stack: Stack, caveat: str | None = None) -> None:
        self._stack, self._environment = self._stack or stack, self._environment or stack
        version = re.sub(r"\D", "", series(next(iter(stack.packages.values()))))
        folder = f"./{framework}{version}-env"
        summary = f"{in_words(stack)}, in a new environment" + (f" ({caveat})" if caveat else "")
        if self.python and self.snapshot.origin == "machine":
            which = (
                ("--framework", framework) if [build.framework for build in self.snapshot.builds] != [framework] else ()
            )
            self.add(Step(f"{summary}.", "safe", (self.fix_command(*which, "--new-env", folder),)))
            return
        commands = installers.create_commands(stack, folder, self.snapshot.os, "conda" if stack.conda else "uv")
        if stack.conda:  # installed like this, TensorFlow does not find conda's libraries
            commands += (("accel-doctor", "fix", "--python", folder),)
            summary += ". The last command makes its CUDA libraries reachable"
        self.add(Step(f"{summary}.", "safe", commands))

    def finished(self, card: Card | None) -> Prescription:
        pinned = pins.merged((r for pin in self._pins for r in pin.requirements), self.snapshot.installed)
        if self._pins_at is not None:
            self.order = self._pins_at
            remove = tuple(dict.fromkeys(name for pin in self._pins for name in pin.remove))
            named = ", ".join(pins.in_short(pin, self.snapshot.installed) for pin in pinned)
            parts = [f"remove {', '.join(remove)}"] * bool(remove) + [f"install {named}"] * bool(pinned)
            summary = ", then ".join(parts)
            self.install(Install(pinned, remove), summary[0].upper() + summary[1:])
        ordered = sorted(self._steps, key=lambda item: item[0])
        plan = Plan(
            "no-stack" if self._hopeless else "steps" if ordered else "nothing-to-do",
            None if self._hopeless and not self._stack else self._final_stack(card, pinned),
            tuple(step for _, step, _ in ordered),
            self.newest,
        )
        return Prescription(plan, tuple(action for _, _, action in ordered if action), self._environment)

    def _final_stack(self, card: Card | None, pinned: tuple[str, ...]) -> Stack | None:
        """The chosen stack, or else what is installed with the plan's changes."""
        snapshot, driver = self.snapshot, self.snapshot.driver_version
        branch = None
        if card and card.capability and (self._changes_driver or "cuda" in goals(snapshot)):
            branch = str(major(driver) if driver and not self._changes_driver else stacks.branch_for(card))
        if self._stack:
            return msgspec.structs.replace(self._stack, driver_branch=branch or self._stack.driver_branch)
        installs = [action for _, _, action in self._steps if isinstance(action, Install)]
        removed = {name for pin in self._pins for name in pin.remove}
        kept = [
            f"{b.distribution}=={b.version}"
            for b in snapshot.builds
            if b.distribution not in removed and is_version(b.version)
        ]
        requirements = pins.merged([*pinned, *(r for action in installs for r in action.requirements), *kept], {})
        if not (requirements or branch or self.python):
            return None
        conda = tuple(spec for action in installs for spec in action.conda)
        return stacks.stack_of(series(self.python.version) if self.python else None, requirements, conda, branch)
