"""Each installed extension, with the build of the framework that it must fit."""

import msgspec

from fixes.knowledge.extensions import KERNEL_SHARE, library_for, published_need
from fixes.knowledge.kernels import Fit, fit_under_cuda
from probes.builds.extensions import extension_by_version
from probes.catalog.extensions import ExtensionEntry, extension_entries
from probes.model.builds import Build, Kernels
from probes.model.extensions import Agreement, CudaLibrary, Extension
from probes.model.facts import seen
from probes.model.machine import Package
from probes.model.nvidia import Card
from probes.model.snapshot import Snapshot
from probes.requirements import parsed, requirement_name
from probes.versions import in_force, older, untagged


class Pairing(msgspec.Struct, frozen=True, kw_only=True):
    entry: ExtensionEntry
    package: Package
    extension: Extension
    build: Build  # the framework's

    @property
    def name(self) -> str:
        return self.entry.distribution

    @property
    def label(self) -> str:
        return f"{self.name} {self.package.version}".strip()

    @property
    def need(self) -> str:
        """The releases of the framework that it is for, as a specifier. Empty where nothing states them."""
        declared = ""
        for requirement in self.package.requires:
            if requirement_name(requirement) == self.entry.framework and (found := parsed(requirement)):
                declared = str(found.specifier)
        # Others build the same release against a framework of their own choice.
        if declared.startswith("==") or self.package.origin or self.package.installer == "conda":
            return declared
        return published_need(self.name, untagged(self.package.version)) or declared

    @property
    def lowest_capability(self) -> str | None:
        return in_force(self.entry.lowest_capability, self.package.version)

    @property
    def library(self) -> CudaLibrary | None:
        """The one that it loads, of those that it has for each CUDA."""
        libraries = {library.cuda: library for library in self.extension.per_cuda}
        if self.extension.chosen_cuda:
            return libraries.get(self.extension.chosen_cuda)
        # conda builds it for one CUDA, and its solver holds the major.
        agreement: Agreement | None = "major" if self.package.installer == "conda" else self.extension.agreement
        return libraries.get(library_for(self.build.cuda or "", libraries, agreement) or "")

    @property
    def kernels(self) -> Kernels | None:
        library = self.library
        return seen(library.kernels if library else self.extension.kernels)

    def fit(self, card: Card) -> Fit:
        """What is unknown raises no alarm."""
        if older(card.capability, self.lowest_capability):
            return "none"
        if not (self.kernels and card.capability):
            return "native"
        return fit_under_cuda(self.kernels, card.capability, self.build.cuda, KERNEL_SHARE)


def pairings(snapshot: Snapshot) -> dict[str, Pairing]:
    read = {extension.distribution: extension for extension in snapshot.extensions}
    found = {}
    for name, entry in extension_entries().items():
        package, build = snapshot.installed.get(name), snapshot.build(entry.framework)
        if package and build:
            extension = read.get(name) or extension_by_version(entry, package.version)
            found[name] = Pairing(entry=entry, package=package, extension=extension, build=build)
    return found
