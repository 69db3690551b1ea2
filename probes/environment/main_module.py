"""The module that a distribution is imported by."""

import re

from probes.environment.distributions import Distribution
from probes.environment.metadata import origin_of

_MODULE = re.compile(r"(?!(tests?|testing|docs?|examples?|benchmarks?|scripts|tools|setup|build)$)[A-Za-z]\w*")


def main_module(distribution: Distribution) -> str | None:
    """The one named after it, or else its largest outermost package, or its only module."""
    namesake = distribution.folder_name.replace("-", "_")
    files = distribution.recorded_files()
    if f"{namesake}/__init__.py" in files or f"{namesake}.py" in files:
        return namesake
    packages = [path.split("/")[:-1] for path in files if path.endswith("/__init__.py")]
    packages = [parts for parts in packages if all(map(_MODULE.fullmatch, parts))]
    if packages:
        depth = min(map(len, packages))
        outermost = [parts for parts in packages if len(parts) == depth]
        return ".".join(max(outermost, key=lambda parts: _files_under(parts, files)))
    # An editable install and an egg record none of their code.
    alone = {path.partition(".")[0] for path in files if re.fullmatch(r"[^/]+\.(py|so|pyd)", path)}
    alone.update((distribution.read_text("top_level.txt") or "").split())
    modules = list(filter(_MODULE.fullmatch, alone))
    if len(modules) == 1:
        return modules[0]
    if namesake in modules or not files or origin_of(distribution) == "editable":
        return namesake
    return None


def _files_under(parts: list[str], files: list[str]) -> int:
    folder = "/".join(parts) + "/"
    return sum(path.startswith(folder) for path in files)
