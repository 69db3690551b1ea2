"""A driver that is older than the card, or than the build's CUDA."""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, rule
from doctor.judging.stages import Stage
from doctor.rules.common import DRIVER_EFFECTS, named
from fixes import wants
from fixes.knowledge import compatibility
from fixes.knowledge.releases import neighbours
from probes.model.builds import Build
from probes.model.nvidia import Driver
from probes.versions import major, older, series
from probes.wording import N_, _


@rule(
    "driver.too-old",
    Stage.DRIVER,
    title=N_("The driver is older than the build's CUDA needs"),
    page=N_(
        "Up to CUDA 10.2 each toolkit has its own minimum. From 11, any driver of the same major will do: 450 for "
        "CUDA 11, 525 for 12, 580 for 13. An older build often avoids a new driver."
    ),
    goal="cuda",
    explains=(*DRIVER_EFFECTS, "cuda.*", "cudnn.*"),
    wants=(wants.WorkingBuild(or_newer_driver=True),),
    ask="nvidia-smi",
)
def too_old(case: Case) -> Said:
    snapshot, driver = case.snapshot, case.need(case.snapshot.driver)
    for card in case.cards:
        first = compatibility.tables().first_branch.get(card.capability or "")
        if first and not card.answers and older(driver.version, str(first)):
            yield Problem(
                title=_("Driver {version} is older than the {card}", version=driver.version, card=card.name),
                evidence=(_("it needs branch {branch} or later", branch=first),),
                wants=(wants.Driver(),),
            )
            return
    for build in snapshot.builds:
        cuda = _built_for(case, build)
        minimum = compatibility.minimum_driver(cuda, snapshot.os)
        if _cannot_run(driver, cuda, minimum):
            yield Problem(
                title=_(
                    "{build} is built for CUDA {cuda}, which this driver cannot run",
                    build=named(build),
                    cuda=series(cuda),
                ),
                evidence=(cite(snapshot.driver, _what_it_runs(driver)), _what_it_needs(cuda, minimum)),
                framework=build.framework,
            )


def _cannot_run(driver: Driver, cuda: str | None, minimum: str | None) -> bool:
    """The driver's own word on its limit comes before the table's."""
    if driver.cuda_ceiling:
        return compatibility.ceiling_too_low(driver.cuda_ceiling, cuda)
    return older(driver.version, minimum)


def _what_it_runs(driver: Driver) -> str:
    if not driver.cuda_ceiling:
        return _("driver {version}", version=driver.version)
    if not driver.version:
        return _("the driver runs CUDA up to {cuda}", cuda=driver.cuda_ceiling)
    return _("driver {version} runs CUDA up to {cuda}", version=driver.version, cuda=driver.cuda_ceiling)


def _what_it_needs(cuda: str | None, minimum: str | None) -> str:
    if minimum:
        return _("CUDA {cuda} needs driver {branch} or later", cuda=series(cuda), branch=major(minimum))
    return _("CUDA {cuda} needs a newer one", cuda=series(cuda))


def _built_for(case: Case, build: Build) -> str | None:
    if case.snapshot.partial and case.cuda_starts:  # the framework itself has said so
        return None
    if build.cuda or not (case.snapshot.untrusted and case.shows("validation.cpu-fallback", "driver.too-old")):
        return build.cuda
    majors = {major(row.cuda) for row in neighbours(build.framework, build.version) if case.snapshot.os != "windows"}
    return str(majors.pop()) if len(majors) == 1 else None
