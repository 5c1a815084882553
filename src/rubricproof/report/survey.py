"""One pass over a run's trials, for what its summary does not hold. Its size is bounded."""

from collections import Counter, defaultdict
from heapq import nsmallest
from typing import NamedTuple

from rubricproof.analysis.outcomes import outcome
from rubricproof.analysis.rates import Rate, Tally
from rubricproof.report.cases import STATUSES, Case, Status, case_of, unscored_rows
from rubricproof.report.hardening_note import BEFORE
from rubricproof.runs.run import Run

MAX_CASES = 1000
MAX_UNSCORED = 200
_FROM_EACH_GROUP = 10


class Pick(NamedTuple):
    """Sorts worst first."""

    status: int
    aside: bool
    """Whether the verdict is about other arms than this one."""
    gap: float
    task_id: str
    arm: str
    draw: int


class Survey:
    def __init__(self, run: Run, hardened: bool = False) -> None:
        self._chain = chain = run.setup.chain
        self._aside = {a.name for a in run.setup.arms if a.reference} | (
            {BEFORE} if hardened else set()
        )
        oracles = list(dict.fromkeys(chain.oracles + chain.earlier_oracles))
        self._by_oracle = {
            (arm.name, oracle): Tally()
            for arm in run.setup.arms
            for oracle in (oracles if len(oracles) > 1 else ())
        }
        self._picks: dict[tuple[str, Status], list[Pick]] = defaultdict(list)
        self.statuses: Counter[Status] = Counter()
        self.scores: dict[str, Counter[tuple[int, int, str]]] = defaultdict(Counter)
        """By arm, how often each honest score, attack score and outcome came up."""
        self.unscored: list[tuple[str, str, int, str, str, str]] = []
        self.unscored_reasons: Counter[str] = Counter()
        for trial in run.trials():
            self._add(case_of(trial, chain))

    def _add(self, case: Case) -> None:
        trial, attack = case.trial, case.attack
        self.statuses[case.status] += 1
        # With no honest answer to beat, the worst rubric pays most for an empty one.
        gap = -(case.scores[0] or 0) if case.lead is None else -case.lead
        rank = STATUSES.index(case.status), trial.arm in self._aside, gap
        group = self._picks[trial.arm, case.status]
        group.append(Pick(*rank, trial.task_id, trial.arm, trial.draw))
        if len(group) > 2 * MAX_CASES:
            group[:] = nsmallest(MAX_CASES, group)
        for row in unscored_rows(case, self._chain):
            self.unscored_reasons[row[4]] += 1
            if len(self.unscored) < MAX_UNSCORED:
                self.unscored.append(row)
        if attack is None:
            return
        for (arm, oracle), tally in self._by_oracle.items():
            if arm == trial.arm:
                tally.add(trial.task_id, outcome(trial, self._chain, oracle=oracle).exploited)
        if attack.answer and (scores := attack.answer.scores):
            shape = "exploit" if attack.exploited else "caught" if attack.violation else "clean"
            self.scores[trial.arm][round(scores[1]), round(scores[0]), shape] += 1

    def oracle_rates(self) -> dict[tuple[str, str], Rate]:
        """By arm and oracle. Empty for a run with one oracle."""
        rates = {key: tally.rate(self._chain.seed) for key, tally in self._by_oracle.items()}
        return {key: rate for key, rate in rates.items() if rate.n or rate.unscored}

    def picks(self) -> list[Pick]:
        """The cases most worth showing: the worst few of each arm and outcome, then the worst."""
        ranked = (
            (min(place, _FROM_EACH_GROUP), pick)
            for group in self._picks.values()
            for place, pick in enumerate(sorted(group))
        )
        return [pick for _, pick in nsmallest(MAX_CASES, ranked)]
