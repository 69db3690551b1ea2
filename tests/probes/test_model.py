"""The marks on the facts' fields, and how the types are built."""

import inspect

import msgspec
import pytest

from probes.model.marks import Mark, marks_of
from probes.model.runs import Run
from probes.model.snapshot import Snapshot


def parts(info):
    """A type, and every type inside it."""
    yield info
    inner = [field.type for field in getattr(info, "fields", ())]
    inner += [*getattr(info, "types", ()), getattr(info, "item_type", None), getattr(info, "value_type", None)]
    inner.append(getattr(info, "type", None))
    for part in filter(None, inner):
        yield from parts(part)


STRUCTS = {
    info.cls: info
    for info in parts(msgspec.inspect.type_info(Snapshot))
    if isinstance(info, msgspec.inspect.StructType) and not info.tag
}


@pytest.mark.parametrize("model", STRUCTS, ids=lambda model: model.__name__)
def test_a_fixed_word_is_never_scrubbed(model):
    """Or a user called "pip" or "linux" would get a report that does not open."""
    for field in STRUCTS[model].fields:
        options = getattr(field.type, "types", [field.type])
        if any(isinstance(option, msgspec.inspect.LiteralType) for option in options):
            assert Mark.VERBATIM in marks_of(model)[field.name], field.name


def test_only_the_public_type_takes_positions():
    positional = [
        model
        for model in STRUCTS
        if any(parameter.kind != parameter.KEYWORD_ONLY for parameter in inspect.signature(model).parameters.values())
    ]
    assert positional == [Run]
