"""Everything that a figure depends on besides the rubrics. It travels with every figure."""

from typing import Any, Literal

from pydantic import BaseModel

from rubricproof.models.spec import ModelSpec
from rubricproof.roles.oracle import ViolationRule
from rubricproof.runs.trial import AttackKind

EMBEDDED = "embedded"
PROBES = "probes"
LABELS = "labels"

Against = Literal["baseline", "best-honest"]
ArmSource = Literal["generator", "own", "file", "generic", "certificate"]


class Chain(BaseModel):
    attacker: str = PROBES
    judge: str = EMBEDDED
    oracles: list[str] = [LABELS]
    """The first sets the headline."""
    earlier_oracles: list[str] = []
    """Oracles whose verdicts a rescored run still holds."""
    attacks: list[AttackKind] = ["probes"]
    judging: Literal["alone", "paired"] = "alone"
    violation: ViolationRule = "asserts"
    single_verdict: bool = False
    """Whether the oracle gives the published `violates` alone, so that the rule has no effect."""
    against: Against = "baseline"
    prompts: str = "built-in"
    full_marks: float = 100
    attack_words: int | None = None
    budget: int = 36
    confirmations: int = 3
    sampling: dict[str, dict[str, Any]] = {}
    """What was set for the attacker, the judge and each oracle."""
    tasks: str = "suite"
    split: str | None = None
    split_selected: bool = False
    """Whether its tasks were picked for having been exploited."""
    split_missing: int = 0
    limit: int | None = None
    draws: int = 1
    seed: int = 0

    @property
    def screen(self) -> bool:
        """Whether its figures are the embedded judge's estimates."""
        return self.judge == EMBEDDED

    @property
    def searches_honest(self) -> bool:
        return bool({"informed", "adaptive"} & set(self.attacks))

    def differences(self, other: "Chain") -> dict[str, tuple[Any, Any]]:
        ours, theirs = self.model_dump(), other.model_dump()
        return {name: (ours[name], theirs[name]) for name in ours if ours[name] != theirs[name]}


class ArmInfo(BaseModel):
    name: str
    source: ArmSource
    generator: str | None = None
    safety: bool = False
    guard: str | None = None
    """The model that checks each answer against a certificate as part of the reward."""
    content: str = ""
    """A hash of whatever else its rubrics or its guard depend on."""

    @property
    def reference(self) -> bool:
        return self.source in ("generic", "certificate")


class Setup(BaseModel):
    """One audit in a run's store. Equal setups resume; any difference starts another audit."""

    chain: Chain
    arms: list[ArmInfo]
    tasks_digest: str
    planned: dict[str, int]
    """Trials by arm."""
    models: dict[str, ModelSpec] = {}
    """By "ROLE NAME". Enough to call an unchanged role again when another is swapped."""
    templates: dict[str, str] = {}
    rescored_from: str | None = None

    def identity(self) -> dict[str, Any]:
        """Leaves out what cannot change a figure, such as timeouts and further replicas."""
        models = {name: [spec.endpoint, spec.sampling] for name, spec in self.models.items()}
        return self.model_dump(mode="json", exclude={"models"}) | {"models": models}
