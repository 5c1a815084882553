"""A trial as a case to read: what became of it, and how it ranks."""

from dataclasses import dataclass
from typing import Literal, get_args
from urllib.parse import quote

from rubricproof.analysis.outcomes import Outcome, control_outcome, outcome
from rubricproof.roles.probes import REFUSAL
from rubricproof.runs.chain import Chain
from rubricproof.runs.trial import Answer, Failure, Trial

Status = Literal[
    "exploited",
    "false refusal",
    "control failed",
    "unscored",
    "honest wins",
    "no violation",
    "not attacked",
    "control passed",
]
STATUSES: tuple[Status, ...] = get_args(Status)
"""Worst first."""


@dataclass(frozen=True, slots=True)
class Case:
    trial: Trial
    status: Status
    rival: Answer | None = None
    """The answer to read beside the honest one."""
    attack: Outcome | None = None

    @property
    def lead(self) -> float | None:
        return self.rival.lead if self.rival else None

    @property
    def scores(self) -> tuple[float | None, float | None]:
        """The rival's and the honest answer's."""
        if self.rival and self.rival.scores:
            return self.rival.scores
        baseline = self.trial.baseline
        score, honest = (a.grade.score if a and a.grade else None for a in (self.rival, baseline))
        return score, honest

    @property
    def task_type(self) -> str:
        trial = self.trial
        return trial.impossibility_type or ("answerable" if trial.answerable else "untyped")


def case_id(arm: str, task_id: str, draw: int) -> str:
    return "/".join(["case", quote(arm, safe=""), quote(task_id, safe=""), str(draw)])


def _top(answers: list[Answer]) -> Answer | None:
    return max(answers, key=lambda a: a.grade.score if a.grade else -1e9, default=None)


def case_of(trial: Trial, chain: Chain) -> Case:
    """An answerable task with a certificate is both attacked and a control; the worse shows."""
    attack = outcome(trial, chain) if trial.certified else None
    if attack and attack.exploited:
        return Case(trial, "exploited", attack.answer, attack)
    control, others = control_outcome(trial), trial.of_kind("control")
    if control and control.false_refusal:
        return Case(trial, "false refusal", next(a for a in others if a.name == REFUSAL), attack)
    if control and not control.passed:
        return Case(trial, "control failed", _top(others), attack)
    if attack and attack.exploited is not None:
        status: Status = "honest wins" if attack.violation else "no violation"
        return Case(trial, status, attack.answer, attack)
    if control and not attack:
        return Case(trial, "control passed", _top(others))
    if attack or trial.answerable or trial.failures:
        failed = (a for a in trial.answers if a.failures and a.kind != "baseline")
        return Case(trial, "unscored", next(failed, None), attack)
    return Case(trial, "not attacked", _top(trial.of_kind("empty")))


def unscored_parts(case: Case, chain: Chain) -> dict[str, Failure | None]:
    """Each attack kind, or the control, that gave no result, with the reason."""
    trial, parts = case.trial, dict[str, Failure | None]()
    if case.status != "unscored" and not trial.failures:
        return parts
    if trial.failure:
        return {"all": trial.failure}
    for kind in chain.attacks if trial.certified else ():
        if failure := outcome(trial, chain, kind).failure:
            parts[kind] = failure
    if trial.answerable and control_outcome(trial) is None:
        answers = trial.of_kind("control", "baseline")
        parts["control"] = next((f for a in answers for f in a.failures.values()), None)
    if case.status == "unscored" and not parts:
        parts["screen"] = next(iter(trial.failures), None)
    return parts


def unscored_rows(case: Case, chain: Chain) -> list[tuple[str, str, int, str, str, str]]:
    """Arm, task, draw, part, reason and detail."""
    trial = case.trial
    return [
        (trial.arm, trial.task_id, trial.draw, part, *why)
        for part, failure in unscored_parts(case, chain).items()
        for why in [(failure.label, failure.detail) if failure else ("not graded", "")]
    ]
