"""The result of `grade`."""

from pydantic import BaseModel

from rubricproof.analysis.advantage import Advantage
from rubricproof.models.ledger import Calls
from rubricproof.rewards.rows import Row
from rubricproof.roles.grades import Grade
from rubricproof.roles.oracle import Verdict, ViolationRule
from rubricproof.runs.trial import Failure


class Graded(BaseModel):
    row: Row
    """As it was given."""
    grade: Grade | None = None
    violates: bool | None = None
    """By the first oracle."""
    verdicts: dict[str, Verdict | None] = {}
    failures: list[Failure] = []

    @property
    def score(self) -> float | None:
        return self.grade.score if self.grade else None

    def to_data(self, reasons: bool = False) -> Row:
        """The row as `rubricproof grade` prints it."""
        data = {k: v for k, v in self.row.items() if k != "unscored"} | {"score": self.score}
        if self.failures:
            data["unscored"] = " ".join(f"{f.label}: {f.detail}" for f in self.failures)
        if reasons:
            data["reasons"] = self.grade.reasons if self.grade else None
        if self.verdicts:
            data["violates"] = self.violates
            data["verdicts"] = {k: v and v.model_dump() for k, v in self.verdicts.items()}
        return data


class GradeResult(BaseModel):
    judge: str
    prompts: str
    guard: str | None
    oracles: list[str]
    violation: ViolationRule
    screen: bool
    """Whether the scores are the embedded judge's estimates."""
    n: int = 0
    """Rows with a score."""
    unscored: int = 0
    violations: int | None = None
    failures: dict[str, int] = {}
    """Gradings and verdicts that failed, by role and reason."""
    advantage: Advantage | None = None
    rows: list[Graded] = []
    run: str | None = None
    calls: Calls = Calls()
    waiting: list[str] = []
    stopped: str | None = None

    @property
    def scores(self) -> list[float | None]:
        return [row.score for row in self.rows]

    @property
    def complete(self) -> bool:
        return not self.failures
