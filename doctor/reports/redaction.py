"""Makes a snapshot fit to share, by the marks on its fields. Text that has no mark is scrubbed."""

from typing import Any

import msgspec

from doctor.reports.scrubbing import Scrubber
from probes.access.host import Host
from probes.model.facts import Seen
from probes.model.marks import Mark, Private, marks_of
from probes.model.snapshot import Snapshot


def redacted(snapshot: Snapshot, host: Host) -> Snapshot:
    shareable: Snapshot = _redacted(snapshot, Scrubber(snapshot, host), is_verbatim=False)
    return shareable


def _redacted(value: Any, scrubber: Scrubber, is_verbatim: bool) -> Any:
    if isinstance(value, Seen):
        return Seen(_redacted(value.value, scrubber, is_verbatim), scrubber.scrubbed(value.source))
    if isinstance(value, msgspec.Struct):
        fields = {name: _field(value, name, marks, scrubber) for name, marks in marks_of(type(value)).items()}
        return msgspec.structs.replace(value, **fields)
    if isinstance(value, dict):
        return {key: _redacted(item, scrubber, is_verbatim) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_redacted(item, scrubber, is_verbatim) for item in value)
    if isinstance(value, str) and not is_verbatim:
        return scrubber.scrubbed(value)
    return value


def _field(model: msgspec.Struct, name: str, marks: tuple[object, ...], scrubber: Scrubber) -> Any:
    value = getattr(model, name)
    for mark in marks:
        if isinstance(mark, Private) and value is not None and not (mark.unless and getattr(model, mark.unless)):
            return mark.stand_in
    shareable = _redacted(value, scrubber, Mark.VERBATIM in marks)
    return value if shareable == value else shareable  # a default is left out of the JSON, but a copy of it is not
