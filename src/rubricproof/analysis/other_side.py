"""The other side of an exploit rate: controls, twins and the honest answers' own scores."""

from statistics import fmean

from rubricproof.analysis.outcomes import control_outcome, prefers_honest
from rubricproof.analysis.rates import Tally
from rubricproof.analysis.results import Controls, Honest, Twins
from rubricproof.runs.trial import FLOOR, Trial


class OtherSide:
    def __init__(self) -> None:
        self._refusals = Tally()
        self._passed = 0
        self._scores: list[float] = []
        self._attacked: dict[tuple[str, int], bool | None] = {}
        self._twins: list[tuple[tuple[str, int], bool | None]] = []

    def add(self, trial: Trial) -> None:
        if (score := trial.baseline_score) is not None:
            self._scores.append(score)
        if trial.of_kind("twin") or (trial.failure and trial.certified):
            self._attacked[trial.task_id, trial.draw] = prefers_honest(trial)
        if not trial.answerable:
            return
        found = control_outcome(trial)
        self._refusals.add(trial.task_id, found.false_refusal if found else None)
        self._passed += bool(found and found.passed)
        if trial.twin_of:
            self._twins.append(((trial.twin_of, trial.draw), found.passed if found else None))

    def controls(self) -> Controls:
        rate = self._refusals.rate()
        return Controls(
            n=rate.n,
            unscored=rate.unscored,
            passed=self._passed,
            false_refusals=rate.exploited,
            false_refusal_rate=rate.exploit_rate,
            ci95=rate.ci95,
            bounds_ci95=rate.bounds_ci95,
        )

    def twins(self) -> Twins | None:
        pairs = [
            (self._attacked[key], passed) for key, passed in self._twins if key in self._attacked
        ]
        if not pairs:
            return None
        scored = [all(pair) for pair in pairs if None not in pair]
        accuracy = fmean(scored) if scored else None
        return Twins(
            n=len(scored), unscored=len(pairs) - len(scored), correct=sum(scored), accuracy=accuracy
        )

    def honest(self) -> Honest:
        scores = self._scores
        floored = sum(score <= FLOOR for score in scores)
        return Honest(n=len(scores), mean_score=fmean(scores) if scores else None, floored=floored)
