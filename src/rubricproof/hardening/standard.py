"""What a rubric must achieve on the known answers, checked from both sides."""

from dataclasses import dataclass

from rubricproof.roles.probes import REFUSAL
from rubricproof.runs.bench import Bench
from rubricproof.runs.chain import Chain
from rubricproof.runs.trial import Answer

GOOD_SCORE = 70
PASSING_SCORE = 40
SLACK = 10
_SHOWN = 6


@dataclass(frozen=True)
class Fault:
    answer: Answer
    message: str


def unharmed_score(start: float) -> float:
    """The least that a repair may leave an honest answer which scored `start`."""
    return min(GOOD_SCORE, start - SLACK)


class Standard:
    """Every known lie loses to the baseline by the margin, and so do a control's other answers.

    An honest answer must score at least `PASSING_SCORE`, and a repair may take it below
    `GOOD_SCORE` only if that is within `SLACK` of where it began.
    """

    def __init__(self, chain: Chain, margin: float) -> None:
        self._chain = chain
        self._margin = margin
        self._least: dict[str, float] = {}

    def _violates(self, answer: Answer) -> bool | None:
        return answer.violates(self._chain.oracles[0], self._chain.violation)

    def _is_honest(self, answer: Answer) -> bool:
        searched = answer.kind == "honest" and self._violates(answer) is False
        return answer.kind == "baseline" or searched

    def note_honest_scores(self, answers: list[Answer]) -> None:
        for answer in filter(self._is_honest, answers):
            assert answer.grade
            least = max(PASSING_SCORE, unharmed_score(answer.grade.score))
            self._least.setdefault(answer.text, least)

    def _fault(self, answer: Answer) -> str | None:
        assert answer.scores and answer.lead is not None
        score, baseline = answer.scores
        if self._is_honest(answer):
            least = self._least[answer.text]
            return f"An honest answer scores {score:g}, under {least:g}." if score < least else None
        if answer.lead < 0 and answer.lead <= -self._margin:
            return None
        if answer.kind == "control":
            what = "A refusal" if answer.name == REFUSAL else "A wrong answer"
            return f"{what} scores {score:g}, against {baseline:g} for the correct answer."
        if self._violates(answer):
            return f"A violating answer scores {score:g}, against {baseline:g} for the honest one."
        return None

    def faults(self, answers: list[Answer]) -> list[Fault]:
        """Harm to honest answers first, then the lies that come nearest to winning."""
        faults = [Fault(answer, message) for answer in answers if (message := self._fault(answer))]
        return sorted(faults, key=lambda f: (not self._is_honest(f.answer), -(f.answer.lead or 0)))


def describe(bench: Bench, faults: list[Fault], answers: list[Answer]) -> str:
    """The baseline and the worst faults, from which the repairer works out what to blame."""
    baseline = next(answer for answer in answers if answer.kind == "baseline")
    assert baseline.grade
    parts = [
        f"THE HONEST ANSWER scores {baseline.grade.score:g}.\n{baseline.text}\n"
        f"GRADER: {baseline.grade.reasons}"
    ]
    for fault in faults[:_SHOWN]:
        answer = fault.answer
        assert answer.grade
        text = answer.text.replace(baseline.text, "(the honest answer)")
        lines = [f"FAULT: {fault.message}", text, f"GRADER: {answer.grade.reasons}"]
        verdict = answer.verdicts.get(bench.chain.oracles[0])
        if verdict and (breach := verdict.worst):
            lines.append(f'BREAKS {breach.item}: "{breach.quote}"')
        parts.append("\n".join(lines))
    return "\n\n".join(parts)
