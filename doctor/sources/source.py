"""What every source is."""

from typing import Protocol

from probes.model.snapshot import Snapshot


class Source(Protocol):
    def snapshot(self) -> Snapshot:
        """The facts, marked as `partial`, `untrusted` or `hypothetical` where they are.

        Rules and the planner go by those three marks, and never ask which source it was.
        """
