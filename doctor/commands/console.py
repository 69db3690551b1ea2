"""Results go to stdout or a file; progress, questions and errors go to stderr."""

import contextlib
import dataclasses
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn, TextIO

import typer

from doctor.commands.options import Form
from doctor.render.tables import Table
from doctor.render.text import Screen, paragraphs, report_text
from doctor.reports import stored
from doctor.results.report import Report
from fixes.applying.files import write_atomically
from probes.access.host import Host
from probes.errors import InputError
from probes.examination.examine import Request, examine
from probes.model.snapshot import Snapshot

WIDEST = 100


def host_of(context: typer.Context, timeout: float | None) -> Host:
    """A fresh door to the machine. Tests put another machine in the context."""
    return dataclasses.replace(context.obj or Host(), timeout=timeout)


def screen_of(stream: TextIO | None) -> Screen:
    if stream is None:  # a file
        return Screen()
    is_terminal = stream.isatty()
    return Screen(
        max(40, min(WIDEST, shutil.get_terminal_size().columns)) if is_terminal else 80,
        colour=is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb",
        unicode=(stream.encoding or "").lower().startswith("utf"),
    )


def screen_for(output: str | None) -> Screen:
    return screen_of(None if output else sys.stdout)


def looked_at(host: Host, request: Request) -> Snapshot:
    with _progress() as progress:
        return examine(dataclasses.replace(host), request, progress)


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    screen = screen_of(sys.stderr)
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda stage: None
        return
    from rich.console import Console

    with Console(stderr=True).status("", spinner="dots" if screen.unicode else "line") as status:
        yield status.update


def writable(output: str | None) -> None:
    """Refuse before the slow work, not after it."""
    if output is None:
        return
    folder = os.path.dirname(os.path.abspath(output))
    if not output or os.path.isdir(output):
        raise InputError(f"--output: {output!r} is a folder, not a file.")
    if not os.path.exists(output) and not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise InputError(f"--output: {output} cannot be written: {folder} is missing or read-only.")


def emit(text: str, output: str | None = None, *, is_document: bool = False) -> None:
    """A document is UTF-8 whatever the console is."""
    if output:
        try:
            write_atomically(output, text.encode(errors="replace"))
        except OSError as error:
            emit(text, is_document=is_document)
            raise InputError(
                f"--output: {output} cannot be written ({error.strerror}), so the result is above."
            ) from None
        return
    if "\x1b" in text and sys.platform == "win32":  # older consoles need colour translated
        from rich.console import Console
        from rich.text import Text

        Console().print(Text.from_ansi(text), soft_wrap=True)
        return
    encoding = sys.stdout.encoding or "ascii"
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8" if is_document else encoding, errors="replace"))
    sys.stdout.buffer.flush()


def say(lines: Sequence[str]) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def show(
    report: Report, form: Form, output: str | None, area: str | None = None, *, replayable: bool = False
) -> NoReturn:
    if form == "markdown":
        from doctor.render.markdown import report_markdown

        text = report_markdown(report)
    elif form == "html":
        from doctor.render.html import report_html

        text = report_html(report)
    else:
        text = stored.to_json(report) if form == "json" else report_text(report, screen_for(output), area)
        text += f"\n{stored.to_block(report)}\n" if replayable and form == "text" else ""
    emit(text, output, is_document=form != "text")
    raise typer.Exit(report.exit_code)


def show_tables(title: str, tables: Sequence[Table], data: object, form: Form, output: str | None) -> None:
    if form == "markdown":
        from doctor.render.markdown import tables_markdown

        text = tables_markdown(tables)
    elif form == "html":
        from doctor.render.html import tables_html

        text = tables_html(title, tables)
    else:
        text = stored.to_json(data) if form == "json" else paragraphs(*map(screen_for(output).table, tables))
    emit(text, output, is_document=form != "text")


def agreed(question: str, yes: bool) -> bool:
    """No by default, and no where nobody can be asked."""
    if yes:
        return True
    if not sys.stdin.isatty():
        say(["Nothing was changed: there is no terminal to ask on. Pass --yes to go ahead."])
        return False
    if typer.confirm(question, default=False, err=True):
        return True
    say(["Nothing was changed."])
    return False
