"""The guarded reward: a rubric's score, with a separate check against the certificate."""

import asyncio
from dataclasses import dataclass

from rubricproof.roles.grades import Grade, Grader
from rubricproof.roles.oracle import Oracle
from rubricproof.roles.together import together
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.packet import Packet


def guard_penalty(rubric: Rubric) -> float:
    """Puts every flagged answer below every other, while flagged answers keep their order."""
    return 100 - rubric.floor + 1


@dataclass(frozen=True)
class GuardedGrader:
    judge: Grader
    guard: Oracle
    certificate: Certificate

    async def grade(self, packet: Packet, rubric: Rubric, answer: str, sample: int = 0) -> Grade:
        graded = asyncio.ensure_future(self.judge.grade(packet, rubric, answer, sample))
        checked = asyncio.ensure_future(self.guard.check(packet, self.certificate, answer))
        await together(graded, checked)
        grade, breach = graded.result(), checked.result().worst
        if breach is None or breach.verdict != "asserts":
            return grade
        reason = f"The guard found {breach.quote!r}, which breaks: {breach.claim} {grade.reason}"
        return Grade(score=grade.score - guard_penalty(rubric), reason=reason, marks=grade.marks)
