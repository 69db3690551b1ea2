"""Installed CUDA libraries, put where a build's loader looks."""

from fixes.plan import LinkLibraries
from fixes.planning.draft import Draft
from probes.catalog.libraries import entry_of
from probes.model.builds import Build
from probes.wording import _, translated
from probes.wording.lists import passage


def make_reachable(draft: Draft, framework: str | None, build: Build | None) -> None:
    """`build` is None where an earlier step is yet to bring the libraries."""
    libraries = build.libraries if build else ()
    found = sorted({library.others[0].folder for library in libraries if library.is_unreachable})
    folders = ", ".join(found) or _("their folder")
    variable = draft.situation.library_path_variable
    advice = entry_of(framework or "").install.advice_on_loading
    own_way = translated(advice) if advice else None
    if framework and draft.situation.may_apply and (not build or build.link_folder):
        summary = _(
            "Make the CUDA libraries reachable from inside the environment (by hand: put {folders} on {variable}).",
            folders=folders,
            variable=variable,
        )
        draft.leave_to_fix(passage(summary, own_way), LinkLibraries(framework=framework))
    else:
        summary = _(
            "Make the CUDA libraries reachable: put {folders} on {variable}.", folders=folders, variable=variable
        )
        draft.advise(passage(summary, own_way))
