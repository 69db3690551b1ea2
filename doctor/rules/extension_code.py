"""Whether a framework's extensions have code for the card."""

from doctor.judging.case import Case, cite
from doctor.judging.outcomes import Problem
from doctor.judging.rule import Said, check_for
from doctor.results.report import Severity
from doctor.rules.common import identity, one_per_capability, severity_among
from doctor.rules.extension_severity import unless_pasted, weighed, would_hide_a_message
from fixes.knowledge import kernels
from fixes.knowledge.extensions import KERNEL_SHARE
from fixes.knowledge.pairings import Pairing, pairings
from fixes.wants import FittingExtension
from probes.model.facts import seen
from probes.model.nvidia import Card
from probes.wording import _


# It names no goal, which would make it a prediction that the framework's own work on the GPU refutes.
@check_for("gpu.not-in-build")
def extension_without_code(case: Case) -> Said:
    if "cuda" not in case.goals:
        return
    for pairing in pairings(case.snapshot).values():
        cards = [card for card in case.cards if _framework_runs_on(pairing, card)]
        unfit = [card for card in cards if pairing.fit(card) != "native"]
        for card in one_per_capability(unfit):
            predicted = _predicted(pairing, card, severity_among(unfit, cards))
            severity = weighed(case, pairing, predicted, concerns_kernels=True)
            if not would_hide_a_message(case, "gpu.not-in-build", severity):
                yield _without_code(case, pairing, card, severity)


def _framework_runs_on(pairing: Pairing, card: Card) -> bool:
    """Where it does not, that is the fault, and its cure moves the extensions too."""
    build = pairing.build
    if build.accelerator != "cuda" or not card.capability or kernels.below_floor(card.capability):
        return False
    code = seen(build.kernels)
    return not code or kernels.fit_under_cuda(code, card.capability, build.cuda) == "native"


def _predicted(pairing: Pairing, card: Card, with_other_cards: Severity | None) -> Severity:
    if pairing.entry.kernels_are_optional:
        return "note"
    if with_other_cards:
        return with_other_cards
    return "warning" if pairing.fit(card) == "ptx" else "error"


def _without_code(case: Case, pairing: Pairing, card: Card, severity: Severity) -> Problem:
    if pairing.fit(card) == "ptx":
        title = _(
            "{extension} has only PTX for the {card}, so its first start is slow",
            extension=pairing.label,
            card=card.name,
        )
    else:
        title = _("{extension} has no code for the {card}", extension=pairing.label, card=card.name)
    if pairing.kernels:
        code = _("the build holds code for {targets}", targets=kernels.describe_main(pairing.kernels, KERNEL_SHARE))
    else:
        code = _("it needs capability {capability} or higher", capability=pairing.lowest_capability)
    return Problem(
        title=title,
        evidence=(cite(case.snapshot.cards, identity(card)), code),
        severity=unless_pasted(case, severity),
        framework=pairing.build.framework,
        packages=(pairing.name, pairing.build.distribution),
        wants=(FittingExtension(distribution=pairing.name),),
        explains=False,  # what the rule explains are the framework's own troubles
    )
