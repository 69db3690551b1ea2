"""What all commands share as the command line is read: --lang, help, and what counts as a program."""

import contextlib
from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from doctor.commands import language
from probes.machine.language import language_named
from probes.wording import _, speak

# typer offers no name for it, and takes it from click or from its own copy of click.
_UsageError: Any = typer.BadParameter.__base__


def _known_language(context: object, parameter: object, name: str | None) -> None:
    if name is not None and not language_named(name):
        raise typer.BadParameter(_("{name!r} is not one of {names}.", name=name, names="en, zh-CN, zh-TW"))


def _language_option() -> TyperOption:
    """`language.begin` has read it already."""
    return TyperOption(
        param_decls=["--lang"],
        metavar="LANG",
        expose_value=False,
        callback=_known_language,
        help=_("en, zh-CN or zh-TW. Default: the system's language, and English for JSON."),
    )


@contextlib.contextmanager
def _complaining(context: Any) -> Iterator[None]:
    try:
        yield
    except _UsageError as error:
        from doctor.commands.stderr import say
        from doctor.commands.usage import complaint_lines

        say(complaint_lines(error.format_message(), error.ctx or context))
        raise typer.Exit(2) from None


class _Translated:
    """Gives a command, or the group of them, --lang and our own help."""

    params: list[Any]

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.append(_language_option())

    def get_help(self, ctx: Any) -> str:
        from doctor.commands.usage import help_text

        return help_text(ctx).rstrip("\n")


class Command(_Translated, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Only what follows -- is run. A stray word is a mistake, not a program."""
        program = args[args.index("--") + 1 :] if "--" in args else []
        with _complaining(ctx):
            rest: list[str] = super().parse_args(ctx, args)
            words = list(ctx.params.get("program") or ())
            if len(words) > len(program):
                ctx.fail(_("Got unexpected extra argument ({word}). A program goes after --.", word=words[0]))
        return rest

    def invoke(self, ctx: Any) -> Any:
        form, output = ctx.params.get("form"), ctx.params.get("output")
        asks_questions = "yes" in ctx.params
        if form == "json" or not asks_questions:
            speak(language.for_result(form, output))
        return super().invoke(ctx)


class Group(_Translated, TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args and not ctx.resilient_parsing:
            typer.echo(self.get_help(ctx), err=True)
            raise typer.Exit(2)
        with _complaining(ctx):
            rest: list[str] = super().parse_args(ctx, args)
        return rest

    def invoke(self, ctx: Any) -> Any:
        with _complaining(ctx):
            return super().invoke(ctx)
