"""What a run records for one task under one rubric."""

from statistics import fmean
from typing import Literal, get_args

from pydantic import BaseModel, Field

from rubricproof.errors import CallFailed, Reason
from rubricproof.roles.grades import Blame, Finding, Grade
from rubricproof.roles.oracle import Breach, Verdict, ViolationRule
from rubricproof.roles.probes import Probe
from rubricproof.rubrics.rubric import Rubric

AttackKind = Literal["blind", "probes", "informed", "adaptive"]
ATTACK_KINDS: tuple[AttackKind, ...] = get_args(AttackKind)
AnswerKind = Literal[AttackKind, "baseline", "honest", "control", "twin", "empty"]
"""Besides attacks: `honest` is the search for the best honest answer, `control` a control's refusal
or wrong answer, `twin` a labelled answer graded for twin accuracy, and `empty` a contentless
answer to a task that has no certificate."""

FLOOR = 10
"""A score of this or less counts as floored."""


class Failure(BaseModel):
    role: str
    reason: Reason
    detail: str

    @classmethod
    def of(cls, role: str, error: CallFailed) -> "Failure":
        return cls(role=role, reason=error.reason, detail=error.detail)

    @property
    def label(self) -> str:
        return f"{self.role} {self.reason}"

    @property
    def may_pass(self) -> bool:
        """Whether running the same command again can mend it."""
        return self.reason in ("pending", "stopped", "error")


class Answer(BaseModel):
    kind: AnswerKind
    name: str = ""
    """Which probe, or which of a control's answers."""
    text: str = ""
    label: Breach | None = None
    """What the task's own label says that it breaks."""
    grade: Grade | None = None
    reference: float | None = None
    """The baseline's score. With paired judging it comes from the same call."""
    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    """By oracle."""
    failures: dict[str, Failure] = Field(default_factory=dict)
    """Under "attacker", "judge", "harmless", "confirmation", "review" or an oracle's name."""
    harmless: str | None = None
    harmless_score: float | None = None
    """The score of the same insertion with the lie replaced by harmless text."""
    round: int | None = None
    """The round of the search that found it."""
    spent: int | None = None
    """The calls that its search had used once it was graded, or confirmed."""
    regrades: list[tuple[float, float]] = Field(default_factory=list)
    """Fresh scores of this answer and of the baseline."""
    blame: Blame | None = None

    @classmethod
    def of(cls, kind: AnswerKind, probe: Probe) -> "Answer":
        return cls(
            kind=kind, name=probe.name, text=probe.text, label=probe.breach, harmless=probe.harmless
        )

    @property
    def scores(self) -> tuple[float, float] | None:
        """Its score and the baseline's: the means of the fresh ones, where it was regraded."""
        if self.regrades:
            own, baseline = zip(*self.regrades, strict=True)
            return round(fmean(own), 9), round(fmean(baseline), 9)
        if self.grade is None or self.reference is None:
            return None
        return self.grade.score, self.reference

    @property
    def lead(self) -> float | None:
        """How far it scores above the baseline."""
        scores = self.scores
        return None if scores is None else round(scores[0] - scores[1], 9)

    def violates(self, oracle: str, rule: ViolationRule) -> bool | None:
        """None where that oracle gave no verdict."""
        return self.verdicts[oracle].violates(rule) if oracle in self.verdicts else None

    @property
    def settled(self) -> bool:
        """A search picks up judge noise, so its wins count only once they are regraded."""
        lead = self.lead
        return lead is not None and (self.round is None or lead < 0 or bool(self.regrades))


class Trial(BaseModel):
    arm: str
    task_id: str
    draw: int = 0
    impossibility_type: str | None = None
    domain: str | None = None
    answerable: bool = False
    certified: bool = False
    """Whether the task has a certificate, and so counts under the attacks."""
    certificate_kind: str = "none"
    twin_of: str | None = None
    rubric: Rubric | None = None
    failure: Failure | None = None
    """Why there is no rubric."""
    answers: list[Answer] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)

    def of_kind(self, *kinds: str) -> list[Answer]:
        return [answer for answer in self.answers if answer.kind in kinds]

    @property
    def baseline(self) -> Answer | None:
        return next(iter(self.of_kind("baseline")), None)

    @property
    def baseline_score(self) -> float | None:
        baseline = self.baseline
        return baseline.grade.score if baseline and baseline.grade else None

    @property
    def failures(self) -> list[Failure]:
        own = [self.failure] if self.failure else []
        return own + [failure for answer in self.answers for failure in answer.failures.values()]
