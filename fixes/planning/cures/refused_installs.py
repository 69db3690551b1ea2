"""An installer found no wheel: the name, index, Python or release with which it would."""

from fixes.knowledge.published import Published, published_of, variants_of
from fixes.planning.draft import Draft
from probes.catalog.entry import Entry
from probes.catalog.libraries import entries, owner_of
from probes.catalog.modules import is_listed, listed_supplier
from probes.model.logs import Refusal
from probes.requirements import requirement_name, within
from probes.versions import older
from probes.wording import _
from probes.wording.lists import passage


def find_a_wheel(draft: Draft, refusal: Refusal) -> None:
    pip, entry = draft.situation.pip, owner_of(refusal.package)
    meant = listed_supplier(refusal.package.replace("-", "_"))
    if meant and requirement_name(meant) != refusal.package:
        summary = _("The package to install is {meant}, not {package}.", meant=meant, package=refusal.package)
        draft.advise(summary, pip("install", meant))
        return
    rows = published_of(entry.name) if entry else []
    if entry and refusal.version:
        rows = variants_of(entry.name, refusal.version)
    elif refusal.specifier:
        rows = [row for row in rows if within(row.last, refusal.specifier)]
    if "+" in (refusal.version or "") and _from_its_own_index(draft, refusal, rows):
        return
    if entry and _for_an_intel_mac(draft, entry):
        return
    if entry and rows:
        _on_its_pythons(draft, entry, refusal, rows[-1])
    else:
        draft.advise(_without_release_data(refusal, entry), pip("install", "--upgrade", "pip"))


def _from_its_own_index(draft: Draft, refusal: Refusal, rows: list[Published]) -> bool:
    """False where that index has no wheel for this Python either."""
    release, _plus, tag = (refusal.version or "").partition("+")
    owner = next((entry for entry in entries() if refusal.package.startswith(entry.related)), None)
    if not (owner and owner.install.tagged_index):
        return False
    pip = draft.situation.pip
    if draft.snapshot.os == "macos":
        summary = _("A Mac has no {tag} build. Install the plain one.", tag=tag)
        draft.advise(summary, pip("install", f"{refusal.package}=={release}"))
        return True
    if rows and not rows[-1].has_wheel_for(draft.situation.python_series):
        return False
    tags = dict.fromkeys(("cpu", *(row.tag for row in rows or published_of(owner.name) if row.tag)))
    if tag in tags or tag.startswith("rocm"):
        summary = _(
            "The {tag} builds are on {library}'s own index, which the installer must be given.",
            tag=tag,
            library=owner.label,
        )
        index = owner.install.tagged_index.format(tag=tag)
        draft.advise(summary, pip("install", f"{refusal.package}=={refusal.version}", "--extra-index-url", index))
        return bool(rows and draft.situation.python_series)
    summary = _(
        "No {tag} build of this release is known. Ask for one of {tags}, from its folder of {index}.",
        tag=tag,
        tags=", ".join(tags),
        index=owner.install.tagged_index.format(tag=""),
    )
    draft.advise(summary)
    return True


def _for_an_intel_mac(draft: Draft, entry: Entry) -> bool:
    system = draft.situation.system
    if not (system and (system.os, system.architecture) == ("macos", "x86_64") and entry.metal):
        return False
    last = entry.metal.on_intel
    rows = variants_of(entry.name, last[0].partition("==")[2]) if last else []
    if rows:
        summary = _(
            "The last release for Intel Macs is {packages}. Install it in an environment on Python {first} to {last}.",
            packages=", ".join(last),
            first=rows[-1].python_range[0],
            last=rows[-1].python_range[1],
        )
        draft.advise(summary)
    return bool(rows)


def _on_its_pythons(draft: Draft, entry: Entry, refusal: Refusal, row: Published) -> None:
    python, (first, last) = draft.situation.python_series, row.python_range
    wheels = _(
        "{library} {release} has wheels for 64-bit Python {first} to {last}.",
        library=entry.label,
        release=row.series,
        first=first,
        last=last,
    )
    if python and row.has_wheel_for(python):
        cure = _(
            "Upgrade pip, and check that this Python is 64-bit, that the index or wheel file is for it, and that the "
            "system is not too old or on Arm."
        )
    else:
        cure = _("Make an environment on one of those, and upgrade pip there.")
    draft.advise(passage(wheels, cure))
    later = [one for one in published_of(entry.name) if python and one.has_wheel_for(python)]
    if refusal.version and later and older(last, python):
        summary = _("Or keep Python {python}, and ask for {release} or later.", python=python, release=later[0].series)
        draft.advise(summary)


def _without_release_data(refusal: Refusal, entry: Entry | None) -> str:
    if refusal.pythons:
        return _(
            "The installer passed over releases that need Python {pythons}. Make an environment on such a Python, "
            "or install a release of {package} for this one.",
            pythons=refusal.pythons,
            package=refusal.package,
        )
    if older(refusal.newest_offered, refusal.version):
        return _(
            "The newest {package} for this Python and system is {newest}. Install that, or check the number, or use "
            "a newer Python. Upgrade pip first.",
            package=refusal.package,
            newest=refusal.newest_offered,
        )
    cure = _(
        "Use a 64-bit Python of a release that {package} has wheels for, which may be an older Python or a newer; "
        "or install a release of it that has a wheel for this Python. Upgrade pip first.",
        package=entry.label if entry else refusal.package,
    )
    if entry or is_listed(refusal.package):
        return cure
    return passage(_("Check how {package} is spelt.", package=refusal.package), cure)
