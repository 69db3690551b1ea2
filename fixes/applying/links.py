"""Makes installed CUDA libraries reachable without activation, as an editor or a notebook needs."""

import os

from probes.access.files import listing
from probes.binaries.headers import linked_names
from probes.builds.preloads import preload_file, preload_text
from probes.catalog.libraries import entry_of
from probes.model.builds import Build, Copy
from probes.model.cuda_names import CUDA_LIBRARY, component
from probes.versions import numbers


def sources(build: Build) -> dict[str, str]:
    """Name and file of each unreachable library, of its sister files, and of whatever those link."""
    waiting = []
    for library in build.libraries:
        usable = [copy for copy in library.others if not copy.damaged]
        if library.is_unreachable and usable:
            waiting.append(max(usable, key=_merit).path)
    found: dict[str, str] = {}
    while waiting:
        folder, name = os.path.split(waiting.pop(0))
        if name not in found:
            found[name] = os.path.join(folder, name)
            sisters = (n for n in listing(folder) if component(n) == component(name) and _suffix(n) == _suffix(name))
            wanted = (*sisters, *filter(CUDA_LIBRARY.fullmatch, linked_names(found[name])))
            waiting += filter(os.path.isfile, (os.path.join(folder, other) for other in wanted))
    return found


def _merit(copy: Copy) -> tuple[bool, tuple[int, ...]]:
    return copy.is_environments_own, numbers(copy.version)


def _suffix(name: str) -> str:
    return name.partition(".so")[2]


def link(build: Build, *, windows: bool) -> None:
    found = sources(build)
    if not (found and build.link_folder):
        return
    os.makedirs(build.link_folder, exist_ok=True)
    if windows:  # there frameworks search PATH, and a .pth file runs at every start of Python
        folders = ";".join(dict.fromkeys(map(os.path.dirname, found.values()))) + ";"
        names = (f"accel_doctor_cuda_{number}.pth" for number in range(1, 1000))
        name = next(name for name in names if not os.path.exists(os.path.join(build.link_folder, name)))
        with open(os.path.join(build.link_folder, name), "x", encoding="ascii") as file:
            file.write(f"import os; os.environ['PATH'] = {folders!a} + os.environ.get('PATH', '')\n")
        return
    if build.needs_preloading:
        module = entry_of(build.framework).module
        text = preload_text(build.link_folder, module, found.values())
        with open(preload_file(build.link_folder, module), "w", encoding="ascii") as file:
            file.write(text)
        return
    for name, source in list(found.items()):  # some builds ask for a name without its version
        if any(library.soname == name.rpartition(".")[0] for library in build.libraries):
            found[name.rpartition(".")[0]] = source
    for name, source in found.items():
        place = os.path.join(build.link_folder, name)
        if os.path.islink(place) and not os.path.exists(place):
            os.remove(place)
        if not os.path.exists(place):
            os.symlink(os.path.relpath(source, os.path.realpath(build.link_folder)), place)
