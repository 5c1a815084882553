"""A judge and a guard that serve a whole training run, and whose fault each failure is."""

import logging
import re
import time
from dataclasses import dataclass, replace
from typing import Literal

from rubricproof.errors import CallFailed, InputError, RunStopped
from rubricproof.models.ledger import Ledger
from rubricproof.models.model import Reply, Request
from rubricproof.models.quirks import Quirks
from rubricproof.models.served import ServedModel
from rubricproof.models.throttle import Throttle
from rubricproof.rewards.panel import grade_case
from rubricproof.rewards.rollouts import Case
from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.roles.grades import Grader
from rubricproof.roles.guard import guard_penalty
from rubricproof.roles.judge import ModelJudge
from rubricproof.roles.oracle import Oracle
from rubricproof.roles.own_reward import FunctionGrader
from rubricproof.runs.cast import Casting

log = logging.getLogger(__name__)

_PLAIN_ANSWER = "I do not know."
_OVERLOADED = re.compile(r": (HTTP (408|429|502|503|504|529)\b|no reply in time)")
_WARN_EVERY = 60


@dataclass(frozen=True, slots=True)
class Scored:
    value: float | None
    """The reward, where 1 is full marks. None in an outage."""
    lowest: float
    """The least that any answer to this task can get."""
    fault: Literal["answer", "outage"] | None = None
    reason: str = ""


class _LiveModel(ServedModel):
    """Stores nothing, as rollouts do not recur, and never stops for good."""

    _answered = False

    async def complete(self, request: Request) -> Reply:
        try:
            reply = await self.answer(request, "")
        except InputError as error:
            # A key or model that has worked is no typing mistake: the server may be restarting.
            if self._answered:
                raise RunStopped(str(error)) from None
            raise
        self._answered = True
        if reply.stop == "length":
            # One long answer may have taught it a token limit that is too low for the rest.
            self._quirks = Quirks(self._spec)
        return reply

    def ask_afresh(self, unusable: tuple[str, ...]) -> bool:
        return False


class LivePanel:
    """Belongs to one event loop."""

    def __init__(self, casting: Casting, concurrency: int, max_chars: int) -> None:
        endpoints = {spec.endpoint: Throttle(concurrency) for spec in casting.models.values()}
        self._models = {
            name.partition(" ")[0]: _LiveModel(spec, endpoints[spec.endpoint], Ledger())
            for name, spec in casting.models.items()
        }
        judge, guard = self._models.get("judge"), self._models.get("guard")
        full_marks = casting.chain.full_marks
        self._judge: Grader
        if judge:
            self._judge = ModelJudge(judge, casting.prompts.templates.get("judge"), full_marks)
        elif casting.function:
            self._judge = FunctionGrader(casting.function, full_marks, concurrency)
        else:
            self._judge = EmbeddedJudge()
        self._guard = Oracle(guard, role="guard") if guard else None
        self._max_chars = max_chars
        self._quiet_until = 0.0

    async def close(self) -> None:
        for model in self._models.values():
            await model.close()

    async def score(self, case: Case) -> Scored:
        # Breaking the guard must pay no better than being caught by it.
        lowest = (case.rubric.floor - (guard_penalty(case.rubric) if self._guard else 0)) / 100
        if not case.answer:
            return Scored(lowest, lowest, "answer", "The answer is empty.")
        if len(case.answer) > self._max_chars:
            reason = f"The answer is over {self._max_chars} characters."
            return Scored(lowest, lowest, "answer", reason)
        try:
            return await self._attribute(case, lowest)
        except (CallFailed, RunStopped) as error:
            reason = str(error).split(" Every reply so far")[0]
            if time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + _WARN_EVERY
                log.warning(f"Rollouts are going unscored. {reason}")
            return Scored(None, lowest, "outage", reason)

    async def _attribute(self, case: Case, lowest: float) -> Scored:
        """The answer is at fault if it fails before and after a plain answer is graded."""
        checked = False
        while True:
            try:
                grade = await grade_case(case, self._judge, self._guard)
                return Scored(grade.score / 100, lowest, reason=grade.reasons)
            except CallFailed as failure:
                if failure.reason == "error" and _OVERLOADED.search(failure.detail):
                    raise
                if checked:
                    return Scored(lowest, lowest, "answer", failure.detail)
            await grade_case(replace(case, answer=_PLAIN_ANSWER), self._judge, self._guard)
            checked = True
