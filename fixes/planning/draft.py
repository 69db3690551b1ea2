"""A plan under construction: steps in the order of their findings, worded for people."""

import re
from collections.abc import Iterable

import msgspec

from fixes.plan import Action, Install, Outcome, Plan, Prescription, Stack, Step
from fixes.planning import installers, pins
from fixes.planning.addresses import without_foreign_urls
from fixes.planning.choices import branch_for, stack_of
from fixes.planning.projects import lasting_step
from fixes.planning.situation import Situation
from fixes.planning.system_steps import advice_step, driver_step
from fixes.stack_words import download_in_words, stack_in_words
from fixes.wants import Advice, Command, Pin, Search
from probes.requirements import in_short, is_version, requirement_name
from probes.versions import major, series
from probes.wording import _
from probes.wording.lists import listed, passage


class _Line(msgspec.Struct, frozen=True, kw_only=True):
    order: int
    step: Step
    action: Action | None
    is_instead: bool = False


def _replacing(editable: list[str], from_urls: list[str]) -> str:
    if editable:
        return _(
            "This replaces your editable install of {packages}, so fix leaves it to you.", packages=listed(editable)
        )
    if from_urls:
        return _("This replaces your copy of {packages}, which came from a file or a URL.", packages=listed(from_urls))
    return ""


class Draft:
    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.snapshot = situation.snapshot
        self.order = 0  # of the want that is being met
        self.replaced: set[str] = set()  # libraries whose present install no longer matters
        self.newest: Stack | None = None
        self.gets_cuda_wheels: str | None = None  # the library for which this plan puts NVIDIA's wheels in the patient
        self._installs: list[Install] = []
        self._environment_mb: int | None = None
        self._lines: list[_Line] = []
        self._reserve: list[Search] = []
        self._pins: list[Pin] = []
        self._pins_order = 0
        self._stack: Stack | None = None
        self._environment: Stack | None = None
        self._changes_driver = False
        self._is_hopeless = False

    def add(self, step: Step, action: Action | None = None, *, is_instead: bool = False) -> None:
        if not any(line.step == step and line.action == action for line in self._lines):
            self._lines.append(_Line(order=self.order, step=step, action=action, is_instead=is_instead))

    def advise(self, summary: str, *commands: Command) -> None:
        self.add(Step(summary, "manual", commands))

    def offer_instead(self, summary: str) -> None:
        """It comes after the want's other steps, also after its pins, which become a step last."""
        self.add(Step(summary, "manual", ()), is_instead=True)

    def follow(self, advice: Advice) -> None:
        self.add(advice_step(advice, self.situation.system, has_doctor=not self.snapshot.untrusted))

    def settle_on(self, stack: Stack) -> None:
        """The first stack that is offered is the plan's."""
        self._stack = self._stack or stack

    def leave_to_fix(self, summary: str, action: Action) -> None:
        """A step that no single command does."""
        self.add(Step(summary, "confirm", (self.situation.fix_command(),)), action)

    def keep_in_reserve(self, search: Search) -> None:
        """For when the steps do not cure it after all."""
        self._reserve.append(search)

    def change_driver(self) -> None:
        is_imagined = self.snapshot.imagined_card
        has_the_newest = is_imagined and not self.snapshot.driver_version
        if not (self._changes_driver or self._is_hopeless or has_the_newest):
            self._changes_driver = True
            self.add(driver_step(self.situation.card, None if is_imagined else self.situation.system))

    def give_up(self, left: Iterable[str | Advice]) -> None:
        self._is_hopeless = True
        for way in left:
            if isinstance(way, Advice):
                self.follow(way)
            else:
                self.advise(way)

    def pin(self, pin: Pin) -> None:
        """All pins become one install, in the place of the first."""
        if not self._pins:
            self._pins_order = self.order
        self._pins.append(pin)

    def install(self, action: Install, summary: str) -> None:
        installed = self.snapshot.installed
        commands = installers.install_commands(action, self.situation.python, installed).change
        replaced = {name: package for name, package in installed.items() if action.replaces(name, package.version)}
        editable = [name for name, package in replaced.items() if package.origin == "editable"]
        from_urls = [name for name, package in replaced.items() if package.origin == "url"]
        summary = passage(summary, download_in_words(action.download_mb), _replacing(editable, from_urls))
        self._installs.append(action)
        if self.situation.may_apply and not editable:
            self.add(Step(summary, "confirm", commands), action)
        else:
            self.advise(summary, *commands)

    def replace(self, framework: str, action: Install, stack: Stack, caveat: str | None = None) -> None:
        """Another release of a library, in the patient."""
        self.replaced.add(framework)
        self.settle_on(stack)
        packages = stack_in_words(msgspec.structs.replace(stack, python=None))
        self.install(action, passage(_("Install {packages}.", packages=packages), caveat))

    def new_environment(
        self, framework: str, stack: Stack, caveat: str | None = None, download_mb: int | None = None
    ) -> None:
        self.replaced.add(framework)
        self.settle_on(stack)
        if not self._environment:
            self._environment, self._environment_mb = stack, download_mb
        first_version = next(iter(stack.packages.values()))
        folder = "./{}{}-env".format(framework, re.sub(r"\D", "", series(first_version)))
        summary = _("{stack}, in a new environment.", stack=stack_in_words(stack))
        summary = passage(summary, caveat, download_in_words(download_mb))
        is_elsewhere = self.situation.is_elsewhere
        if self.situation.python and not is_elsewhere:
            options = ["--new-env", folder]
            if [build.framework for build in self.snapshot.builds] != [framework]:
                options = ["--framework", framework, *options]
            self.add(Step(summary, "safe", (self.situation.fix_command(*options),)))
            return
        commands = installers.create_commands(stack, folder, self.snapshot.os, "conda" if stack.conda else "uv")
        if stack.conda and is_elsewhere and self.snapshot.os != "windows":
            summary = passage(summary, _("On Linux, put the environment's lib folder on LD_LIBRARY_PATH."))
        elif stack.conda and not is_elsewhere:  # installed like this, a library does not find conda's CUDA
            commands += (("accel-doctor", "fix", "--python", folder),)
            summary = passage(summary, _("The last command makes its CUDA libraries reachable."))
        self.add(Step(summary, "safe", commands))

    def finished(self) -> Prescription:
        asked = [requirement for pin in self._pins for requirement in pin.requirements]
        remove = tuple(dict.fromkeys(name for pin in self._pins for name in pin.remove))
        pinned = Install(
            requirements=pins.merged(asked, self.snapshot.installed),
            remove=remove,
            conda=tuple(dict.fromkeys(spec for pin in self._pins for spec in pin.conda)),
            index=next((pin.index for pin in self._pins if pin.index), None),
        )
        if self._pins:
            self.order = self._pins_order
            self.install(pinned, self._pins_summary(pinned))
        lines = sorted(self._lines, key=lambda line: (line.order, line.is_instead))
        afterwards = self._lasting_step()
        actions = [line.action for line in lines if line.action]
        steps = tuple(without_foreign_urls(step) for step in (*(line.step for line in lines), afterwards) if step)
        return Prescription(
            plan=Plan(self._outcome(), self._final_stack(pinned), steps, self.newest),
            actions=(*actions, *self._reserve) if actions else (),
            new_environment=self._environment,
            new_environment_mb=self._environment_mb,
            afterwards=afterwards,
        )

    def _lasting_step(self) -> Step | None:
        python = self.situation.python
        if not (python and python.project):
            return None
        return lasting_step(python.project, self._installs, self.snapshot.installed)

    def _pins_summary(self, pinned: Install) -> str:
        old = ", ".join(pinned.remove)
        new = ", ".join([*map(self._in_short, pinned.requirements), *pinned.conda])
        if old and new:
            return _("Remove {old}, then install {new}.", old=old, new=new)
        if old:
            return _("Remove {packages}.", packages=old)
        return _("Install {packages}.", packages=new)

    def _in_short(self, requirement: str) -> str:
        package = self.snapshot.installed.get(requirement_name(requirement))
        return in_short(requirement, package.version if package else None)

    def _outcome(self) -> Outcome:
        if self._is_hopeless:
            return "no-stack"
        return "steps" if self._lines else "nothing-to-do"

    def _final_branch(self) -> str | None:
        card, driver = self.situation.card, self.snapshot.driver_version
        if not (card and card.capability) or self.snapshot.is_jetson:
            return None
        if self._changes_driver:
            return str(branch_for(card))
        if "cuda" not in self.situation.goals:
            return None
        return str(major(driver) if driver else branch_for(card))

    def _final_stack(self, pinned: Install) -> Stack | None:
        """The chosen stack, or else what is installed with the plan's changes."""
        branch = self._final_branch()
        if self._stack:
            return msgspec.structs.replace(self._stack, driver_branch=branch or self._stack.driver_branch)
        if self._is_hopeless:
            return None
        asked = list(pinned.requirements)
        conda: list[str] = []
        for line in self._lines:
            if isinstance(line.action, Install):
                asked += line.action.requirements
                conda += line.action.conda
        for build in self.snapshot.builds:
            if build.distribution not in pinned.remove and is_version(build.version):
                asked.append(f"{build.distribution}=={build.version}")
        requirements = pins.merged(asked, {})
        if not (requirements or branch or self.situation.python):
            return None
        return stack_of(requirements, python=self.situation.python_series, conda=tuple(conda), driver_branch=branch)
