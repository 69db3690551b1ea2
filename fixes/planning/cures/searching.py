"""A cure that only trying can prove, or find."""

from fixes import wants
from fixes.knowledge.pairings import pairings
from fixes.knowledge.pythons import has_wheel
from fixes.plan import Install, Step
from fixes.planning.cures.extensions import fit_extension
from fixes.planning.cures.pasted_failures import cure_pasted, rebuild
from fixes.planning.draft import Draft
from fixes.planning.installers import install_commands
from fixes.planning.suspects import first_suspect
from probes.model.failures import Failure, Party
from probes.requirements import is_plain
from probes.wording import _
from probes.wording.lists import passage


def search(draft: Draft, want: wants.Search) -> None:
    situation, failure = draft.situation, want.failure
    if draft.snapshot.untrusted:
        cure_pasted(draft, failure)
        return
    if failure.lack == "binary" and failure.asker and not failure.pins and fit_extension(draft, failure.asker.name):
        draft.keep_in_reserve(want)
        return
    pins = tuple(pin for pin in failure.pins if is_plain(pin) and has_wheel(pin, situation.python_series))
    suspect = first_suspect(failure)
    if pins and situation.may_install:
        summary = _("Install {packages}.", packages=", ".join(pins))
        commands = install_commands(Install(requirements=pins), situation.python, draft.snapshot.installed).change
    elif situation.may_apply:
        summary = _to_search(suspect)
        commands = (situation.fix_command(),)
    else:
        summary = _by_hand(failure, suspect)
        commands = ()
    if situation.may_apply:
        draft.add(Step(summary, "confirm", commands), want)
    else:
        draft.advise(summary, *commands)


def fit_or_search(draft: Draft, extension: str) -> None:
    """A search needs something that fails."""
    program = draft.snapshot.program
    failed = [wants.Search(failure=program.failure)] if program and program.failure else []
    for one in draft.snapshot.imports:
        if one.failure:
            failed.append(wants.Search(failure=one.failure, package=one.package, module=one.module))
    own = [want for want in failed if want.failure.lack == "binary" and extension in want.failure.parties]
    if own:
        search(draft, own[0])
    elif draft.snapshot.untrusted and (pairing := pairings(draft.snapshot).get(extension)):
        framework = Party(name=pairing.build.distribution, version=pairing.build.version)
        rebuild(draft, Party(name=extension, version=pairing.package.version), framework)
        if pairing.need.startswith("=="):
            summary = _(
                "Or keep {package}, and install {framework}.",
                package=pairing.label,
                framework=framework.name + pairing.need,
            )
            draft.offer_instead(summary)
    elif not fit_extension(draft, extension):
        draft.advise(_("Install a release of {package} that fits its framework.", package=extension))


def _to_search(suspect: str | None) -> str:
    if not suspect:
        return _("Try other releases of the packages involved. Only such a search can tell which work.")
    return _(
        "Find the newest release of {package} that works here. Only a search can tell it, and check stays offline.",
        package=suspect,
    )


def _by_hand(failure: Failure, suspect: str | None) -> str:
    if failure.asker and suspect and suspect != failure.asker.name:
        wanted = _(
            "Install a release of {package} from the time of {asker}.", package=suspect, asker=str(failure.asker)
        )
    else:
        wanted = _("Install another release of {package}.", package=suspect or _("the package that fails"))
    return passage(wanted, _("In a virtual environment, accel-doctor fix searches for one that works."))
