"""Each area's facts in full, as tables."""

from collections.abc import Callable, Iterator

from doctor.render.areas import host, matmul, nvidia, platforms
from doctor.render.table import Table
from doctor.results.assessment import AssessedReport
from probes.model.facts import Seen

_TABLES: dict[str, Callable[[AssessedReport], Iterator[Table]]] = {
    "cpu": host.cpu,
    "nvidia": nvidia.cards_and_driver,
    "cuda": nvidia.cuda,
    "opencl": platforms.opencl,
    "metal": platforms.metal,
    "rocm": platforms.rocm,
    "tpu": platforms.tpu,
    "packages": host.packages,
    "matmul": matmul.timings,
}


def area_tables(assessed: AssessedReport, area: str) -> list[Table]:
    tables = list(_TABLES[area](assessed))
    if area in ("opencl", "metal", "rocm", "tpu"):
        tables += matmul.timings(assessed)
    return tables


def every_table(assessed: AssessedReport) -> list[Table]:
    """For a report: the areas that have something to say."""
    snapshot, areas = assessed.report.snapshot, dict(_TABLES)
    if not isinstance(snapshot.cards, Seen):
        del areas["cuda"]
    return [table for tables in areas.values() for table in tables(assessed) if table.rows]
