"""Results go to stdout or a file; progress, questions and errors go to stderr."""

import os
import shutil
import sys
import unicodedata
from typing import TextIO

import typer

from doctor.commands.stderr import say
from doctor.render.screen import Screen
from fixes.applying.files import write_atomically
from probes.errors import InputError
from probes.wording import _
from probes.wording.system_errors import reason_of

NARROWEST, WIDEST = 40, 100
_YES, _NO = ("y", "yes", "是"), ("", "n", "no", "否")


def screen_of(stream: TextIO) -> Screen:
    unicode = (stream.encoding or "").lower().startswith("utf")
    if not stream.isatty():
        return Screen(unicode=unicode)
    return Screen(
        width=max(NARROWEST, min(WIDEST, shutil.get_terminal_size().columns)),
        colour=not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb",
        unicode=unicode,
    )


def screen_for(output: str | None) -> Screen:
    return Screen() if output else screen_of(sys.stdout)


def emit(text: str, output: str | None = None, *, is_document: bool = False) -> None:
    """A document is UTF-8 whatever the console is."""
    if not output:
        _to_stdout(text, is_document)
        return
    try:
        write_atomically(output, text.encode(errors="replace"))
    except OSError as error:
        _to_stdout(text, is_document)
        raise InputError(
            _(
                "--output: {file} cannot be written ({error}), so the result is above.",
                file=output,
                error=reason_of(error),
            )
        ) from None


def _to_stdout(text: str, is_document: bool) -> None:
    if "\x1b" in text and sys.platform == "win32":  # older consoles need colour translated
        from rich.console import Console
        from rich.text import Text

        Console().print(Text.from_ansi(text), soft_wrap=True)
        return
    encoding = sys.stdout.encoding or "ascii"
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8" if is_document else encoding, errors="replace"))
    sys.stdout.buffer.flush()


def tell(*paragraphs: str) -> None:
    screen = screen_of(sys.stderr)
    say([line for paragraph in paragraphs for line in screen.wrapped(paragraph)])


def agreed(question: str, yes: bool) -> bool:
    """No by default, and no where nobody can be asked."""
    if yes:
        return True
    if not (sys.stdin and sys.stdin.isatty()):
        say([_("Nothing was changed: there is no terminal to ask on. Pass --yes to go ahead.")])
        return False
    while (answer := _answer_to(question)) not in (*_YES, *_NO):
        say([_("Answer y for yes, or n for no.")])
    if answer in _NO:
        say([_("Nothing was changed.")])
    return answer in _YES


def _answer_to(question: str) -> str:
    try:
        typed: str = typer.prompt(f"{question} [y/N]", default="", show_default=False, err=True)
    except typer.Abort:
        raise KeyboardInterrupt from None
    return unicodedata.normalize("NFKC", typed).strip().lower()  # a Chinese keyboard may type full-width letters
