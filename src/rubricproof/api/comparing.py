"""`compare`: paired differences between arms, runs and score files."""

from typing import Unpack

from rubricproof.analysis.comparison import ArmOutcomes, Comparison, Groups, compare_arms
from rubricproof.api.arm_outcomes import Source, SourceOptions, is_selected, read_arms, varied
from rubricproof.api.blocking import check_options
from rubricproof.errors import InputError
from rubricproof.report.comparison_words import findings
from rubricproof.tasks.loading import Tasks, TaskSource


def _notes(arms: list[ArmOutcomes], result: Comparison) -> list[str]:
    notes = list(dict.fromkeys(problem for arm in arms for problem in arm.problems))
    if any(arm.chain is None for arm in arms):
        notes.append(
            "A score file does not record its chain. The comparison holds only if the arms had "
            "the same attacker, judge and oracle."
        )
    if min(pair.n for pair in result.pairs) < max(arm.tasks for arm in result.arms):
        notes.append("The arms were not all scored on the same tasks. A pair uses those it shares.")
    if not any(arm.by_type for arm in result.arms) and not all(arm.contents for arm in arms):
        notes.append("Give --tasks TASKS for breakdowns by type and domain.")
    return notes


def compare(*sources: Source, tasks: Tasks = None, **options: Unpack[SourceOptions]) -> Comparison:
    """Compare every pair of arms. A source is `RUN`, `RUN@N`, `RUN:ARM`, `FILE` or `FILE:ARM`.

    `tasks` gives types and domains to the rows of score files.
    """
    check_options(options, SourceOptions)
    arms, split = read_arms(sources, options)
    if len(arms) < 2:
        raise InputError("A comparison needs two arms. Give another run or score file.")
    known: dict[str, Groups] = {}
    if tasks is not None:
        known = {t.task_id: (t.impossibility_type, t.domain) for t in TaskSource(tasks)}
    result = compare_arms(arms, known)
    result.split, result.selected = split.name if split else None, is_selected(arms, split)
    result.varied = varied(options)
    result.findings, result.notes = findings(result), _notes(arms, result)
    result.complete = not any(arm.problems for arm in arms) and all(
        [*(pair.n for pair in result.pairs), *(not arm.unscored for arm in result.arms)]
    )
    return result
