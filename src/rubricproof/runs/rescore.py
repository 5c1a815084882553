"""Running a stored audit again with some roles swapped and the rest frozen."""

import copy
from collections.abc import Iterator
from os import PathLike
from typing import Any

from rubricproof.errors import CallFailed, InputError
from rubricproof.files.digest import digest
from rubricproof.roles.oracle import Oracle
from rubricproof.runs.arms import Arm
from rubricproof.runs.cast import FUNCTION, Cast
from rubricproof.runs.chain import ArmInfo
from rubricproof.runs.conduct import conduct
from rubricproof.runs.run import Run
from rubricproof.runs.schedule import begin_audit
from rubricproof.runs.swap import Swap
from rubricproof.runs.trial import Failure, Trial
from rubricproof.runs.workspace import Workspace
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.loading import TaskSource
from rubricproof.tasks.task import Task

_ROLES = ("attacker", "judge", "oracle")
_GONE = "The run does not hold this arm's grader. Give --judge or --guard-certificates again."


class _Frozen:
    """A judge or oracle whose earlier failures stand. With no role behind it, every call fails."""

    def __init__(self, role: object | None, failed: dict[str, Failure]) -> None:
        self._role = role
        self._failed = failed

    def __getattr__(self, method: str) -> Any:
        async def call(packet: object, standard: object, answer: str, *rest: object) -> Any:
            if failure := self._failed.get(answer):
                raise CallFailed(failure.reason, failure.detail)
            if self._role is None:
                raise CallFailed("missing", _GONE)
            return await getattr(self._role, method)(packet, standard, answer, *rest)

        return call


def _failed(trial: Trial, step: str) -> dict[str, Failure]:
    return {a.text: a.failures[step] for a in trial.answers if step in a.failures}


def _frozen_cast(cast: Cast, trial: Trial, swap: Swap, can_grade: bool) -> Cast:
    own: Any = copy.copy(cast)
    if "judge" not in swap.roles:
        failed = _failed(trial, "judge")
        for answer in trial.answers:
            if answer.harmless and "harmless" in answer.failures:
                failed[answer.harmless] = answer.failures["harmless"]
        own.judge = _Frozen(cast.judge if can_grade else None, failed)
        own.model_judge = own.judge if cast.model_judge else None
    if "oracle" not in swap.roles:
        own.oracles = {name: _Frozen(o, _failed(trial, name)) for name, o in cast.oracles.items()}
    frozen: Cast = own
    return frozen


def _own_certificates(info: ArmInfo, swap: Swap) -> str:
    """The hash of the guard's own certificates, which follows its unguarded twin's hash."""
    twin = next((a for a in swap.setup.arms if f"{a.name}+guard" == info.name), None)
    return info.content.removeprefix(twin.content if twin else "")


def _arm(
    info: ArmInfo, swap: Swap, workspace: Workspace, given: dict[str, Certificate] | None
) -> Arm | None:
    """The arm, able to grade as it did and never to write a rubric. None if it cannot grade."""
    if not info.guard:
        return Arm(info)
    own = _own_certificates(info, swap)
    if not own and info.guard in swap.setup.chain.oracles:
        raise InputError(f"{info.guard} would check its own guard. Name another --oracle.")
    if given is not None and digest([c.render() for c in given.values()], 8) != own:
        raise InputError(f"--guard-certificates: these are not the ones that {info.name} used.")
    if own and given is None:
        if swap.roles == ["oracle"]:
            return None
        raise InputError(
            f"{info.name} must grade afresh, and the run does not hold its guard's certificates. "
            "Give them again with --guard-certificates."
        )
    spec = swap.casting.models[f"guard {info.guard}"]
    guard = Oracle(workspace.model(spec, "guard", check_key=False), role="guard")
    return Arm(info, guard_certificates=given, guard=guard)


async def run_rescore(
    source: Run, swap: Swap, workspace: Workspace, guard_certificates: str | PathLike[str] | None
) -> int:
    """Returns the new audit's number in the workspace's store; 0 for a dry run."""
    # New attacks need every role, so then a missing key should show before any is paid for.
    frozen = [] if "attacker" in swap.roles else [r for r in _ROLES if r not in swap.roles]
    cast, given = Cast(swap.casting, workspace, frozen), None
    if guard_certificates:
        given = {t.task_id: t.certificate for t in TaskSource(guard_certificates) if t.certificate}
    arms = {info.name: (info, _arm(info, swap, workspace, given)) for info in swap.setup.arms}
    has_judge = swap.casting.function is not None or not cast.chain.judge.startswith(FUNCTION)
    store = None if workspace.dry else workspace.store
    number = begin_audit(store, swap.setup) if store else 0

    def trials() -> Iterator[tuple[Task, Trial]]:
        for task in source.tasks():
            if store:
                store.save_task(number, task)
            yield from ((task, trial) for trial in list(source.trials(task.task_id)))

    async def work(item: tuple[Task, Trial]) -> None:
        task, trial = item
        if not trial.failure:
            swap.clear(trial)
            info, arm = arms[trial.arm]
            own = _frozen_cast(cast, trial, swap, has_judge and arm is not None)
            twinned = bool(trial.of_kind("twin"))
            await conduct(trial, task, arm or Arm(info), own, twinned=twinned, review=False)
        if store:
            store.save_trial(number, trial)

    await workspace.each(trials, work, sum(swap.setup.planned.values()))
    return number
