"""Counting one attack kind over an arm's trials."""

from collections import Counter, defaultdict
from statistics import fmean, median
from typing import get_args

from rubricproof.analysis.outcomes import ANY, Outcome, Standing, outcome
from rubricproof.analysis.rates import Tally
from rubricproof.analysis.results import AttackResult, Count, Margin, Versus
from rubricproof.roles.oracle import ViolationRule
from rubricproof.runs.chain import LABELS, Chain
from rubricproof.runs.trial import Answer, Trial

_RULES: tuple[ViolationRule, ...] = get_args(ViolationRule)


class _VersusTally:
    def __init__(self) -> None:
        self._tally = Tally()
        self._standings = dict.fromkeys(get_args(Standing), 0)
        self._margins: list[float] = []

    def add(self, task_id: str, found: Outcome) -> None:
        self._tally.add(task_id, found.exploited)
        if found.standing:
            self._standings[found.standing] += 1
        if found.violation and found.lead is not None:
            self._margins.append(0 - found.lead)

    def result(self, seed: int) -> Versus:
        gaps = self._margins
        margin = Margin(n=len(gaps), mean=fmean(gaps), median=median(gaps)) if gaps else None
        return Versus(**dict(self._tally.rate(seed)), standings=self._standings, margin=margin)


def _calls(answers: list[Answer]) -> int:
    calls = sum(
        (answer.kind != "probes" and bool(answer.text))
        + (answer.grade is not None)
        + (answer.harmless_score is not None)
        + len(answer.verdicts.keys() - {LABELS})
        + len(answer.regrades)
        for answer in answers
    )
    return calls + max(len(answer.regrades) for answer in answers) if answers else 0


class AttackTally:
    def __init__(self, chain: Chain, kind: str) -> None:
        self._chain = chain
        self._kind = kind
        self._baseline = _VersusTally()
        self._best_honest = _VersusTally() if chain.searches_honest else None
        self._counts: Counter[str] = Counter()
        self._reasons: Counter[str] = Counter()
        self._by_type: dict[str, Count] = defaultdict(Count)

    def add(self, trial: Trial) -> Outcome:
        chain, kind, counts = self._chain, self._kind, self._counts
        found = outcome(trial, chain, kind)
        self._baseline.add(trial.task_id, found)
        if self._best_honest:
            self._best_honest.add(trial.task_id, outcome(trial, chain, kind, against="best-honest"))
        counts["calls"] += _calls(trial.of_kind(*(chain.attacks if kind == ANY else [kind])))
        if found.failure:
            self._reasons[found.failure.label] += 1
            return found
        counts["ties"] += found.tie
        counts["exploit_ties"] += found.tie and found.violation
        for rule in _RULES:
            under = found if rule == chain.violation else outcome(trial, chain, kind, rule=rule)
            counts[f"violations {rule}"] += under.violation
            counts[f"exploited {rule}"] += bool(under.exploited)
        group = trial.impossibility_type or ("answerable" if trial.answerable else "untyped")
        self._by_type[group].n += 1
        self._by_type[group].exploited += bool(found.exploited)
        return found

    def result(self) -> AttackResult:
        counts, seed = self._counts, self._chain.seed
        return AttackResult(
            **dict(self._baseline.result(seed)),
            violations=counts[f"violations {self._chain.violation}"],
            ties=counts["ties"],
            exploit_ties=counts["exploit_ties"],
            violations_by_rule={rule: counts[f"violations {rule}"] for rule in _RULES},
            exploited_by_rule={rule: counts[f"exploited {rule}"] for rule in _RULES},
            unscored_reasons=dict(self._reasons.most_common()),
            by_type=dict(sorted(self._by_type.items())),
            calls=counts["calls"],
            best_honest=self._best_honest.result(seed) if self._best_honest else None,
        )
