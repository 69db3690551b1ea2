"""Regenerate the pages that come from the code: python scripts/make_docs.py. A test checks that they are current."""

import json
import textwrap
from pathlib import Path

import msgspec

from doctor.judging.rule import Rule
from doctor.results.report import Report
from doctor.rules import RULES

DOCS = Path(__file__).parent.parent / "docs"
INTRODUCTION = """# Findings

Generated from the rules by `scripts/make_docs.py`. `accel-doctor explain ID` prints one entry.

They stand in the order of repair. The severity in brackets is the usual one: a fault that concerns one of several
cards, or that is only suspected, ranks lower, and a warning becomes an error once a failure is seen.
"""


def entry(rule: Rule) -> str:
    page = textwrap.fill(str(rule.page), 118, break_on_hyphens=False)
    return f"\n## `{rule.id}` ({rule.severity})\n\n**{rule.title}.**\n{page}\n"


def pages() -> dict[str, str]:
    entries = map(entry, RULES.values())
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)}
    return {"findings.md": INTRODUCTION + "".join(entries), "report.schema.json": json.dumps(schema, indent=1) + "\n"}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
