"""The stored forms of a report: JSON, and the block that carries it inside Markdown and HTML."""

import base64
import binascii
import json
import re
import textwrap
import zlib

import msgspec

from doctor.results.report import SCHEMA_VERSION, Report
from probes.errors import InputError
from probes.model.snapshot import Snapshot

MAX_REPORT_BYTES = 16 << 20
# No spaces or hyphens, and base64 between them, so that the block survives mail quoting and re-flowing.
BEGIN, END = "ACCEL_DOCTOR_SNAPSHOT_BEGIN", "ACCEL_DOCTOR_SNAPSHOT_END"
SIGN = "<!-- accel-doctor report -->"  # at the top, so that a report cut before its block is still known for one


class _Header(msgspec.Struct):
    schema_version: int


class _Stored(_Header):
    """Findings are not read back: the rules of today judge the snapshot again."""

    snapshot: Snapshot


def to_json(value: object) -> str:
    # A file name that is not valid UTF-8 reaches us with lone surrogates, which msgspec refuses to encode.
    return json.dumps(msgspec.to_builtins(value), indent=2) + "\n"


def to_block(report: Report) -> str:
    packed = zlib.compress(to_json(_Stored(report.schema_version, report.snapshot)).encode(), 9)
    return "\n".join([BEGIN, *textwrap.wrap(base64.b64encode(packed).decode(), 64), END])


def from_json(document: str, name: str, *, within_text: bool = False) -> Snapshot:
    try:
        content = json.JSONDecoder().raw_decode(document)[0] if within_text else json.loads(document)
        version = msgspec.convert(content, _Header).schema_version
        if not 1 <= version <= SCHEMA_VERSION:
            raise InputError(
                f"{name}: report format {version} is newer than this accel-doctor reads ({SCHEMA_VERSION}). Upgrade it."
            )
        return msgspec.convert(content, _Stored).snapshot
    except RecursionError:
        raise InputError(f"{name}: the JSON is nested too deeply to be a report.") from None
    except InputError:
        raise
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{name}: the report is damaged or cut short ({error}).") from None


def from_block(text: str, name: str) -> Snapshot:
    """`text` begins after BEGIN. A saved mail may hold it as quoted-printable."""
    body, end, _ = re.sub(r"[\s>|]", "", text.replace("=3D", "=")).partition(END)
    body = body.replace("=", "") + "=="  # soft line breaks go, and extra padding does no harm
    try:
        inflater = zlib.decompressobj()
        document = inflater.decompress(base64.b64decode(body), MAX_REPORT_BYTES) if end else b""
    except (binascii.Error, zlib.error, ValueError):
        raise InputError(f"{name}: the report's snapshot block is damaged. Ask for the file itself.") from None
    if inflater.unconsumed_tail:
        raise too_large(name)
    if not inflater.eof:
        raise cut_short(name)
    return from_json(document.decode(errors="replace"), name)


def too_large(name: str) -> InputError:
    return InputError(f"{name}: the report is larger than 16 MiB, which no real one is.")


def cut_short(name: str) -> InputError:
    return InputError(f"{name}: the report is cut short before the end of its snapshot. Ask for the whole file.")
