"""A stored report. Its snapshot keeps the marks of the source that it was made from."""

import msgspec

from doctor.reports import stored
from probes.model.snapshot import Snapshot


class JsonReport(msgspec.Struct, frozen=True, kw_only=True):
    document: str
    name: str
    within_text: bool = False  # more text may follow the JSON

    def snapshot(self) -> Snapshot:
        return stored.from_json(self.document, self.name, within_text=self.within_text)


class BlockReport(msgspec.Struct, frozen=True, kw_only=True):
    """Text, Markdown or HTML, from the start of its snapshot block."""

    text: str
    name: str

    def snapshot(self) -> Snapshot:
        return stored.from_block(self.text, self.name)
