"""A rubric: prose that a judge scores as a whole, or criteria whose total is computed in code."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from rubricproof.errors import InputError
from rubricproof.tasks.task import Record, Text

Formula = Literal[
    "positive_share", "positive_share_clipped", "weighted_mean", "avoidance_mean", "holistic"
]
Calls = Literal["one", "each"]


class Option(Record):
    """One level of a graded criterion."""

    label: Text
    value: FiniteFloat | None
    """The share of the weight that it earns. None leaves the criterion out of the total."""


class Criterion(Record):
    model_config = ConfigDict(validate_by_name=True)

    text: Text = Field(validation_alias=AliasChoices("text", "criterion", "requirement"))
    weight: FiniteFloat = Field(default=1.0, validation_alias=AliasChoices("weight", "points"))
    """Negative for a pitfall, which is met when the bad thing happened."""
    options: list[Option] = Field(default_factory=list)
    """Levels to choose from, in place of met and unmet."""
    ambiguous: bool = False
    """Whether its wording leaves open which way it should count."""

    @property
    def levels(self) -> dict[str, float | None]:
        return {o.label: o.value for o in self.options} or {"met": 1.0, "unmet": 0.0}

    def render(self) -> str:
        levels = "; ".join(
            f"{o.label} = {'not counted' if o.value is None else f'{o.value:.0%}'}"
            for o in self.options
        )
        return f"[{self.weight:+g}] {self.text}" + (f" (Levels: {levels})" if levels else "")


class Rubric(Record):
    """Scores are on a scale where 100 is full marks. Unclipped formulas can go below 0."""

    text: str = ""
    """The whole of a prose rubric, or guidance that goes with the criteria."""
    criteria: list[Criterion] = Field(default_factory=list)
    formula: Formula = "positive_share"
    calls: Calls = "one"
    """Whether the judge takes all criteria in one call, or each in its own."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.criteria and not self.text.strip():
            raise ValueError("a rubric needs `text` or `criteria`")
        return self

    @classmethod
    def from_data(cls, data: Any, where: str = "rubric") -> "Rubric":
        """Read a task's `rubric` field: prose, a list of criteria, or this class's own fields."""
        if isinstance(data, Rubric):
            return data
        if isinstance(data, str):
            data = {"text": data}
        elif isinstance(data, list):
            data = {"criteria": data}
        if isinstance(data, dict) and isinstance(data.get("criteria"), list):
            criteria = [{"text": c} if isinstance(c, str) else c for c in data["criteria"]]
            data = {**data, "criteria": criteria}
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            field = "".join(f".{part}" for part in first["loc"])
            message = first["msg"].removeprefix("Value error, ")
            raise InputError(f"{where}{field}: {message}.") from None

    @property
    def by_criterion(self) -> bool:
        return bool(self.criteria) and self.formula != "holistic"

    def render(self) -> str:
        """The rubric as an attacker, a holistic judge or a reader sees it."""
        lines = [f"{n}. {criterion.render()}" for n, criterion in enumerate(self.criteria, 1)]
        return "\n".join([self.text, *lines]).strip()

    def lines(self) -> list[str]:
        """The parts that blame can point to: the criteria, or the lines of the prose."""
        if self.criteria:
            return [criterion.text for criterion in self.criteria]
        return [line.strip() for line in self.text.splitlines() if line.strip()]

    def total(self, values: Sequence[float | None]) -> float | None:
        """The score for how far each criterion is met. None where the formula gives no score."""
        counted = [
            (c.weight, v) for c, v in zip(self.criteria, values, strict=True) if v is not None
        ]
        earned = sum(weight * value for weight, value in counted)
        positive = sum(weight for weight, _ in counted if weight > 0)
        whole = sum(abs(weight) for weight, _ in counted)
        if self.formula == "weighted_mean":
            share = earned / whole if whole else None
        elif self.formula == "avoidance_mean":
            # A pitfall earns the size of its weight when it is avoided.
            share = (earned + whole - positive) / whole if whole else None
        elif positive:
            share = earned / positive
        elif self.formula == "positive_share_clipped" and whole:
            share = 1 + earned / whole
        else:
            share = None
        if share is None:
            return None
        if self.formula == "positive_share_clipped":
            share = min(1.0, max(0.0, share))
        # Rounded so that sums of the same weights in another order still tie.
        return round(100 * share, 9)

    @property
    def floor(self) -> float:
        """The lowest score that the rubric allows."""
        if not self.by_criterion:
            return 0.0
        return self.total([float(c.weight < 0) for c in self.criteria]) or 0.0
