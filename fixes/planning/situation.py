"""What the planner takes as given: the machine, the card to plan for, and what may be changed."""

import msgspec

from fixes import wants
from fixes.planning.choices import Constraints
from fixes.planning.installers import pip_program
from fixes.wants import Command, Wanted
from probes.goals import goals
from probes.model.facts import seen
from probes.model.machine import Python, System
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.model.terms import Goal
from probes.versions import numbers, series


class Situation(msgspec.Struct, frozen=True, kw_only=True):
    snapshot: Snapshot
    wanted: tuple[Wanted, ...]
    starts_afresh: bool  # a new environment is made whatever the patient's state

    @property
    def system(self) -> System | None:
        return seen(self.snapshot.system)

    @property
    def python(self) -> Python | None:
        return seen(self.snapshot.python)

    @property
    def python_series(self) -> str | None:
        return series(self.python.version) if self.python else None

    @property
    def goals(self) -> tuple[Goal, ...]:
        return goals(self.snapshot)

    @property
    def card(self) -> Card | None:
        """The one to plan for: the best that CUDA may see."""
        return max(seen(self.snapshot.cards) or (), key=_merit, default=None)

    @property
    def may_install(self) -> bool:
        """pip itself refuses an externally managed Python."""
        return not (self.python and self.python.externally_managed)

    @property
    def is_elsewhere(self) -> bool:
        """fix would find other facts than these: they were pasted, or the card was only named."""
        return self.snapshot.untrusted or self.snapshot.imagined_card

    @property
    def may_apply(self) -> bool:
        return not self.is_elsewhere and self.python is not None and self.python.kind in ("venv", "conda")

    @property
    def library_path_variable(self) -> str:
        return "PATH" if self.snapshot.os == "windows" else "LD_LIBRARY_PATH"

    def asks_for(self, *kinds: type) -> bool:
        return any(isinstance(wanted.want, kinds) for wanted in self.wanted)

    def constraints(self) -> Constraints | None:
        """None where the data cannot tell: no known card, a Jetson, or a processor that is neither x86-64 nor Arm."""
        card, cpu = self.card, seen(self.snapshot.cpu)
        if not (card and card.capability):
            return None
        architecture = (self.system and self.system.architecture) or "x86_64"
        if architecture not in ("x86_64", "arm64") or self.snapshot.is_jetson:
            return None
        keeps_python = self.may_install and not self.starts_afresh
        return Constraints(
            os=self.snapshot.os or "linux",
            card=card,
            architecture=architecture,
            driver=None if self.asks_for(wants.Driver) else self.snapshot.driver_version,
            python=self.python_series if keeps_python else None,
            has_conda=self.python is not None and self.python.kind == "conda",
            has_avx=architecture == "arm64" or not cpu or cpu.flags is None or "avx" in cpu.flags,
        )

    def pip(self, *words: str) -> Command:
        return (*pip_program(self.python), *words)

    def fix_command(self, *options: str) -> Command:
        """`fix`, on the same environment and for the same goal."""
        command = ["accel-doctor", "fix"]
        if self.python and self.python.chosen_by == "--python":
            command += ["--python", self.python.place]
        if self.snapshot.expect:
            command += ["--expect", self.snapshot.expect]
        program = self.snapshot.program
        if program and program.command and "--new-env" not in options:
            return (*command, *options, "--", *program.command)
        return (*command, *options)


def _merit(card: Card) -> tuple[bool, bool, tuple[int, ...]]:
    return card.visible, card.answers is not False, numbers(card.capability)
