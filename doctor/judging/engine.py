"""Runs every rule on a snapshot."""

import msgspec

from doctor.judging.candidates import Candidate, candidates_of
from doctor.judging.case import Case
from doctor.judging.causes import ordered
from doctor.judging.messages import case_of
from doctor.judging.outcomes import Outcome, Problem
from doctor.judging.rule import Rule, Rules
from doctor.judging.side_libraries import weighed
from probes.model.snapshot import Snapshot


class Judgement(msgspec.Struct, frozen=True, kw_only=True):
    case: Case
    outcomes: list[tuple[Rule, Outcome]]  # at least one for each rule
    candidates: list[Candidate]  # causes first


def judge(snapshot: Snapshot, rules: Rules) -> Judgement:
    case = case_of(snapshot, rules)
    outcomes: list[tuple[Rule, Outcome]] = []
    candidates: list[Candidate] = []
    for rule in rules.values():
        own = rule.outcomes(case)
        outcomes += [(rule, outcome) for outcome in own]
        candidates += candidates_of(rule, [outcome for outcome in own if isinstance(outcome, Problem)], case)
    candidates = weighed(candidates, case)
    if snapshot.untrusted and not (snapshot.from_screen or snapshot.is_pinned):
        from doctor.judging.relevance import relevant  # a quick check does without it

        candidates = relevant(candidates, case)
    return Judgement(case=case, outcomes=outcomes, candidates=ordered(candidates, untrusted=snapshot.untrusted))
