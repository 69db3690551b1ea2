"""Whether a framework's known extensions fit it and the card."""

from doctor.judging.case import Case
from doctor.judging.rule import IMPORT, Said, rule
from doctor.judging.stages import Stage
from probes.wording import N_


@rule("package.abi-mismatch", Stage.BUILD, title=N_("x"), page=N_("x"), explains=(*IMPORT, "package.conflict"))
def placeholder(case: Case) -> Said:
    yield from ()
