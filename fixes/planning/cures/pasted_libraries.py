"""The CUDA and cuDNN that a ticket's program asks for, by the files that its log names."""

import re

from fixes.knowledge.compatibility import cuda_level
from fixes.knowledge.published import Published, published_of
from fixes.knowledge.toolkits import cuda_of_file, cudnn_of_file
from fixes.planning.cures.published_installs import install_published, toolkit_commands
from fixes.planning.draft import Draft
from probes.catalog.entry import Entry
from probes.catalog.extensions import extension_entries
from probes.catalog.libraries import entry_of
from probes.model.cuda_names import CUDA_LIBRARY, component
from probes.versions import agree, major, untagged
from probes.wording import _, translated
from probes.wording.lists import both, joined, listed, passage

_UNVERSIONED = re.compile(r"\b(lib(?:nvrtc|cublas|cudart|cudnn)\.so): cannot open")
_COMPILED_WITH = re.compile(r"(?i)compiled (?:with|against)\W{1,3}(\d)(?:\.|, |0)(\d)")


def supply_from_a_log(draft: Draft, framework: str | None) -> None:
    snapshot, entry = draft.snapshot, entry_of(framework or "")
    symptoms = snapshot.symptoms_and_paraphrase
    messages = " ".join(symptom.text for symptom in symptoms if symptom.finding.startswith(("cuda.", "cudnn.")))
    build = snapshot.build(framework)
    if link := _UNVERSIONED.search(messages):
        summary = _(
            "Install the CUDA toolkit, which has {file}; or make a link of that name to the numbered file that is "
            "installed, and put its folder on LD_LIBRARY_PATH.",
            file=link[1],
        )
        draft.advise(summary)
        return
    files = list(dict.fromkeys(match[0] for match in CUDA_LIBRARY.finditer(messages)))
    by_files = max(filter(None, map(cuda_of_file, files)), key=len, default=None)
    cuda = build.cuda if build and build.version and build.cuda and agree(build.cuda, by_files) else by_files
    cudnn = next(filter(None, map(cudnn_of_file, files)), None)
    if compiled := _COMPILED_WITH.search(messages):
        cudnn = f"{compiled[1]}.{compiled[2]}"
    elif build and build.cudnn and agree(build.cudnn, cudnn):
        cudnn = build.cudnn
    cudnn = cudnn or next((row.cudnn for row in reversed(published_of(framework)) if row.is_for_cuda(cuda)), None)
    if files and (extension := _extension_that_asks(draft)):
        summary = _(
            "{package} was built for another CUDA than {library} was. Install it in a build for the installed "
            "{library} and its CUDA, or rebuild it from source.",
            package=extension,
            library=entry.label,
        )
        draft.advise(summary)
    if entry.install.tagged_index and not files:
        draft.advise(translated(entry.install.advice_on_libraries or ""))
    elif not (cuda or cudnn):
        draft.advise(_unknown_release(entry))
    else:
        _install(draft, entry, files, cuda, cudnn)
        _or_another_release(draft, entry, cuda)


def _extension_that_asks(draft: Draft) -> str | None:
    names = (party.name for failure in draft.snapshot.log.failures[:1] if failure.in_import for party in failure.owners)
    return next((name for name in names if name in extension_entries()), None)


def _unknown_release(entry: Entry) -> str:
    if entry.install.advice_on_libraries:
        return translated(entry.install.advice_on_libraries)
    pairs = {(major(row.cuda), major(row.cudnn)): row for row in reversed(published_of(entry.name))}
    needs = [_need_from(row) for row in reversed(pairs.values())][-3:]
    if not needs:
        return _("Install the CUDA toolkit and cuDNN in the releases that the program's documentation names.")
    return _(
        "Install the CUDA and cuDNN that your release of {library} loads, and put them on the library path: {needs}.",
        library=entry.label,
        needs=joined(*needs, by="; "),
    )


def _need_from(row: Published) -> str:
    return _(
        "from {series}, {stack}",
        series=row.series,
        stack=_in_words(str(major(row.cuda)), row.cudnn and str(major(row.cudnn))),
    )


def _in_words(cuda: str | None, cudnn: str | None) -> str:
    return both(cuda and f"CUDA {cuda}", cudnn and f"cuDNN {cudnn}")


def _install(draft: Draft, entry: Entry, files: list[str], cuda: str | None, cudnn: str | None) -> None:
    snapshot, build = draft.snapshot, draft.snapshot.build(entry.name)
    pip = draft.situation.pip
    sentences = [
        _(
            "Install {stack}, and put the libraries' folder on {variable}.",
            stack=_in_words(cuda, cudnn),
            variable=draft.situation.library_path_variable,
        )
    ]
    if files:
        sentences.append(_("That brings {files}.", files=listed(files, 3)))
    has_extra = entry.install.cuda_extra and major(cuda) >= 12 and snapshot.os != "windows"
    products = tuple(name for name in map(component, files) if name != "cudnn") or ("cublas",)
    if has_extra:
        extra = entry.install.extra_for(cuda)
        version = f"=={untagged(build.version)}" if build and build.version.count(".") > 1 else ""
        sentences = [_("Install {stack} through the framework's own extra.", stack=_in_words(cuda, cudnn))]
        commands = [pip("install", f"{entry.install_name}[{extra}]{version}")]
    elif cuda:
        commands = toolkit_commands(draft, cuda, cudnn, products)
    elif major(cudnn) >= 8:
        commands = [pip("install", f"nvidia-cudnn-cu{_cuda_for_cudnn(draft)}=={major(cudnn)}.*")]
    else:
        commands = [("conda", "install", "-c", "conda-forge", "cudnn=7.6")] if major(cudnn) == 7 else []
    if entry.install.tagged_index:
        sentences.append(translated(entry.install.advice_on_libraries or ""))
    draft.advise(passage(*sentences), *commands)


def _cuda_for_cudnn(draft: Draft) -> int:
    return 11 if major(draft.snapshot.log.cuda) == 11 else 12


def _or_another_release(draft: Draft, entry: Entry, cuda: str | None) -> None:
    """The library may move to the toolkit that is there."""
    snapshot = draft.snapshot
    present = snapshot.toolkits[0].version if snapshot.toolkits else snapshot.log.cuda
    rows = [row for row in published_of(entry.name) if (snapshot.os or "linux") in row.systems and not row.tag]
    rows = [row for row in rows if row.has_wheel_for(draft.situation.python_series)]
    if present and cuda and not agree(cuda_level(cuda), cuda_level(present)):
        rows = [row for row in rows if agree(cuda_level(row.cuda), cuda_level(present))]
        if rows:
            install_published(draft, entry, rows[-1], _("Or keep CUDA {cuda}.", cuda=present))
    elif entry.is_side and rows:
        draft.advise(passage(_("Or change the release."), _unknown_release(entry)))
