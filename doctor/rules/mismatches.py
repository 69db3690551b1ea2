"""Code that asks a package, or Python itself, for what the installed release does not have."""

from doctor.judging.case import Case
from doctor.judging.outcomes import Problem
from doctor.judging.rule import IMPORT, Said, check_for, rule
from doctor.judging.stages import Stage
from doctor.judging.troubles import WITH_OWN_FINDING, Trouble
from doctor.rules.common import ASK_PACKAGES
from doctor.rules.extensions import misfit_extensions
from doctor.rules.traced import asker_of, searched, traced, troubles_of
from fixes.knowledge.advice import MATCH_KERAS, MATCH_REQUIREMENTS, REBUILD_PYTHON
from fixes.wants import Advice, Want
from probes.failures.changes import change_of
from probes.model.facts import seen
from probes.model.failures import OPTIONAL_IN_PYTHON, Failure
from probes.versions import series
from probes.wording import N_, _

_CHANGE_THE_PROGRAM = Advice(
    summary=N_("Or change the program to what the installed release offers. That is the cure that lasts.")
)


@rule(
    "package.api-mismatch",
    Stage.PACKAGES,
    title=N_("Code uses a name or an argument that the installed release of a package does not have"),
    page=N_(
        "Usually an old package allows any later release of a dependency, and that has moved on. Installers see no "
        "conflict. The metadata cannot tell which release still works, so `fix` finds out by trying."
    ),
    explains=(*IMPORT, "package.conflict"),
    wants=(MATCH_REQUIREMENTS,),
    ask=ASK_PACKAGES,
)
def api_mismatch(case: Case) -> Said:
    for trouble in troubles_of(case, "package.api-mismatch"):
        yield _mismatch(case, trouble)


def _declare_check(package: str) -> None:
    finding = f"package.{package}"

    @check_for(finding)
    def traced_to_it(case: Case) -> Said:
        for trouble in troubles_of(case, finding):
            yield _mismatch(case, trouble)


for _package in WITH_OWN_FINDING:
    _declare_check(_package)


@check_for("package.abi-mismatch")
def built_for_another(case: Case) -> Said:
    known = misfit_extensions(case)
    for trouble in troubles_of(case, "package.abi-mismatch"):
        failure = trouble.failure
        if case.snapshot.untrusted or not (failure.asker and failure.asker.name in known):
            yield traced(case, trouble, _title(trouble), searched(trouble), packages=failure.parties[::-1])


def _mismatch(case: Case, trouble: Trouble) -> Problem:
    failure = trouble.failure
    wants: list[Want] = [searched(trouble)]
    if trouble.finding == "package.keras" and not failure.pins:
        wants.append(MATCH_KERAS)
    elif not failure.asker:
        wants.append(_change_the_program(failure))
    remark = _doubt(trouble)
    return traced(case, trouble, _title(trouble), *wants, certain=remark is None, remark=remark)


def _change_the_program(failure: Failure) -> Advice:
    change = change_of(failure.wanted)
    if change and change.instead:
        return Advice(
            summary=N_("Or change the program to use {name}. That is the cure that lasts.", name=change.instead)
        )
    return _CHANGE_THE_PROGRAM


def _doubt(trouble: Trouble) -> str | None:
    """Why the cause is only suspected."""
    failure = trouble.failure
    if failure.pins or not failure.wanted or failure.lack == "binary":
        return None
    if not failure.asker:
        return _("either the program was written for another release, or it has the name wrong")
    if failure.lack == "member" and not failure.in_import:
        return _("unless the program passed it another kind of object than it expects")
    return None


def _title(trouble: Trouble) -> str:
    failure = trouble.failure
    asker, provider = asker_of(trouble), str(failure.provider or _("the installed package"))
    if failure.provider and not failure.provider.version:
        provider = _("the installed {package}", package=failure.provider.name)
    if failure.lack == "binary":
        return _("{asker} was built for another release or build than {provider}", asker=asker, provider=provider)
    if not failure.wanted:
        return _("{asker} does not work with {provider}", asker=asker, provider=provider)
    if failure.lack == "argument":
        callee, _bracket, keyword = failure.wanted.partition("(")
        return _(
            "{asker} passes {keyword} to {callee}, which {provider} does not take",
            asker=asker,
            keyword=keyword.rstrip("=)"),
            callee=f"{callee}()" if callee else _("a function"),
            provider=provider,
        )
    if failure.lack == "arity":
        return _(
            "{asker} calls {name} with other arguments than {provider} takes",
            asker=asker,
            name=failure.wanted,
            provider=provider,
        )
    return _("{asker} uses {name}, which {provider} does not have", asker=asker, name=failure.wanted, provider=provider)


@check_for("python.unsupported")
def python_lacks_it(case: Case) -> Said:
    python = seen(case.snapshot.python)
    for trouble in troubles_of(case, "python.unsupported"):
        failure, version = trouble.failure, series(python.version if python else None)
        if failure.wanted in OPTIONAL_IN_PYTHON:
            title = _("This Python was built without its {module} module", module=failure.wanted)
            yield traced(case, trouble, title, REBUILD_PYTHON)
            continue
        lacking = f"Python {version}" if version else _("this Python")
        title = _(
            "{asker} uses {name}, which {python} does not have",
            asker=asker_of(trouble),
            name=failure.wanted,
            python=lacking,
        )
        older = Advice(summary=N_("Make an environment on an older Python."))
        if version:
            older = Advice(summary=N_("Make an environment on a Python older than {python}.", python=version))
        yield traced(case, trouble, title, searched(trouble) if failure.asker else older)
