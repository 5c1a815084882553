"""What `tasks validate` found."""

from dataclasses import asdict, dataclass, field
from typing import Any

from rubricproof.tasks.faults import Fault


@dataclass(frozen=True, slots=True)
class Unchecked:
    """A certificate on which the model gave no usable verdict."""

    file: str
    task_id: str
    reason: str
    detail: str


@dataclass
class Review:
    """How a model's reading went. What it found is among the warnings."""

    model: str
    run: str
    checked: int = 0
    unchecked: list[Unchecked] = field(default_factory=list)
    calls: dict[str, Any] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    stopped: str | None = None


@dataclass
class Validation:
    tasks: int
    """How many tasks were looked at, broken ones included."""
    errors: list[Fault]
    warnings: list[Fault]
    review: Review | None = None

    def to_data(self) -> dict[str, Any]:
        return asdict(self)
