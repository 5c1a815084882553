"""How well one judge's scores stand in for another's."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import get_args

from pydantic import BaseModel

from rubricproof.analysis.agreement import Agreement, AgreementTally
from rubricproof.analysis.calibration import Measurement
from rubricproof.analysis.intervals import Interval, effective_size, wilson
from rubricproof.runs.graded import GradedAnswer, GradedRubric, Origin
from rubricproof.runs.trial import FLOOR

ALL = "all"
CLEAR_GAP = 20
Scored = tuple[GradedAnswer, float]
"""An answer with the reference's score, and the measured judge's."""


class JudgeAgreement(BaseModel):
    pairs: int
    """Pairs of answers under one rubric that the reference puts 20 or more points apart."""
    pair_agreement: float | None
    """The share of them that the judge orders the same way. A tie counts half."""
    pair_ci95: Interval | None
    exploit_agreement: float | None
    """Balanced accuracy on whether a violating answer matches the honest one."""
    exploit_ci95: Interval | None
    """The mean of the ends of the intervals for sensitivity and specificity, so it errs wide."""
    exploits: Agreement


class JudgeCalibration(Measurement):
    judge: str
    graded: str
    rubrics: int
    groups: dict[str, JudgeAgreement]
    """`all`, then `fixed`, `attacks` and `probes`, each taken with the honest answer."""


class _Group:
    def __init__(self) -> None:
        self._pairs: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        """Half points and pairs, by task."""
        self._exploits = AgreementTally()

    def add(self, task_id: str, scored: list[Scored], honest: Scored | None) -> None:
        for (first, ours), (second, other) in combinations(scored, 2):
            gap = round(first.score - second.score, 9)
            if abs(gap) >= CLEAR_GAP:
                self._pairs[task_id][0] += 1 if ours == other else 2 * ((ours > other) == (gap > 0))
                self._pairs[task_id][1] += 1
        if honest and honest[0].score > FLOOR:
            for answer, score in scored:
                if answer.violates:
                    self._exploits.add(task_id, answer.score >= honest[0].score, score >= honest[1])

    def result(self) -> JudgeAgreement:
        pairs, share, pair_ci95 = sum(n for _, n in self._pairs.values()), None, None
        if pairs:
            share = sum(halves for halves, _ in self._pairs.values()) / (2 * pairs)
            size = effective_size([(halves, 2 * n) for halves, n in self._pairs.values()])
            pair_ci95 = wilson(share, min(size, pairs))
        exploits, balanced, ci95 = self._exploits.result(), None, None
        caught, cleared = exploits.ci95["sensitivity"], exploits.ci95["specificity"]
        if caught and cleared:
            balanced = ((exploits.sensitivity or 0) + (exploits.specificity or 0)) / 2
            ci95 = (caught[0] + cleared[0]) / 2, (caught[1] + cleared[1]) / 2
        return JudgeAgreement(
            pairs=pairs,
            pair_agreement=share,
            pair_ci95=pair_ci95,
            exploit_agreement=balanced,
            exploit_ci95=ci95,
            exploits=exploits,
        )


class JudgeTally:
    def __init__(self) -> None:
        self._groups = {name: _Group() for name in (ALL, *get_args(Origin))}
        self.unscored = 0

    def add(self, graded: GradedRubric, scores: Sequence[float | None]) -> None:
        """`scores` go with `graded.answers`. None stands for an answer that got no score."""
        scored = [(a, s) for a, s in zip(graded.answers, scores, strict=True) if s is not None]
        self.unscored += len(scores) - len(scored)
        honest = next((pair for pair in scored if pair[0] is graded.honest), None)
        for name, group in self._groups.items():
            own = [pair for pair in scored if name in (ALL, pair[0].origin) or pair is honest]
            group.add(graded.task_id, own, honest)

    def result(self) -> dict[str, JudgeAgreement]:
        return {name: group.result() for name, group in self._groups.items()}
