"""Names that options and facts share. The command line needs them before it loads any fact type."""

from typing import Literal

Os = Literal["linux", "windows", "macos"]
Goal = Literal["cuda", "rocm", "opencl", "metal", "tpu", "cpu"]
Depth = Literal["quick", "full", "deep"]
Language = Literal["en", "zh-CN", "zh-TW"]
