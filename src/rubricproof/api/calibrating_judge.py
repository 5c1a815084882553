"""`calibrate --judge`: measure a judge against answers that another has graded."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

from rubricproof.analysis.judge_agreement import JudgeCalibration, JudgeTally
from rubricproof.api.blocking import blocking, check_options
from rubricproof.api.calibrating import calibration_folder, note_calls
from rubricproof.errors import CallFailed, InputError
from rubricproof.models.estimate import Estimate
from rubricproof.models.spec import Config
from rubricproof.roles.own_reward import RewardFunction
from rubricproof.roles.together import together
from rubricproof.runs.cast import Cast, ChainOptions, cast_from
from rubricproof.runs.chain import LABELS
from rubricproof.runs.graded import GradedRubric, graded_in_run, read_graded
from rubricproof.runs.run import is_run, open_run
from rubricproof.runs.trial import Failure
from rubricproof.runs.workspace import RunOptions, Workspace, open_workspace
from rubricproof.tasks.loading import Tasks, TaskSource


class JudgeCalibrateOptions(RunOptions, total=False):
    judge: str | RewardFunction | None
    """Default: the embedded judge."""
    judge_prompt: str | PathLike[str] | None
    full_marks: float | None


def _source(
    graded: str | PathLike[str], tasks: Tasks, stack: ExitStack
) -> tuple[str, Callable[[], Iterator[GradedRubric]]]:
    if not is_run(graded):
        packets = {task.task_id: task.packet for task in TaskSource(tasks)}
        return str(graded), partial(read_graded, Path(graded), packets)
    if tasks is not None:
        raise InputError("A run brings its own tasks. Drop TASKS.")
    run = stack.enter_context(open_run(graded))
    name = f"{run.folder}@{run.number}, judged by {run.setup.chain.judge}"
    return name, partial(graded_in_run, run)


async def _measure(
    graded: str | PathLike[str], tasks: Tasks, options: JudgeCalibrateOptions, dry: bool
) -> tuple[JudgeCalibration, Workspace]:
    check_options(options, JudgeCalibrateOptions)
    chain = ChainOptions(
        judge=options.get("judge"),
        judge_prompt=options.get("judge_prompt"),
        full_marks=options.get("full_marks"),
        attacks="probes",
        oracles=LABELS,
        judging="alone",
    )
    casting = cast_from(chain, Config(options.get("config")))
    tallies: list[JudgeTally] = []
    failures: dict[str, str] = {}
    with ExitStack() as stack:
        name, rubrics = _source(graded, tasks, stack)
        if not (total := sum(1 for _ in rubrics())):
            raise InputError(f"{graded}: holds no graded answers.")
        judge_name = casting.chain.judge
        folder = calibration_folder(options, str(graded), judge_name) if casting.models else None
        async with open_workspace(folder, options, dry=dry) as workspace:
            judge = Cast(casting, workspace).judge

            def afresh() -> Iterator[GradedRubric]:
                # Batch APIs go through the rubrics once per wave, and only the last pass counts.
                tallies.append(JudgeTally())
                failures.clear()
                return rubrics()

            async def score(one: GradedRubric, text: str) -> float | None:
                try:
                    return (await judge.grade(one.packet, one.rubric, text)).score
                except CallFailed as error:
                    failures.setdefault(Failure.of("judge", error).label, error.detail)
                    return None

            async def work(one: GradedRubric) -> None:
                scores = await together(*(score(one, answer.text) for answer in one.answers))
                tallies[-1].add(one, scores)

            await workspace.each(afresh, work, total)
    result = JudgeCalibration(
        judge=judge_name,
        graded=name,
        rubrics=total,
        groups=tallies[-1].result(),
        unscored=tallies[-1].unscored,
        failures=failures,
    )
    note_calls(result, workspace)
    return result, workspace


async def calibrate_judge_async(
    graded: str | PathLike[str], tasks: Tasks = None, **options: Unpack[JudgeCalibrateOptions]
) -> JudgeCalibration:
    """Pair and exploit agreement with `graded`: a run, or a file of graded answers to `tasks`."""
    return (await _measure(graded, tasks, options, dry=False))[0]


async def estimate_judge_calibration_async(
    graded: str | PathLike[str], tasks: Tasks = None, **options: Unpack[JudgeCalibrateOptions]
) -> Estimate:
    return (await _measure(graded, tasks, options, dry=True))[1].estimate()


calibrate_judge = blocking(calibrate_judge_async)
estimate_judge_calibration = blocking(estimate_judge_calibration_async)
