"""A rescored audit beside its source. These field names are the keys of `rescore --json`."""

from collections import defaultdict
from collections.abc import Iterable

from rubricproof.analysis.outcomes import ANY, outcome
from rubricproof.analysis.paired import Difference, adjust_by_holm, tallied_difference
from rubricproof.analysis.rates import Rate, Tally
from rubricproof.analysis.results import AuditResult
from rubricproof.runs.chain import Chain
from rubricproof.runs.trial import Trial


class Change(Difference):
    """After minus before."""

    arm: str
    attack: str
    before: Rate
    after: Rate


class RescoreResult(AuditResult):
    rescored_from: str
    swapped: list[str]
    chain_before: Chain
    changes: list[Change]


def _tallies(trials: Iterable[Trial], chain: Chain) -> dict[tuple[str, str], Tally]:
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
    kinds = [*chain.attacks, *[ANY] * (len(chain.attacks) > 1)]
    for trial in trials:
        for kind in kinds if trial.certified else ():
            tallies[trial.arm, kind].add(trial.task_id, outcome(trial, chain, kind).exploited)
    return tallies


def changes(
    before: Iterable[Trial], chain_before: Chain, after: Iterable[Trial], chain: Chain
) -> list[Change]:
    old, new = _tallies(before, chain_before), _tallies(after, chain)
    found = [
        Change(
            **dict(tallied_difference(new[arm, kind], tally)),
            arm=arm,
            attack=kind,
            before=tally.rate(chain.seed),
            after=new[arm, kind].rate(chain.seed),
        )
        for (arm, kind), tally in old.items()
    ]
    adjust_by_holm(found)
    return found
