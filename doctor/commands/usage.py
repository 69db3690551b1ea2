"""Help, and complaints about the command line. typer's own are English, and wrap by characters and not by cells."""

import re
import sys
from collections.abc import Sequence
from typing import Any

from doctor.commands.console import screen_of
from doctor.render.safety import printable
from doctor.render.screen import Screen, padded, paragraphs, width_of
from probes.wording import N_, _, spoken
from probes.wording.lists import passage

_WIDEST_NAME = 24
# What typer says, marked here so that the catalogues hold it. Words that they lack stay English.
_TYPERS_WORDS = (
    N_("Show this message and exit."),
    N_("Install completion for the current shell."),
    N_("Show completion for the current shell, to copy it or customize the installation."),
    N_("Missing command."),
    N_("Missing argument {name}."),
    N_("No such command {name}."),
    N_("No such command {name}. Did you mean {names}?"),
    N_("No such option: {option}"),
    N_("No such option: {option} (Possible options: {options})"),
    N_("No such option {option}."),
    N_("No such option {option}. Did you mean {options}?"),
    N_("Got unexpected extra argument ({words})"),
    N_("Option {option} requires an argument."),
    N_("Option {option} does not take a value."),
    N_("Got unexpected extra argument(s) ({words})"),
    N_("Invalid value for {option}: {reason}"),
    N_("{value} is not a valid {kind}."),
    N_("{value} is not in the range {range}."),
)


def help_text(context: Any) -> str:
    """The context is typer's, whose type differs between its releases."""
    command, screen = context.command, screen_of(sys.stdout)
    rows: dict[str, list[tuple[str, str]]] = {"argument": [], "option": []}
    for parameter in command.get_params(context):
        if record := parameter.get_help_record(context):
            rows[parameter.param_type_name].append((record[0], _purpose(parameter)))
    commands = [(name, _first_sentence(one.help)) for name, one in getattr(command, "commands", {}).items()]
    return paragraphs(
        _usage(context, screen),
        screen.wrapped(command.help, "  "),
        _section(_("Arguments:"), rows["argument"], screen),
        _section(_("Options:"), rows["option"], screen),
        _section(_("Commands:"), commands, screen),
        [_("Examples:"), *(f"  {example}" for example in command.epilog.splitlines())],
    )


def complaint_lines(message: str, context: Any) -> list[str]:
    hint = _("Try '{command} --help' for help.", command=context.command_path)
    error = _("Error: {reason}", reason=_in_our_language(printable(message)))
    return [*_usage(context, screen_of(sys.stderr)), hint, "", error]


def _usage(context: Any, screen: Screen) -> list[str]:
    words = " ".join([context.command_path, *context.command.collect_usage_pieces(context)])
    return screen.wrapped(_("Usage: {command}", command=words), rest="    ")


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=\.) |(?<=。)", text)[0]


def _purpose(parameter: Any) -> str:
    purpose = parameter.help or ""
    if any(purpose == words.template for words in _TYPERS_WORDS):
        purpose = _in_our_language(purpose)
    if type(parameter.default) in (str, int):
        return passage(purpose, _("Default: {value}.", value=parameter.default))
    return purpose


def _section(title: str, rows: Sequence[tuple[str, str]], screen: Screen) -> list[str]:
    if not rows:
        return []
    width = min(_WIDEST_NAME, screen.width // 3, max(width_of(name) for name, _text in rows))
    lines = [title]
    for name, text in rows:
        if width_of(name) > width:
            lines.append(f"  {name}")
            name = ""
        lines += screen.wrapped(text, f"  {padded(name, width)}  ")
    return lines


def _in_our_language(english: str) -> str:
    if spoken() == "en":
        return english
    from probes.wording.rewording import reworded

    return reworded(english) or english
