"""The builds for AMD's and Intel's cards."""

from probes.catalog.entry import VendorBuild
from probes.catalog.libraries import entry_of
from probes.machine.pci import maker_of_card
from probes.model.facts import Absent, seen
from probes.model.logs import Maker
from probes.model.snapshot import Snapshot
from probes.model.terms import Os

MAKERS = {"amd": "AMD", "intel": "Intel", "nvidia": "NVIDIA"}


def other_makers_card(snapshot: Snapshot) -> tuple[str, Maker] | None:
    """The name or id of the card to compute on, where it is known that NVIDIA has none here."""
    if (named := snapshot.log.other_card) and snapshot.os != "macos":
        return named.name, named.maker
    if not isinstance(snapshot.cards, Absent) or snapshot.os == "macos":
        return None
    for device in seen(snapshot.pci) or ():
        if maker := maker_of_card(device):
            return f"{device.vendor}:{device.device}", maker
    return None


def vendor_build(framework: str, maker: Maker, os: Os | None) -> VendorBuild | None:
    builds = entry_of(framework).install.vendor_builds
    return next((build for build in builds if build.maker == maker and build.os in (None, os)), None)
