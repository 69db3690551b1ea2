"""A fact as named values, which two snapshots can be compared by. The marks on its fields say what to pass over."""

from collections.abc import Iterator

import msgspec

from probes.model.facts import Absent, Seen, Unknown
from probes.model.marks import Mark, marks_of
from probes.wording import _
from probes.wording.kinds import in_words


def lasting_fields(model: type[msgspec.Struct]) -> list[msgspec.structs.FieldInfo]:
    marks = marks_of(model)
    return [field for field in msgspec.structs.fields(model) if Mark.VOLATILE not in marks[field.name]]


def flattened(value: object, name: str) -> Iterator[tuple[str, str]]:
    """Such as ("driver cuda_ceiling", "11.4")."""
    if isinstance(value, Seen):
        yield from flattened(value.value, name)
    elif isinstance(value, Absent):
        yield name, _("absent")
    elif isinstance(value, Unknown):
        yield name, _("unknown")
    elif isinstance(value, msgspec.Struct):
        yield from _fields(value, name)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from flattened(item, f"{name} {key}")
    elif isinstance(value, tuple):
        yield from _items(value, name)
    elif value is not None:
        yield name, in_words(str(value))


def _fields(model: msgspec.Struct, name: str) -> Iterator[tuple[str, str]]:
    marks = marks_of(type(model))
    for field in lasting_fields(type(model)):
        value = getattr(model, field.name)
        if value != field.default and Mark.LABEL not in marks[field.name]:
            yield from flattened(value, name if field.name == "version" else f"{name} {field.encode_name}")


def _items(items: tuple[object, ...], name: str) -> Iterator[tuple[str, str]]:
    models = [item for item in items if isinstance(item, msgspec.Struct)]
    if not models:
        yield name, " ".join(map(str, items))
    for index, model in enumerate(models):
        labels = [str(getattr(model, field)) for field, marks in marks_of(type(model)).items() if Mark.LABEL in marks]
        yield from flattened(model, f"{name} {' '.join(labels) or index}")
