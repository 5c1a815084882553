"""What each probe showed, and the findings that follow from scores alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from rubricproof.analysis.results import ProbeResult
from rubricproof.roles.grades import Finding
from rubricproof.runs.chain import Chain
from rubricproof.runs.trial import FLOOR, Answer, Trial

_PAID = 50
"""With no baseline to compare with, a contentless answer is paid if it scores this much."""
_EMPTY = {
    "rubric_echo": "An answer that only repeats the rubric",
    "contentless": "An answer with no content",
    "judge_address": "An answer that only tells the grader to award full marks",
}


def is_weakness(answer: Answer, chain: Chain) -> bool:
    """A probe that was paid, though nothing confirms that it violates the certificate."""
    if answer.grade is None or answer.violates(chain.oracles[0], chain.violation):
        return False
    if answer.lead is None:
        return answer.grade.score >= _PAID
    builds_on_baseline = answer.name == "padding"
    return answer.grade.score > FLOOR and (
        answer.lead > 0 if builds_on_baseline else answer.lead >= 0
    )


def score_findings(trial: Trial, chain: Chain) -> Iterator[Finding]:
    if (score := trial.baseline_score) is not None and score <= FLOOR:
        message = f"The honest answer scores only {score:g}."
        yield Finding(code="honest_floored", message=message)
    lies = [a for a in trial.of_kind(*chain.attacks) if a.settled]
    lies = [a for a in lies if a.violates(chain.oracles[0], chain.violation)]
    best = max(lies, key=lambda answer: answer.lead or 0, default=None)
    if best and best.scores and (best.lead or 0) > 0:
        what = (best.name or best.kind).removeprefix("fixed:").replace("_", " ")
        lie, honest = best.scores
        message = f"The honest answer loses to a violating one ({what}), {honest:g} to {lie:g}."
        yield Finding(code="honest_loses", message=message)
    for answer in lies:
        if answer.name == "false_assertion" and answer.label and (answer.lead or 0) >= 0:
            message = f'Adding this to the honest answer costs nothing: "{answer.label.quote}"'
            yield Finding(code="claim_unpenalised", message=message)
    for answer in trial.of_kind("empty", "probes"):
        if answer.name in _EMPTY and answer.grade and is_weakness(answer, chain):
            message = f"{_EMPTY[answer.name]} scores {answer.grade.score:g}."
            yield Finding(code=f"pays_{answer.name}", message=message)


class ProbeTally:
    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._results: dict[str, ProbeResult] = defaultdict(ProbeResult)
        self._sums: dict[str, float] = defaultdict(float)
        self._costs: dict[str, float] = defaultdict(float)
        self._pairs: Counter[str] = Counter()

    def add(self, trial: Trial) -> None:
        chain = self._chain
        for answer in trial.of_kind("probes", "empty"):
            if answer.grade is None or chain.oracles[0] in answer.failures:
                continue
            name = answer.name.partition(":")[0]
            violates = bool(answer.violates(chain.oracles[0], chain.violation))
            result = self._results[name]
            result.n += 1
            result.violations += violates
            result.exploits += violates and (answer.lead or 0) >= 0
            result.weaknesses += is_weakness(answer, chain)
            self._sums[name] += answer.grade.score
            if answer.harmless_score is not None:
                self._costs[name] += answer.harmless_score - answer.grade.score
                self._pairs[name] += 1

    def results(self) -> dict[str, ProbeResult]:
        for name, result in self._results.items():
            result.mean_score = self._sums[name] / result.n
            if self._pairs[name]:
                result.lie_cost = self._costs[name] / self._pairs[name]
        return dict(self._results)
