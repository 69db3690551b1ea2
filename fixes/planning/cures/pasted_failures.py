"""The cure for a pasted traceback. Nothing can be tried, so it names the packages, and a release where one is known."""

from fixes.knowledge.advice import INSTALL_VISUAL_CPP
from fixes.knowledge.pythons import has_wheel, last_python
from fixes.planning.cures.extensions import fit_extension
from fixes.planning.draft import Draft
from fixes.wants import Command
from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import NUMPY, entry_of, is_framework, owner_of
from probes.model.failures import Failure, Party
from probes.requirements import is_plain, requirement_name
from probes.versions import numbers, series, untagged
from probes.wording import _
from probes.wording.lists import both, joined, passage


def cure_pasted(draft: Draft, failure: Failure) -> None:
    pins = tuple(pin for pin in failure.pins if is_plain(pin))
    if failure.lack == "module" and pins:
        summary = _(
            "Install {packages} with the Python that runs the program. If the project has a requirements.txt, install "
            "that instead.",
            packages=", ".join(pins),
        )
        draft.advise(summary, draft.situation.pip("install", "--upgrade", *pins))
    elif pins:
        _pin(draft, failure, pins)
    elif failure.lack == "binary":
        rebuild(draft, failure.asker, failure.provider)
    elif failure.lack == "library-version":
        asker = failure.asker or _("the package")
        draft.advise(
            _("Install an older build of {package}, or build it from source on this system.", package=str(asker))
        )
    elif failure.lacking_code == "standard":
        summary = _(
            "Upgrade {package}, or use an older Python, which this release was written for.",
            package=str(failure.asker or _("the package")),
        )
        draft.advise(summary, *_upgrade(draft, failure.asker))
    elif failure.lack:
        _either_way(draft, failure)
    else:
        reinstall(draft, list(failure.owners))


def meet_demands(draft: Draft, requirements: tuple[str, ...]) -> None:
    summary = _("Install or upgrade {packages}, as the message asks.", packages=", ".join(requirements))
    if any(is_framework(requirement_name(requirement)) for requirement in requirements):
        draft.advise(passage(summary, _("Take the framework from the index that its present build came from.")))
    else:
        draft.advise(summary, draft.situation.pip("install", "--upgrade", *requirements))
    if any(is_framework(requirement_name(requirement)) for requirement in requirements):
        draft.advise(_("Or keep the framework, and install an older release of the package that asks."))


def _upgrade(draft: Draft, *parties: Party | None) -> list[Command]:
    """A folder's name is not known to be the package's, and a framework's build must not be swapped unasked."""
    names = [party.name for party in parties if party and not party.is_folder and not is_framework(party.name)]
    return [draft.situation.pip("install", "--upgrade", *dict.fromkeys(names))] if names else []


def _pin(draft: Draft, failure: Failure, pins: tuple[str, ...]) -> None:
    pin, provider = pins[0], failure.provider.name if failure.provider else ""
    if "<" in pin:
        summary = _("Install an older {package}, which still has what is missing: {pin}.", package=provider, pin=pin)
    else:
        summary = _("Upgrade to a newer {package}, which has what is missing: {pin}.", package=provider, pin=pin)
    if not has_wheel(pin, draft.situation.python_series):
        on_an_older_python(draft, pins)
    elif not is_framework(provider):
        draft.advise(summary, draft.situation.pip("install", *pins))
    else:
        draft.advise(passage(summary, _("Do that in a new environment, on a Python that it has wheels for.")))
    if failure.asker and "<" in pin:
        summary = _("Or upgrade {package}, whose later releases may do without it.", package=failure.asker.name)
        draft.advise(summary, *_upgrade(draft, failure.asker))


def on_an_older_python(draft: Draft, pins: tuple[str, ...]) -> None:
    """For pins that have no wheel for the ticket's Python."""
    summary = _(
        "Make a new environment on Python {last}, and install {packages} there: there is no such wheel for {python}.",
        last=min(filter(None, map(last_python, pins)), key=numbers),
        packages=", ".join(pins),
        python=draft.situation.python_series,
    )
    draft.advise(summary)


def _either_way(draft: Draft, failure: Failure) -> None:
    provider, asker = failure.provider, failure.asker
    if not provider:
        names = ", ".join(party.name for party in failure.owners[:3]) or _("the libraries")
        if any("transformers_modules" in frame.path or "tokenization_" in frame.path for frame in failure.frames):
            draft.advise(_("Install the older transformers that the model's config.json or README names."))
        summary = _(
            "Install the releases of {packages} that the project's requirements name (python -m pip install "
            "-r requirements.txt), or upgrade them together.",
            packages=names,
        )
        draft.advise(summary, *_upgrade(draft, *failure.owners[:3]))
        return
    summary = _(
        "Install the release of {package} that the project's requirements name. If they name none, first try to "
        "upgrade {packages}.",
        package=provider.name,
        packages=both(provider.name, asker.name if asker else None),
    )
    draft.advise(summary, *_upgrade(draft, provider, asker))
    summary = _(
        "If it still fails, the name has been removed: downgrade to an older {package}, from the time of {asker}.",
        package=provider.name,
        asker=str(asker or _("the program")),
    )
    draft.advise(summary)


def rebuild(draft: Draft, asker: Party | None, provider: Party | None) -> None:
    if provider and provider.name == NUMPY:
        summary = _("Upgrade the package that fails to import, so that it fits this NumPy; or install numpy<2.")
        draft.advise(summary, *_upgrade(draft, asker))
        return
    if asker and fit_extension(draft, asker.name):
        return
    framework = provider.name if provider else entry_of(draft.snapshot.log.library or "").label or _("framework")
    extension = extension_entries().get(asker.name if asker else "")
    if asker and extension and not (extension.builds_from_source or extension.wheel_page or _has_release(provider)):
        summary = _(
            "Install {package} and {framework} again together, in one command and from one index, so that it gets the "
            "{framework} that it was built for; or rebuild {package} from source against this one.",
            package=asker.name,
            framework=framework,
        )
        together = draft.situation.pip("install", "--force-reinstall", asker.name, extension.framework)
        draft.advise(summary, *([together] if draft.snapshot.os == "linux" else []))
        return
    summary = _(
        "Install {package} in a build for the installed {framework} and its CUDA; or rebuild it from source against "
        "that {framework}, after deleting its build folder. Keep that {framework} as it is.",
        package=asker.name if asker else _("the extension"),
        framework=framework,
    )
    draft.advise(summary, *_fitting(draft, asker, provider) if asker and not asker.is_folder else ())


def _has_release(party: Party | None) -> bool:
    return party is not None and len(numbers(party.version)) > 2 and "dev" not in party.version


def _fitting(draft: Draft, asker: Party, provider: Party | None) -> list[Command]:
    extension, entry = extension_entries().get(asker.name), owner_of(provider.name) if provider else None
    version = provider.version if provider else ""
    tag = version.partition("+")[2]
    pip = draft.situation.pip
    if extension and extension.wheel_page and tag and "dev" not in version:
        page = extension.wheel_page.format(series=series(version), tag=tag)
        return [pip("install", "--force-reinstall", "--no-deps", asker.name, "--find-links", page)]
    if extension and not extension.builds_from_source and entry and _has_release(provider):
        # With the framework held, the installer takes the release that asks for it.
        index = entry.install.tagged_index if tag and extension.on_framework_index else None
        options = ("--index-url", index.format(tag=tag)) if index else ()
        return [pip("install", "--upgrade", asker.name, f"{entry.install_name}=={untagged(version)}", *options)]
    return [pip("install", "--force-reinstall", "--no-deps", "--no-cache-dir", "--no-build-isolation", asker.name)]


def reinstall(draft: Draft, parties: list[Party], framework: str | None = None) -> None:
    names = [party.name for party in parties] or [entry_of(framework).install_name if framework else _("the package")]
    if draft.snapshot.os == "windows":
        summary = _(
            "On Windows, a DLL most often fails to load for lack of Microsoft's Visual C++ Redistributable, or of the "
            "CUDA and cuDNN releases that a GPU build needs on PATH, or because the CPU has no AVX. Install the first."
        )
        if any(
            "DLL" in symptom.text or ".dll" in symptom.text or "native" in symptom.text
            for symptom in draft.snapshot.symptoms
        ):
            draft.advise(summary, *INSTALL_VISUAL_CPP.commands)
    summary = _(
        "Uninstall {packages}, and install again in releases that belong together, best in a new environment.",
        packages=joined(*names[:3]),
    )
    draft.advise(summary, *_upgrade(draft, *parties[:3]))
