"""Brings the catalogues up to date with the messages in the code and the data.

python -m scripts.messages
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from scripts.hatch_build import catalogues, compile_catalogues

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = Path(__file__).parent.parent
_PACKAGES = ("doctor", "fixes", "probes")
_KEYS_OF_MESSAGES = ("meaning", "advice", "effect")  # in data files; also advice_on_gpu and its like
_HEADER = r"""# accel-doctor's messages. The translations are machine-made; docs/languages.md has their glossary.
msgid ""
msgstr ""
"Language: {language}\n"
"Content-Type: text/plain; charset=utf-8\n"
"Plural-Forms: nplurals=1; plural=0;\n"

"""

MessageId = str | tuple[str, ...]


def marked_messages() -> Catalog:
    """Each with its files. Line numbers would change the catalogues with every edit."""
    template = Catalog()
    for package in _PACKAGES:
        for file in sorted((PROJECT / package).rglob("*.*")):
            for message in _messages_in(file):
                template.add(message, locations=[(file.relative_to(PROJECT).as_posix(), 0)])
    return template


def _messages_in(file: Path) -> Iterator[MessageId]:
    if file.suffix == ".toml":
        yield from _messages_in_data(tomllib.loads(file.read_text(encoding="utf-8")))
    elif file.suffix == ".py":
        yield from _messages_in_code(ast.parse(file.read_bytes()))
    elif file.suffix == ".html":
        for _line, message, _comments, _context in extract_from_file("jinja2.ext:babel_extract", file):
            yield message


def _messages_in_code(tree: ast.Module) -> Iterator[MessageId]:
    """Babel's own reader takes the values of placeholders for messages."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        name = call.func.id if isinstance(call.func, ast.Name) else None
        if name in ("_", "N_"):
            yield ast.literal_eval(call.args[0])
        elif name == "ngettext":
            yield ast.literal_eval(call.args[0]), ast.literal_eval(call.args[1])


def _messages_in_data(data: object) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from _messages_in_data(item)
    elif isinstance(data, dict):
        for key, value in data.items():
            if isinstance(value, str) and key.partition("_")[0] in _KEYS_OF_MESSAGES:
                yield value
            else:
                yield from _messages_in_data(value)


def read_catalogue(file: Path) -> Catalog:
    with file.open("rb") as stream:
        return read_po(stream)


def write_catalogue(file: Path, catalogue: Catalog) -> None:
    """Babel's own header would name a translator, a team and a date."""
    with file.open("wb") as stream:
        stream.write(_HEADER.format(language=file.stem).encode())
        write_po(stream, catalogue, width=0, omit_header=True, ignore_obsolete=True, include_lineno=False)


def main() -> None:
    template = marked_messages()
    for file in catalogues(PROJECT):
        catalogue = read_catalogue(file)
        catalogue.update(template)  # a reworded message keeps its old text, as fuzzy
        write_catalogue(file, catalogue)
        waiting = [message for message in catalogue if message.id and (message.fuzzy or not message.string)]
        print(f"{file.name}: {len(catalogue)} messages, {len(waiting)} empty or fuzzy")
    compile_catalogues(PROJECT)


if __name__ == "__main__":
    main()
