"""The judgements that a screen or a page shows beside a report's findings, so that no renderer makes its own."""

from typing import Literal

import msgspec

from doctor.results.report import Report

Mark = Literal["ok", "error", "warning", "unknown"]
Part = Literal[
    "system",
    "cpu",
    "gpu",
    "driver",
    "build",
    "libraries",
    "opencl",
    "plaidml",
    "metal",
    "rocm",
    "tpu",
    "packages",
    "untried",
    "runs",
    "imports",
    "program",
]


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    """How one part of the machine stands."""

    part: Part
    mark: Mark
    framework: str = ""  # for a part that each library has


class AssessedReport(msgspec.Struct, frozen=True, kw_only=True):
    report: Report
    standings: tuple[Standing, ...]  # the parts that apply to this machine, in the order of the chain
    floor: str  # the lowest capability that frameworks run on
    below_floor: frozenset[str]  # the cards' capabilities that are under it
    is_last_driver: bool  # no later branch supports the card
    code_for: dict[str, str]  # the capabilities that each library has code for, without strays
    cudnn_code_for: dict[str, str]
