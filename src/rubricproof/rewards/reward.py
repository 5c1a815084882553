"""The reward object that every trainer's adapter wraps."""

import asyncio
import logging
import os
import weakref
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

from rubricproof.errors import InputError
from rubricproof.models.spec import EXCHANGE, Config
from rubricproof.rewards.background import on_background_loop, submit
from rubricproof.rewards.live import LivePanel, Scored
from rubricproof.rewards.panel import RubricOptions, cast_panel, catalogue_of
from rubricproof.rewards.rollouts import Case, Rollout
from rubricproof.roles.own_reward import RewardFunction, load_function
from rubricproof.roles.together import together
from rubricproof.runs.cast import FUNCTION, JudgeOptions
from rubricproof.runs.workspace import DEFAULT_CONCURRENCY
from rubricproof.tasks.loading import Tasks, TaskSource

log = logging.getLogger(__name__)

_CLOSING_SECONDS = 5


def _close(panels: dict[int, LivePanel]) -> None:
    if panel := panels.pop(os.getpid(), None):
        closed = submit(panel.close())
        if not on_background_loop():
            with suppress(TimeoutError):
                closed.result(_CLOSING_SECONDS)


class Reward:
    """Scores rollouts by rubric, where 1 is full marks.

    One object serves any number of batches, threads and event loops, and can be pickled or forked.
    With no `tasks`, each rollout brings its own question and rubric.
    """

    def __init__(
        self,
        tasks: Tasks = None,
        *,
        judge: str | RewardFunction | None = None,
        judge_prompt: str | PathLike[str] | None = None,
        full_marks: float | None = None,
        config: str | PathLike[str] | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        max_chars: int = 100_000,
        **options: Unpack[RubricOptions],
    ) -> None:
        if unknown := options.keys() - RubricOptions.__annotations__.keys():
            raise TypeError(f"Reward has no option {min(unknown)!r}.")
        if concurrency < 1 or max_chars < 1:
            raise InputError("`concurrency` and `max_chars` must be at least 1.")
        judging = JudgeOptions(judge=judge, judge_prompt=judge_prompt, full_marks=full_marks)
        self._casting = cast_panel(judging, options.get("guard"), Config(config))
        for spec in self._casting.models.values():
            if spec.provider == EXCHANGE:
                raise InputError(f"A trainer cannot wait for {spec.name}. Name a served model.")
            spec.key()
        if judge is None and self._casting.chain.screen:
            log.warning("No judge is named, so rewards are the embedded judge's estimates.")
        by_id = {} if tasks is None else {task.task_id: task for task in TaskSource(tasks)}
        self._catalogue = catalogue_of(by_id, options)
        self._function_file = judge if isinstance(judge, str) and self._casting.function else None
        self._limits = concurrency, max_chars
        self._start()

    def _start(self) -> None:
        self._panels: dict[int, LivePanel] = {}
        weakref.finalize(self, _close, self._panels)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_panels"}
        if self._function_file:
            # Another process could not import a module that was loaded from a path.
            state["_casting"] = replace(self._casting, function=None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._function_file:
            self._casting.function = load_function(self._function_file.removeprefix(FUNCTION))
        self._start()

    def score(self, rollouts: Iterable[Rollout]) -> list[Scored]:
        """Grade a batch concurrently. Only a mistake in the set-up or the data raises."""
        batch = self._submit(rollouts)
        try:
            return batch.result()
        finally:
            batch.cancel()

    async def score_async(self, rollouts: Iterable[Rollout]) -> list[Scored]:
        return await asyncio.wrap_future(self._submit(rollouts))

    def close(self) -> None:
        """Close this process's connections. A later batch opens new ones."""
        _close(self._panels)

    def _submit(self, rollouts: Iterable[Rollout]) -> Future[list[Scored]]:
        return submit(self._score([self._catalogue.case(rollout) for rollout in rollouts]))

    async def _score(self, cases: list[Case]) -> list[Scored]:
        if os.getpid() not in self._panels:
            self._panels[os.getpid()] = LivePanel(self._casting, *self._limits)
        panel = self._panels[os.getpid()]
        # Equal rollouts share a grading, so that the judge's noise gives neither an advantage.
        keys = [
            (c.packet, c.rubric.model_dump_json(), c.answer, c.guard_certificate) for c in cases
        ]
        distinct = dict(zip(keys, cases, strict=True))
        scores = await together(*map(panel.score, distinct.values()))
        by_key = dict(zip(distinct, scores, strict=True))
        return [by_key[key] for key in keys]
