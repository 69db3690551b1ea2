"""A stored report. Its snapshot keeps the marks of the source that it was made from."""

from dataclasses import dataclass

from doctor.reports import stored
from probes.model.snapshot import Snapshot


@dataclass(frozen=True, kw_only=True)
class JsonReport:
    document: str
    name: str
    within_text: bool = False  # more text may follow the JSON

    def snapshot(self) -> Snapshot:
        return stored.from_json(self.document, self.name, within_text=self.within_text)


@dataclass(frozen=True, kw_only=True)
class BlockReport:
    """Text, Markdown or HTML, from the start of its snapshot block."""

    text: str
    name: str

    def snapshot(self) -> Snapshot:
        return stored.from_block(self.text, self.name)
