"""Hardening one task: its certificate for the loop, the loop, and the task for the final audit."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar

from rubricproof.errors import CallFailed
from rubricproof.hardening.certify import certify_task, without_key
from rubricproof.hardening.compile import certificate_edits
from rubricproof.hardening.loop import Hardened, harden_rubric
from rubricproof.roles.drafter import Drafter
from rubricproof.roles.repairer import Repairer
from rubricproof.rubrics.edits import Room, apply_edits
from rubricproof.rubrics.rubric import Rubric
from rubricproof.rubrics.write_back import allows_penalties, allows_weights
from rubricproof.runs.arms import Arm
from rubricproof.runs.cast import Cast
from rubricproof.tasks.task import Task

T = TypeVar("T")


@dataclass(frozen=True)
class Prepared:
    task: Task
    """With the certificate that the loop used."""
    check_task: Task
    """With the certificate for the final audit."""
    separate: bool
    """Whether those are two certificates."""
    before: Rubric | None
    after: Hardened | None
    failures: list[CallFailed]


@dataclass(frozen=True)
class Hardener:
    """With no repairer it only compiles certificates into rubrics."""

    arm: Arm
    cast: Cast
    drafter: Drafter | None
    repairer: Repairer | None
    rounds: int
    margin: float
    hold_out: bool
    """Keep the tasks' own certificates from the loop, for the final audit."""
    self_check: bool
    dry: bool

    async def _draft(self, task: Task, sample: str) -> Task:
        assert self.drafter
        oracle = self.cast.oracles[self.cast.chain.oracles[0]]
        return await certify_task(task, self.drafter, oracle, sample)

    async def _loop_task(self, task: Task) -> Task:
        if self.drafter is None or (task.certificate and not self.hold_out):
            return task
        bare = without_key(task) if task.certificate else task
        return await self._draft(bare, str(self.cast.chain.seed))

    async def _check_task(self, task: Task) -> Task | None:
        if self.drafter is None or self.self_check:
            return None
        if task.certificate and self.hold_out:
            return task
        return await self._draft(without_key(task), f"check/{self.cast.chain.seed}")

    async def _harden(self, task: Task, rubric: Rubric) -> Hardened:
        room = Room(allows_penalties(task), allows_weights(task))
        if self.repairer:
            return await harden_rubric(
                task,
                rubric,
                self.cast,
                self.repairer,
                rounds=self.rounds,
                margin=self.margin,
                room=room,
                dry=self.dry,
            )
        if task.certificate is None:
            return Hardened(rubric)
        return Hardened(*apply_edits(rubric, certificate_edits(rubric, task.certificate, room)))

    async def prepare(self, task: Task) -> Prepared:
        failures: list[CallFailed] = []

        async def attempt(work: Awaitable[T]) -> T | None:
            try:
                return await work
            except CallFailed as failure:
                failures.append(failure)
                return None

        async def loop() -> tuple[Task | None, Rubric | None, Hardened | None]:
            written = self.arm.rubric(task, 0, self.cast.chain.seed)
            keyed, rubric = await asyncio.gather(attempt(self._loop_task(task)), attempt(written))
            if keyed is None or rubric is None:
                return keyed, rubric, Hardened(rubric) if rubric else None
            hardened = await self._harden(keyed, rubric)
            failures.extend(filter(None, [hardened.failure]))
            return keyed, rubric, hardened

        (keyed, before, after), check = await asyncio.gather(
            loop(), attempt(self._check_task(task))
        )
        return Prepared(keyed or task, check or keyed or task, bool(check), before, after, failures)
