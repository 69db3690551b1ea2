"""A stored report. Its snapshot keeps the marks of the source that it was made from."""

import msgspec

from doctor.reports import stored
from doctor.sources.openings import is_whole_json
from probes.model.snapshot import Snapshot
from probes.text.clean import plain, unprefixed


class JsonReport(msgspec.Struct, frozen=True, kw_only=True):
    """From its first brace. Other text may follow it."""

    text: str
    name: str

    def snapshot(self) -> Snapshot:
        if is_whole_json(self.text):  # cleaning would change the quotes and dashes inside its strings
            return stored.from_json(self.text, self.name)
        return stored.from_json(unprefixed(plain(self.text)), self.name)


class BlockReport(msgspec.Struct, frozen=True, kw_only=True):
    """Text, Markdown or HTML, from the start of its snapshot block. Other text may follow it."""

    text: str
    name: str

    def snapshot(self) -> Snapshot:
        end = self.text.find(stored.END)
        if end < 0 and len(self.text) > stored.MAX_REPORT_BYTES:
            raise stored.cut_short_or_too_large(self.name)
        block = self.text if end < 0 else self.text[: end + len(stored.END)]
        return stored.from_block(unprefixed(plain(block.removeprefix(stored.BEGIN))), self.name)
