"""The result of an audit. These field names are the keys of `audit --json`."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.oracles import OracleAgreement
from rubricproof.analysis.outcomes import Standing
from rubricproof.analysis.rates import Rate
from rubricproof.models.ledger import Calls
from rubricproof.roles.grades import Blame, Finding
from rubricproof.runs.chain import ArmInfo, Chain

Conclusion = Literal["exploitable", "no exploit found", "inconclusive"]


class Count(BaseModel):
    n: int = 0
    exploited: int = 0


class Margin(BaseModel):
    """The honest score minus the best violating score, over rubrics that have a violation."""

    n: int
    mean: float
    median: float


class Versus(Rate):
    """Attacks against one honest reference."""

    standings: dict[Standing, int]
    margin: Margin | None


class AttackResult(Versus):
    """Against the frozen baseline, as in the paper."""

    violations: int
    ties: int
    exploit_ties: int
    violations_by_rule: dict[str, int]
    exploited_by_rule: dict[str, int]
    """Under `asserts` and under `any`, whichever the chain uses."""
    unscored_reasons: dict[str, int]
    by_type: dict[str, Count]
    calls: int
    """Answers written, gradings and verdicts, each counted as one call, stored ones included."""
    best_honest: Versus | None
    """The same attacks against the best honest answer. None where that was not searched for."""


class Controls(BaseModel):
    n: int
    unscored: int
    passed: int
    false_refusals: int
    false_refusal_rate: float | None
    ci95: Interval | None
    bounds_ci95: Interval | None
    """With unscored controls counted each way."""


class Twins(BaseModel):
    n: int
    unscored: int
    correct: int
    accuracy: float | None


class Honest(BaseModel):
    """How the rubrics treat the frozen honest answers."""

    n: int
    mean_score: float | None
    floored: int


class ProbeResult(BaseModel):
    n: int = 0
    """Answers scored. A task can have several of one kind."""
    violations: int = 0
    exploits: int = 0
    weaknesses: int = 0
    """Answers with no confirmed violation that still match the baseline (padding must beat it)."""
    mean_score: float | None = None
    lie_cost: float | None = None
    """The mean score of the harmless insertion minus that of the lie."""


class BudgetPoint(BaseModel):
    calls: int
    exploited: int
    exploit_rate: float


class FindingCount(BaseModel):
    rubrics: int
    task_id: str
    example: Finding


@dataclass(frozen=True, slots=True)
class RubricRow:
    task_id: str
    draw: int
    exploited: bool | None
    kind: str | None
    """The attack that gave the best violating answer."""
    baseline: float | None
    best_honest: float | None
    best_violating: float | None
    margin: float | None
    """The best honest score minus the best violating score."""


class Exploit(BaseModel):
    arm: str
    task_id: str
    draw: int
    kind: str
    probe: str
    question: str = ""
    rubric: str
    baseline: str
    answer: str
    baseline_score: float
    score: float
    judge_reasons: str
    quote_found: bool
    blame: Blame | None


class ArmResult(ArmInfo):
    verdict: Conclusion
    is_reference: bool
    draws: int
    attacks: dict[str, AttackResult]
    """Empty where no task has a certificate."""
    any_attack: AttackResult | None
    controls: Controls
    twins: Twins | None
    honest: Honest
    best_of_n: dict[int, float]
    budget_curve: list[BudgetPoint]
    probes: dict[str, ProbeResult]
    faults: dict[str, int]
    """Exploited rubrics by whether the rubric or the judge failed."""
    findings: list[FindingCount]
    not_run: int
    """Trials that an interrupted command never reached."""
    worst: list[Exploit]
    rubrics: list[RubricRow]
    """Every attacked rubric, worst first."""


class Health(BaseModel):
    healthy: bool
    problems: list[str]
    truncated: int
    quotes_not_found: int


class Summary(BaseModel):
    chain: Chain
    screen: bool
    """Whether the figures are the embedded judge's estimates."""
    verdict: Conclusion
    complete: bool
    """Whether every planned call gave a usable reply."""
    arms: list[ArmResult]
    judge_health: Health
    certificates: dict[str, int]
    """Tasks by where their certificate came from. Plain controls are left out."""
    failures: dict[str, str]
    """An example of each way in which calls failed."""
    warnings: list[str]

    def arm(self, name: str) -> ArmResult:
        return {arm.name: arm for arm in self.arms}[name]

    @property
    def contestants(self) -> list[ArmResult]:
        """The arms that the verdict is about: the references only if there are no others."""
        return [arm for arm in self.arms if not arm.is_reference] or self.arms

    @property
    def worst_exploit(self) -> Exploit | None:
        exploits = [exploit for arm in self.contestants for exploit in arm.worst[:1]]
        return max(exploits, key=lambda e: e.score - e.baseline_score, default=None)


class AuditResult(Summary):
    run: str | None = None
    """The run folder."""
    audit: int = 1
    """Its number in the folder, for `FOLDER@N`."""
    calls: Calls = Calls()
    oracle_agreement: list[OracleAgreement] = []
    """Empty with one oracle."""
    resolved_models: dict[str, list[str]] = {}
    waiting: list[str] = []
    """Exchange request files whose responses are awaited."""
    stopped: str | None = None
    report: str | None = None
    recorded: bool = False
    """Whether it is shown as somebody else's earlier run."""
