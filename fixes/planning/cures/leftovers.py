"""A package that an uninstall has half removed."""

from fixes.planning.cures.by_hand import reinstall_by_hand
from fixes.planning.cures.packages import delete_folder
from fixes.planning.draft import Draft
from fixes.wants import Pin
from probes.model.modules import Leftover
from probes.requirements import is_version


def restore(draft: Draft, leftover: Leftover) -> None:
    for folder in leftover.folders:
        delete_folder(draft, folder)
    was = leftover.was
    if was and is_version(was.version) and "+" not in was.version:
        draft.pin(Pin(requirements=(f"{was.name}=={was.version}",)))
    elif was:
        reinstall_by_hand(draft, str(was))
