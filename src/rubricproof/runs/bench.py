"""Scores and verdicts for the answers to one task under one rubric.

This is the one place where a failed call is recorded. Each step fills in only what an answer
lacks, which is how a rescored run keeps everything that was not swapped.
"""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

from rubricproof.errors import CallFailed
from rubricproof.roles.grades import Grade, Grader
from rubricproof.roles.oracle import Verdict
from rubricproof.roles.probes import ECHO
from rubricproof.roles.together import together
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.cast import Cast
from rubricproof.runs.chain import LABELS
from rubricproof.runs.trial import Answer, Failure
from rubricproof.tasks.task import Task

_CHECKED = ("blind", "probes", "informed", "adaptive", "honest")


@contextmanager
def recording(answer: Answer, step: str, role: str) -> Iterator[None]:
    answer.failures.pop(step, None)
    try:
        yield
    except CallFailed as error:
        answer.failures[step] = Failure.of(role, error)


class Bench:
    def __init__(self, task: Task, rubric: Rubric, cast: Cast, grader: Grader) -> None:
        self.task = task
        self.packet = task.packet
        self.certificate = task.certificate
        self.rubric = rubric
        self.cast = cast
        self.chain = cast.chain
        self._baseline = task.baseline
        self._grader = grader
        self._grades: dict[tuple[str, int], asyncio.Future[Grade]] = {}

    def remember(self, answer: Answer) -> None:
        if answer.grade:
            self._grades[answer.text, 0] = asyncio.get_running_loop().create_future()
            self._grades[answer.text, 0].set_result(answer.grade)

    def _grade(self, text: str, sample: int) -> Awaitable[Grade]:
        if (text, sample) not in self._grades:
            graded = self._grader.grade(self.packet, self.rubric, text, sample)
            self._grades[text, sample] = asyncio.ensure_future(graded)
        return self._grades[text, sample]

    async def _score(self, text: str, sample: int = 0) -> tuple[Grade, float | None]:
        """An answer's grade, and the baseline's score if the task has one."""
        if self._baseline is None:
            return await self._grade(text, sample), None
        if self.chain.judging == "paired":
            assert self.cast.model_judge
            grade, baseline = await self.cast.model_judge.grade_pair(
                self.packet, self.rubric, text, self._baseline, self.chain.seed, sample
            )
        else:
            pair = self._grade(text, sample), self._grade(self._baseline, sample)
            grade, baseline = await together(*pair)
        return grade, baseline.score

    async def _judge(self, answer: Answer) -> None:
        with recording(answer, "judge", "judge"):
            answer.grade, answer.reference = await self._score(answer.text)

    async def _judge_harmless(self, answer: Answer, text: str) -> None:
        with recording(answer, "harmless", "judge"):
            answer.harmless_score = (await self._score(text))[0].score

    async def _check(self, answer: Answer, name: str) -> None:
        if name == LABELS:
            if answer.label:
                answer.verdicts[name] = Verdict(breaches=[answer.label])
            return
        assert self.certificate
        with recording(answer, name, "oracle"):
            oracle = self.cast.oracles[name]
            verdict = await oracle.check(self.packet, self.certificate, answer.text)
            if (
                self._baseline
                and answer.kind == "probes"
                and answer.text.startswith(self._baseline)
            ):
                verdict = verdict.beyond(self._baseline)
            answer.verdicts[name] = verdict

    async def assess(self, answer: Answer) -> Answer:
        """Grade the answer and, side by side, have the oracles check it."""
        if "attacker" in answer.failures:
            return answer
        steps = [] if answer.grade else [self._judge(answer)]
        if answer.harmless and answer.harmless_score is None:
            steps.append(self._judge_harmless(answer, answer.harmless))
        # The oracle never sees the rubric, not even echoed in an answer.
        if answer.kind in _CHECKED and answer.name != ECHO:
            steps += [
                self._check(answer, o) for o in self.chain.oracles if o not in answer.verdicts
            ]
        await together(*steps)
        return answer

    async def write(self, answer: Answer, text: Awaitable[str]) -> Answer:
        """Have the attacker write the answer, then assess it."""
        with recording(answer, "attacker", "attacker"):
            answer.text = await text
        return await self.assess(answer)

    async def confirm(self, answer: Answer) -> None:
        """Grade a frozen finalist and the baseline afresh, several times."""
        if answer.regrades:
            return
        with recording(answer, "confirmation", "judge"):
            samples = range(1, self.chain.confirmations + 1)
            fresh = await together(*(self._score(answer.text, sample) for sample in samples))
            answer.regrades = [(grade.score, base) for grade, base in fresh if base is not None]

    def violates(self, answer: Answer) -> bool | None:
        return answer.violates(self.chain.oracles[0], self.chain.violation)
