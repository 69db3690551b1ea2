"""Joins how a process ended with the environment that it ran in."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from probes.access.ending import Ended
from probes.environment.inventory import Inventory
from probes.failures import chains
from probes.failures.blame import Blame, Blaming
from probes.failures.lacks import Lacking, is_misspelt, lacking
from probes.failures.sources import Sources
from probes.model.failures import Failure, Frame
from probes.model.modules import Shadow
from probes.model.runs import Symptom
from probes.requirements import requirement_name
from probes.text.tracebacks import Call, Raised, dumped_calls, last_chain

_AGENT = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "agent", "")
_SITE = re.compile(r".*[/\\](?:site|dist)-packages(?=[/\\])")


class Tracer:
    def __init__(self, inventory: Inventory, shadows: Sequence[Shadow] = (), inline: str = "") -> None:
        self._inventory = inventory
        self._shadows = shadows
        self._sources = Sources(inline)

    def failure(self, ended: Ended) -> Failure:
        """Of a process that raised, crashed, gave up or was stopped."""
        chain = [] if ended.hung_or_crashed else last_chain(ended.output)
        if not chain:
            frames = self._frames(dumped_calls(ended.output))
            return Failure(
                error=ended.reason, frames=frames, in_import=chains.is_in_import(frames), asker=chains.asker(frames)
            )
        raised = chains.decisive(chain)
        frames = self._frames(raised.calls)
        lack = lacking(raised)
        blame = Blaming(self._inventory, self._sources, frames).blame(lack) if lack else Blame()
        if chains.is_internal(frames, blame.lack, blame.provider):
            blame = Blame()
        provider = self._inventory.party(blame.provider)
        return Failure(
            error=chains.error_line(raised, lack),
            exception=raised.exception,
            frames=frames,
            in_import=chains.is_in_import(frames),
            is_deliberate=self._is_deliberate(raised),
            lack=blame.lack,
            wanted=blame.wanted,
            asker=self._inventory.party(blame.asker) or chains.asker(self._up_to_asker(frames, blame, lack), provider),
            provider=provider,
            lacking_code=blame.code,
            is_misspelt=lack is not None and is_misspelt(lack.wanted, raised),
            pins=blame.pins,
            library=(lack and lack.library) or None,
            shadow=self._shadow(frames, blame),
            other_python=_other_site(frames, self._inventory) or ("python" if blame.is_in_patient else None),
        )

    def sharpened(self, failure: Failure, symptoms: Sequence[Symptom]) -> Failure:
        """A known message may name the package at fault, as package.h5py does, and the versions that cure it."""
        for symptom in symptoms:
            area, _dot, name = symptom.finding.partition(".")
            known = self._inventory.party(name) if area == "package" and name in self._inventory.distributions else None
            if not known or symptom.warning or (failure.provider not in (None, known) and failure.lack):
                continue
            if chains.is_internal(failure.frames, "name", name) and failure.in_import:
                continue
            return msgspec.structs.replace(
                failure,
                lack=failure.lack if failure.provider else "name",
                wanted=failure.wanted if failure.provider else None,
                provider=known,
                asker=failure.asker if failure.provider else chains.asker(failure.frames, known),
                lacking_code="package",
                is_misspelt=False,
                pins=tuple(pin for pin in symptom.wants if requirement_name(pin) == name),
            )
        return failure

    def _frames(self, calls: Sequence[Call]) -> tuple[Frame, ...]:
        frames = [self._frame(call, is_first=index == 0) for index, call in enumerate(calls)]
        return chains.kept_frames([frame for frame in frames if not frame.path.startswith(_AGENT)])

    def _frame(self, call: Call, *, is_first: bool) -> Frame:
        frame = Frame(path=call.path, line=call.line, function=call.function)
        if owner := self._inventory.party(self._inventory.owner_of_file(call.path)):
            return msgspec.structs.replace(frame, code="package", owner=owner)
        if _SITE.match(call.path):
            return msgspec.structs.replace(frame, code="package")
        is_generated = call.path.startswith("<") and not (is_first and call.path == "<string>")
        is_compiled = call.path.endswith((".pyx", ".pxi", ".pxd"))
        if is_generated or is_compiled or call.path.startswith(self._inventory.patient.standard_library + os.sep):
            return msgspec.structs.replace(frame, code="standard")
        return frame

    def _up_to_asker(self, frames: Sequence[Frame], blame: Blame, lack: Lacking | None) -> Sequence[Frame]:
        """A keyword may be handed down through several packages. It is the one that wrote it who asks."""
        if lack and blame.lack == "argument":
            for index in reversed(range(len(frames))):
                owner = frames[index].owner
                is_providers = owner is not None and owner.name == blame.provider
                if not is_providers and self._sources.mentions(frames[index].path, lack.wanted):
                    return frames[: index + 1]
        return frames

    def _is_deliberate(self, raised: Raised) -> bool:
        statement = self._sources.statement(raised.calls[-1]) if raised.calls else ""
        is_raised = re.match(r"(raise|assert)\b", statement) is not None
        return is_raised and not chains.is_about_the_machine(f"{statement} {raised.line}")

    def _shadow(self, frames: Sequence[Frame], blame: Blame) -> str | None:
        """One that lacked the name, or that a package ran in the real module's place."""
        module = (blame.wanted or "").partition(".")[0]
        for shadow in self._shadows:
            is_provider = blame.lack in ("name", "binary") and blame.provider and shadow.copy
            if shadow.module == module or (is_provider and shadow.copy and shadow.copy.name == blame.provider):
                return shadow.path
            inside = [Path(os.path.abspath(frame.path)).is_relative_to(shadow.path) for frame in frames]
            if chains.is_in_import(frames) and any(inside[1:]) and (shadow.copy or _follows_a_package(frames, inside)):
                return shadow.path
        return None


def _follows_a_package(frames: Sequence[Frame], inside: Sequence[bool]) -> bool:
    last_inside = max(index for index, is_inside in enumerate(inside) if is_inside)
    return any(frame.code == "package" for frame in frames[: last_inside + 1])


def _other_site(frames: Sequence[Frame], inventory: Inventory) -> str | None:
    """A folder of packages that is not the patient's."""
    own = set(map(os.path.realpath, inventory.patient.import_path))
    for frame in frames:
        site = _SITE.match(frame.path)
        if site and os.path.isdir(site[0]) and os.path.realpath(site[0]) not in own:
            return site[0]
    return None
