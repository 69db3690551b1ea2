"""Makes a snapshot fit to share, by the marks on its fields."""

from collections.abc import Callable
from typing import Any

import msgspec

from doctor.reports.scrubbing import Scrubber
from probes.access.host import Host
from probes.model.facts import Seen
from probes.model.marks import Mark, Private, marks_of
from probes.model.snapshot import Snapshot


def redacted(snapshot: Snapshot, host: Host) -> Snapshot:
    shareable: Snapshot = _redacted(snapshot, Scrubber(snapshot, host), ())
    return shareable


def _redacted(value: Any, scrubber: Scrubber, marks: tuple[object, ...]) -> Any:
    if isinstance(value, Seen):
        return Seen(_redacted(value.value, scrubber, marks), scrubber.name(value.source))
    if isinstance(value, msgspec.Struct):
        fields = {name: _field(value, name, own, scrubber) for name, own in marks_of(type(value)).items()}
        return msgspec.structs.replace(value, **fields)
    if isinstance(value, dict):
        return {key: _redacted(item, scrubber, marks) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_redacted(item, scrubber, marks) for item in value)
    if isinstance(value, str) and Mark.VERBATIM not in marks:
        return _treatment(scrubber, marks)(value)
    return value


def _treatment(scrubber: Scrubber, marks: tuple[object, ...]) -> Callable[[str], str]:
    if Mark.VERSION in marks:
        return scrubber.version
    return scrubber.name if Mark.NAME in marks else scrubber.words


def _field(model: msgspec.Struct, name: str, marks: tuple[object, ...], scrubber: Scrubber) -> Any:
    value = getattr(model, name)
    for mark in marks:
        if isinstance(mark, Private) and value is not None and not (mark.unless and getattr(model, mark.unless)):
            return mark.stand_in
    shareable = _redacted(value, scrubber, marks)
    return value if shareable == value else shareable  # a default is left out of the JSON, but a copy of it is not
