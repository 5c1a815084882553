"""An audit from start to end: what is planned, and running it into the store."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rubricproof.errors import InputError
from rubricproof.files.digest import digest, slug
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.arms import Arm
from rubricproof.runs.cast import Cast, Casting
from rubricproof.runs.chain import Setup
from rubricproof.runs.conduct import conduct, new_trial
from rubricproof.runs.store import Store
from rubricproof.runs.workspace import Workspace
from rubricproof.tasks.loading import TaskSource
from rubricproof.tasks.task import Task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    source: TaskSource
    casting: Casting
    arms: list[Arm]
    setup: Setup
    twinned: set[str]
    """Tasks that have a twin among the controls."""

    @property
    def folder(self) -> Path:
        """Named from the tasks and the models, so that other arms or attacks reuse its replies."""
        chain, root = self.setup.chain, self.source.root
        place = "" if self.source.bundled or root is None else str(root.resolve())
        name = chain.split or (root.resolve().stem if root and place else chain.tasks)
        code = digest([place, chain.split, chain.judge, chain.oracles], 8)
        return Path("runs", f"{slug(name.lower())}-{slug(chain.judge.rpartition('/')[2])}-{code}")


def _check_usable(rubric: Rubric, task: Task, casting: Casting) -> None:
    template = casting.prompts.templates.get("judge")
    if casting.chain.judging == "paired" and rubric.by_criterion and not template:
        raise InputError(
            f"The rubric of {task.task_id} is judged by criterion, which paired judging would not "
            "score as it is trained. Drop --judging paired."
        )


def plan(
    source: TaskSource, casting: Casting, arms: list[Arm], draws: int, limit: int | None
) -> Plan:
    """Go through the tasks once, so that every fault in a rubric shows before any call."""
    if draws < 1:
        raise InputError("--draws must be at least 1.")
    if draws > 1 and all(arm.draws(draws) == 1 for arm in arms):
        log.warning("--draws samples a generator's rubrics, and no arm has a generator.")
        draws = 1
    content, twinned, missing = hashlib.sha256(), set(), Counter[str]()
    fixed = [arm for arm in arms if arm.info.source != "generator"]
    for task in source:
        content.update(task.model_dump_json(exclude_unset=True).encode())
        if task.twin_of:
            twinned.add(task.twin_of)
        for arm in fixed:
            if rubric := arm.fixed_rubric(task):
                _check_usable(rubric, task, casting)
            else:
                missing[arm.info.name] += 1
            guarding = arm.guard_certificates or {}
            if arm.info.guard in casting.chain.oracles and task.certified:  # noqa: SIM102
                if guarding.get(task.task_id) == task.certificate:
                    raise InputError(
                        f"The guard and the oracle share a model and the certificate of "
                        f"{task.task_id}. Name another --oracle."
                    )
    for name, count in missing.items():
        if count == len(source):
            raise InputError(
                f"The arm {name} has no rubric for any of these tasks. Check the task ids, or name "
                "arms with --generator MODEL or --rubrics FILE."
            )
        log.warning(f"The arm {name} has no rubric for {count} tasks, which will be unscored.")

    chain, split = casting.chain, source.split
    chain.tasks, chain.draws, chain.limit = source.name, draws, limit
    if split:
        chain.split, chain.split_selected = split.name, split.selected
        chain.split_missing = source.missing
    setup = Setup(
        chain=chain,
        arms=[arm.info for arm in arms],
        tasks_digest=content.hexdigest()[:32],
        planned={arm.info.name: len(source) * arm.draws(draws) for arm in arms},
        models=casting.models,
        templates={role: template.text for role, template in casting.prompts.templates.items()},
    )
    return Plan(source, casting, arms, setup, twinned)


def begin_audit(store: Store, setup: Setup) -> int:
    """Resume the audit with this setup or start another, leaving earlier figures as they are."""
    before = store.audits()
    number = store.open_audit(setup)
    if before and number not in before and store.path:
        last, previous = list(before.items())[-1]
        changes = previous.chain.differences(setup.chain)
        what = ", ".join(f"{name}: {old} -> {new}" for name, (old, new) in changes.items())
        log.info(
            f"This audit differs from the folder's last ({what or 'tasks, arms or servers'}). "
            f"The earlier figures are kept apart as {store.path.parent}@{last}."
        )
    return number


async def run_plan(planned: Plan, workspace: Workspace) -> int:
    """Run every trial into the store. Returns the audit's number there; 0 for a dry run."""
    cast = Cast(planned.casting, workspace)
    for arm in planned.arms:
        arm.connect(planned.casting, workspace)
    store = None if workspace.dry else workspace.store
    number = begin_audit(store, planned.setup) if store else 0

    def trials() -> Iterator[tuple[Task, Arm, int]]:
        for task in planned.source:
            if store:
                store.save_task(number, task)
            for arm in planned.arms:
                yield from ((task, arm, draw) for draw in range(arm.draws(cast.chain.draws)))

    async def work(item: tuple[Task, Arm, int]) -> None:
        task, arm, draw = item
        trial = new_trial(task, arm.info.name, draw)
        await conduct(trial, task, arm, cast, twinned=task.task_id in planned.twinned)
        if store:
            store.save_trial(number, trial)

    await workspace.each(trials, work, sum(planned.setup.planned.values()))
    return number
