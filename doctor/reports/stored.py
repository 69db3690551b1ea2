"""The stored forms of a report: JSON, and the block that carries it inside Markdown and HTML."""

import base64
import binascii
import json
import re
import textwrap
import zlib
from typing import Annotated

import msgspec

from doctor.reports.vetting import vetted
from doctor.results.report import SCHEMA_VERSION, Report
from probes.errors import InputError
from probes.model.snapshot import Snapshot
from probes.wording import _

MAX_REPORT_BYTES = 16 << 20
# No spaces or hyphens, and base64 between them, so that the block survives mail quoting and re-flowing.
BEGIN, END = "ACCEL_DOCTOR_SNAPSHOT_BEGIN", "ACCEL_DOCTOR_SNAPSHOT_END"
SIGN = "<!-- accel-doctor report -->"  # at the top, so that a report cut before its block is still known for one
# Format 1 marks every snapshot that no probe made in this one way. A reader that knows no other marks needs it.
_ORIGIN, _UNPROBED = "origin", "text"


class _Header(msgspec.Struct, kw_only=True):
    schema_version: Annotated[int, msgspec.Meta(ge=1)]


class _Stored(_Header, kw_only=True):
    """Findings are not read back: the rules of today judge the snapshot again."""

    snapshot: Snapshot


class NotTheSchema(InputError):
    """Sound JSON that is no report."""


def to_json(value: object) -> str:
    content = msgspec.to_builtins(value)
    if isinstance(value, Report | _Stored) and value.snapshot.partial:
        content["snapshot"][_ORIGIN] = _UNPROBED
    # A file name that is not valid UTF-8 reaches us with lone surrogates, which msgspec refuses to encode.
    return json.dumps(content, indent=2) + "\n"


def to_block(report: Report) -> str:
    document = to_json(_Stored(schema_version=report.schema_version, snapshot=report.snapshot))
    packed = base64.b64encode(zlib.compress(document.encode(), 9))
    return "\n".join([BEGIN, *textwrap.wrap(packed.decode(), 64), END])


def from_json(document: str, name: str) -> Snapshot:
    """Other text may follow the JSON."""
    try:
        content, end = json.JSONDecoder(parse_int=_ordinary_integer).raw_decode(document.lstrip())
        if end > MAX_REPORT_BYTES:
            raise too_large(name)
        _refuse_other_formats(msgspec.convert(content, _Header).schema_version, name)
        snapshot = vetted(msgspec.convert(content, _Stored).snapshot)
    except RecursionError:
        raise InputError(_("{file}: the JSON is nested too deeply to be a report.", file=name)) from None
    except InputError:
        raise
    except msgspec.ValidationError as error:
        raise NotTheSchema(
            _("{file}: damaged or no report: the JSON does not follow the schema ({error}).", file=name, error=error)
        ) from None
    except ValueError as error:
        if len(document) > MAX_REPORT_BYTES:
            raise cut_short_or_too_large(name) from None
        raise InputError(_("{file}: the report is damaged or cut short ({error}).", file=name, error=error)) from None
    if content["snapshot"].get(_ORIGIN) == _UNPROBED and not snapshot.partial:
        return msgspec.structs.replace(snapshot, partial=True, untrusted=True)
    return snapshot


def _ordinary_integer(digits: str) -> int | float:
    """No field counts this high, and as a float the schema refuses it."""
    return int(digits) if len(digits) < 20 else float(digits)


def _refuse_other_formats(version: int, name: str) -> None:
    if version > SCHEMA_VERSION:
        raise InputError(
            _(
                "{file}: report format {format} is newer than this accel-doctor reads ({known}). Upgrade it.",
                file=name,
                format=version,
                known=SCHEMA_VERSION,
            )
        )


def from_block(text: str, name: str) -> Snapshot:
    """`text` begins after BEGIN. A saved mail may hold it as quoted-printable."""
    body, end, _after = re.sub(r"[\s>|]", "", text.replace("=3D", "=")).partition(END)
    if not end:
        raise cut_short(name)
    body = body.replace("=", "") + "=="  # soft line breaks go, and extra padding does no harm
    inflater = zlib.decompressobj()
    try:
        document = inflater.decompress(base64.b64decode(body), MAX_REPORT_BYTES)
    except (binascii.Error, zlib.error, ValueError):
        raise InputError(
            _("{file}: the report's snapshot block is damaged. Ask for the file itself.", file=name)
        ) from None
    if inflater.unconsumed_tail:
        raise too_large(name)
    if not inflater.eof:
        raise cut_short(name)
    return from_json(document.decode(errors="replace"), name)


def too_large(name: str) -> InputError:
    return InputError(_("{file}: the report is larger than 16 MiB, which no real one is.", file=name))


def cut_short_or_too_large(name: str) -> InputError:
    return InputError(
        _("{file}: the report is damaged, cut short or larger than 16 MiB. Ask for the file itself.", file=name)
    )


def cut_short(name: str) -> InputError:
    return InputError(
        _("{file}: the report is cut short before the end of its snapshot. Ask for the whole file.", file=name)
    )
