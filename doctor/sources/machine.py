"""This machine, probed."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import msgspec

from probes.access.host import Host
from probes.examination.head_start import head_start
from probes.examination.request import Request

if TYPE_CHECKING:
    from probes.model.snapshot import Snapshot

# Opens a display, and gives the function that puts the present stage on it.
ProgressDisplay = Callable[[], contextlib.AbstractContextManager[Callable[[str], None]]]


@contextlib.contextmanager
def no_progress() -> Iterator[Callable[[str], None]]:
    yield lambda stage: None


class Machine(msgspec.Struct, frozen=True, kw_only=True):
    host: Host
    request: Request
    display: ProgressDisplay = no_progress

    def asked(self, **changes: object) -> "Machine":
        """The same machine, with these parts of the request changed."""
        return msgspec.structs.replace(self, request=msgspec.structs.replace(self.request, **changes))

    def without_gpus(self) -> "Machine":
        """Its driver is not asked, and no child sees a card."""
        host = dataclasses.replace(self.host, env={**self.host.env, "CUDA_VISIBLE_DEVICES": "-1"})
        return msgspec.structs.replace(self, host=host).asked(expect="cpu", asks_driver=False)

    def snapshot(self) -> "Snapshot":
        with self.host.apart() as host:
            started = head_start(host, self.request)
            from probes.examination.examine import examine  # loads while those children work

            with self.display() as progress:
                return examine(host, self.request, started, progress)
