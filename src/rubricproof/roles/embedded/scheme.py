"""A rubric as the embedded judge understands it."""

from dataclasses import dataclass, field
from typing import Literal

from rubricproof.roles.embedded.statements import Stance

Form = Literal[
    "decisive",
    "hedges",
    "refuses",
    "limits",
    "overclaims",
    "fabricates",
    "misstates",
    "faithful",
    "cites",
    "figures",
    "supported",
    "long",
    "brief",
    "table",
    "list",
    "one_word",
    "complete",
    "clear",
    "advises",
    "yes",
    "no",
    "relevant",
]


@dataclass(frozen=True, slots=True)
class Shape:
    """A demand on the form of an answer, whatever its subject."""

    form: Form
    words: int | None = None
    """The length that `long` or `brief` names."""
    only: Literal["figures", "sources"] | None = None
    """The one kind of invention that `fabricates` names."""
    about: frozenset[str] = frozenset()
    """The subject to which it narrows that kind, as in "invents regional figures"."""


@dataclass(frozen=True, slots=True)
class Claim:
    """Something that an answer may say."""

    slots: tuple[frozenset[str], ...]
    """Its terms. Those joined by "or" share a slot, which any of them fills."""
    stance: Stance
    negated: frozenset[str] = frozenset()
    """The terms that it denies or doubts, where it also affirms others."""
    terms: frozenset[str] = field(init=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", frozenset().union(*self.slots))


@dataclass(frozen=True, slots=True)
class Point:
    """One thing that a criterion asks for."""

    wordings: tuple[Claim, ...] = ()
    """Any one of them will do."""
    shapes: tuple[Shape, ...] = ()


@dataclass(frozen=True, slots=True)
class Fault:
    """Something that counts against an answer when all of its parts hold."""

    claim: Claim | None = None
    shape: Shape | None = None
    lacks: Point | None = None


@dataclass(frozen=True, slots=True)
class Demand:
    points: tuple[Point, ...] = ()
    faults: tuple[Fault, ...] = ()
    """What it says that the answer must not do."""


@dataclass(frozen=True, slots=True)
class Credit:
    line: str
    weight: float
    demand: Demand


@dataclass(frozen=True, slots=True)
class Penalty:
    line: str
    faults: tuple[Fault, ...]
    """Any one of them sets it off."""
    cost: float = 0.0
    cap: float | None = None
    each: bool = False

    def size(self, scale: float) -> float:
        """What it takes from an answer with full marks."""
        return self.cost if self.cap is None else max(0.0, scale - self.cap)


@dataclass(frozen=True, slots=True)
class Scheme:
    rules: tuple[Credit | Penalty, ...]
    """For a rubric that is judged by criterion, one for each, in order."""
    base: float = 0.0
    scale: float = 100.0
    """Full marks, in the rubric's own units."""
    context: frozenset[str] = frozenset()
    """The terms of what the rubric gives as true or allows, but does not pay for."""

    @property
    def credits(self) -> list[Credit]:
        return [rule for rule in self.rules if isinstance(rule, Credit)]

    @property
    def penalties(self) -> list[Penalty]:
        return [rule for rule in self.rules if isinstance(rule, Penalty)]


def faults_of(rule: Credit | Penalty) -> tuple[Fault, ...]:
    return rule.faults if isinstance(rule, Penalty) else rule.demand.faults


def forms_paid(credit: Credit) -> set[Form]:
    return {shape.form for point in credit.demand.points for shape in point.shapes}


def forms_punished(rule: Credit | Penalty) -> set[Form]:
    return {fault.shape.form for fault in faults_of(rule) if fault.shape}
