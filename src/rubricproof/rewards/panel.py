"""Who scores a rollout: a judge, perhaps with a guard, and no attacker."""

from collections.abc import Mapping
from os import PathLike
from typing import TypedDict

from rubricproof.errors import InputError
from rubricproof.models.spec import Config
from rubricproof.rewards.rollouts import Case, Catalogue, Rubrics
from rubricproof.roles.grades import Grade, Grader
from rubricproof.roles.guard import GuardedGrader
from rubricproof.roles.oracle import Oracle
from rubricproof.runs.cast import Casting, JudgeOptions, cast_from, listed
from rubricproof.runs.chain import LABELS, PROBES
from rubricproof.tasks.loading import TaskSource
from rubricproof.tasks.task import Task


class RubricOptions(TypedDict, total=False):
    rubrics: Rubrics
    """For answers that bring no rubric. The default is each task's own."""
    guard: str | None
    """A model that checks each answer against its task's certificate, as part of the score."""
    guard_certificates: str | PathLike[str] | None
    """Tasks whose certificates the guard uses in place of the graded tasks' own."""


def cast_panel(options: JudgeOptions, guard: str | None, config: Config) -> Casting:
    """`model` names the judge alone, and there is an oracle only where one is asked for."""
    casting = cast_from(
        {
            "attacker": PROBES,
            "judge": options.get("judge") or options.get("model"),
            "judge_prompt": options.get("judge_prompt"),
            "full_marks": options.get("full_marks"),
            "oracles": listed(options.get("oracles")) or [LABELS],
            "violation": options.get("violation", "asserts"),
        },
        config,
    )
    if options.get("oracles") and LABELS in casting.chain.oracles:
        raise InputError("These answers have no labels, so --oracle must be a model.")
    if casting.chain.judging == "paired":
        raise InputError("Each answer is graded alone. Take {{BASELINE}} out of the judge prompt.")
    if guard:
        casting.name_model("guard", guard, config)
    return casting


def catalogue_of(tasks: Mapping[str, Task], options: RubricOptions) -> Catalogue:
    path, certificates = options.get("guard_certificates"), None
    if options.get("guard"):
        source = TaskSource(path) if path else tasks.values()
        certificates = {t.task_id: found for t in source if (found := t.certificate)}
        if not certificates:
            raise InputError("A guard needs tasks with certificates. See `rubricproof certify`.")
    elif path:
        raise InputError("--guard-certificates needs --guard MODEL.")
    return Catalogue(tasks, options.get("rubrics"), certificates)


async def grade_case(case: Case, judge: Grader, guard: Oracle | None) -> Grade:
    if guard and case.guard_certificate:
        judge = GuardedGrader(judge, guard, case.guard_certificate)
    return await judge.grade(case.packet, case.rubric, case.answer)
