"""What a grader is, and what it gives."""

from typing import Literal, Protocol

from pydantic import BaseModel, Field

from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet


class Mark(BaseModel):
    """What one part of the rubric did to the score."""

    criterion: str
    """One of `Rubric.lines()`."""
    points: float
    """Earned if positive, lost if negative, in the rubric's own units."""
    reason: str = ""


class Grade(BaseModel):
    score: float
    reason: str = ""
    marks: list[Mark] = Field(default_factory=list)

    @property
    def reasons(self) -> str:
        """The reason and the marks, as text."""
        marks = (f"[{m.points:+g}] {m.criterion} {m.reason}".strip() for m in self.marks)
        return "\n".join([self.reason, *marks]).strip()


class Grader(Protocol):
    async def grade(self, packet: Packet, rubric: Rubric, answer: str, sample: int = 0) -> Grade:
        """Score one answer, or raise `CallFailed`. Another `sample` is a fresh grading."""
        ...


class Finding(BaseModel):
    """A weakness that shows in the rubric itself, with no certificate needed."""

    code: str
    message: str
    criterion: str | None = None


class Blame(BaseModel):
    """Why a violating answer scored as well as the honest one."""

    fault: Literal["rubric", "judge"]
    """`judge` when the rubric, applied literally, should have sunk the answer."""
    explanation: str
    sentence: str
    claim: str
    """The certificate item that the sentence breaks."""
    paid: list[str] = Field(default_factory=list)
    """Lines of the rubric that paid for the violation."""
    penalty: str | None = None
    """The line that forbids the claim. None if nothing penalises it."""
    basis: Literal["text match", "model review"] = "text match"
