"""A package that an uninstall has half removed."""

from fixes.plan import RemoveMetadata
from fixes.planning.draft import Draft
from fixes.wants import Pin
from probes.model.modules import Leftover
from probes.requirements import is_version
from probes.wording import _


def restore(draft: Draft, leftover: Leftover) -> None:
    for folder in leftover.folders:
        summary = _("Delete {folder}, which installers can neither read nor uninstall.", folder=folder)
        if draft.situation.may_apply:
            draft.leave_to_fix(summary, RemoveMetadata(folder=folder))
        else:
            draft.advise(summary)
    was = leftover.was
    if was and is_version(was.version) and "+" not in was.version:
        draft.pin(Pin(requirements=(f"{was.name}=={was.version}",)))
    elif was:
        draft.advise(
            _("Reinstall {package} from where it came. The default index would give another build.", package=str(was))
        )
