"""The root causes on a pasted screen of `check`, which carries no snapshot."""

import re

from probes.model.kinds import Reason
from probes.model.runs import Symptom
from probes.text.excerpt import Excerpt

# The screen's landmarks are spelt out for each language: those of earlier releases must still be read.
WANTED = ("wanted:", "目标：", "目標：")
HEADING = rf"(?:{'|'.join(WANTED)})[\s>]{{0,20}}(?:CUDA|ROCm|OpenCL|Metal|TPU|CPU)\b"
_AREAS = (
    "cpu|python|windows|gpu|driver|framework|tensorflow|cuda|cudnn|opencl|metal|rocm|tpu|package|plaidml|validation"
    "|system"
)
CAUSE_LINE = rf"^[\x20\t]{{0,8}}(?:{_AREAS})\.[a-z0-9-]{{3,30}}(?:\x20\([a-z,\x20警告，疑似]+\))?[\x20\t]*$"
_ROOT_CAUSE = (
    rf"^[\x20\t]{{0,8}}((?:{_AREAS})\.[a-z0-9-]{{3,30}})(\x20\((?:warning|警告)\))?[\x20\t]*\n"
    r"\s{0,8}(\S[\s\S]{0,400}?)[.。][\x20\t]*$"
)


def printed_causes(excerpt: Excerpt) -> tuple[Symptom, ...]:
    """Suspected causes are left out: they were guessed from messages, and the messages are read again."""
    heading = excerpt.first(rf"(?<!\S){HEADING}")
    causes = [match for match in excerpt.all(_ROOT_CAUSE) if heading and match.start() > heading.end()]
    return tuple(
        Symptom(
            finding=cause[1],
            text=Reason.NAMED_BY_DOCTOR,
            source=excerpt.source(cause[1]),
            warning=bool(cause[2]),
            meaning=unwrapped(cause[3]),
        )
        for cause in causes[:20]
    )


def unwrapped(text: str) -> str:
    """Chinese wraps where there was no space."""
    return " ".join(re.sub(r"(?<=[^\x00-\u2fff]) *\n *(?=[^\x00-\u2fff])", "", text).split())
