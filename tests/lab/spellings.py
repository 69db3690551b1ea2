"""The ways in which people save and paste the same text."""

import gzip
import json
import textwrap


def wrapped(text, width):
    return "".join(line[at : at + width] + "\n" for line in text.splitlines() for at in range(0, len(line), width))


SPELLINGS = {
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "big5": lambda text: ("顯示卡無法使用\n" + text).encode("big5"),
    "gbk": lambda text: ("显卡无法使用\n" + text).encode("gbk"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "colour": lambda text: "".join(f"\x1b[1;31m{line}\x1b[0m\n" for line in text.splitlines()),
    "typography": lambda text: text.replace("'", "’").replace(" ", "\u00a0"),
    "mail": lambda text: textwrap.indent("\n".join(textwrap.fill(line, 60) for line in text.splitlines()), "> > "),
    "fence": lambda text: f"```console\n{text}```\n",
    "compose": lambda text: textwrap.indent(text, "trainer_1  | "),
    "ci, wrapped": lambda text: textwrap.indent(wrapped(text, 80), "2026-01-02T03:04:05.6789012Z "),
    "wrapped": lambda text: wrapped(text, 80),
    "notebook": lambda text: json.dumps({"cells": [{"source": "Illegal instruction", "outputs": [{"text": [text]}]}]}),
}
