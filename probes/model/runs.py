"""What happened when programs ran: our own validation, and the messages in anyone's output."""

from typing import Literal

import msgspec

from probes.model.facts import Model
from probes.model.marks import Label, Verbatim, Volatile

Task = Literal["import", "matmul", "fit", "convolution", "train", "save-load", "lstm", "memory"]
Failure = Literal["raised", "crashed", "illegal-instruction", "timeout", "wrong-result", "cpu-fallback"]


# Public, so its fields keep their positions.
class Run(msgspec.Struct, frozen=True):
    """One task of one framework on one device."""

    framework: Label[Verbatim[str]]
    device: Label[Verbatim[str]]  # cpu, gpu:0, tpu:0, ...
    status: Verbatim[Literal["passed", "failed", "skipped"]]
    task: Label[Verbatim[Task]] = "matmul"
    device_name: Verbatim[str | None] = None
    size: int | None = None
    startup_seconds: Volatile[float | None] = None
    first_seconds: Volatile[float | None] = None
    warm_seconds: Volatile[float | None] = None
    gflops: Volatile[float | None] = None
    error: Volatile[float | None] = None  # the largest deviation, relative to the reference's largest entry
    speedup: Volatile[float | None] = None  # over the CPU, warm
    failure: Verbatim[Failure | None] = None
    detail: str | None = None  # the framework's own error, or a Reason; a report's `validation` has it in words

    @property
    def on_cpu(self) -> bool:
        return self.device.startswith("cpu")

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("gpu")


class Symptom(Model, frozen=True, kw_only=True):
    """A known message. The fields from `certain` on are its signature's: see probes.text.signatures."""

    finding: Verbatim[str]
    text: str
    source: Verbatim[str]  # see probes.model.quotes
    certain: bool = True
    warning: bool = False
    needs_gpu: bool = False
    needs_card: bool = False
    yields_to: Verbatim[tuple[str, ...]] = ()
    framework: Verbatim[str | None] = None
    wants: Verbatim[tuple[str, ...]] = ()
    meaning: Verbatim[str | None] = None  # the signature's message id, which is translated when it is shown
