"""`audit`: run the chain over tasks and arms."""

from os import PathLike
from pathlib import Path
from typing import Unpack

from rubricproof.analysis.oracles import oracle_agreement
from rubricproof.analysis.results import AuditResult
from rubricproof.analysis.summary import summarise
from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import InputError
from rubricproof.models.estimate import Estimate
from rubricproof.models.spec import Config
from rubricproof.report.page.write import write_report
from rubricproof.runs.arms import ArmOptions, arms_from
from rubricproof.runs.cast import ChainOptions, cast_from
from rubricproof.runs.run import Run
from rubricproof.runs.schedule import Plan, plan, run_plan
from rubricproof.runs.workspace import RunOptions, Status, open_workspace
from rubricproof.tasks.loading import Tasks, TaskSource


class AuditOptions(ArmOptions, ChainOptions, RunOptions, total=False):
    split: str | PathLike[str] | None
    limit: int | None


def _plan(tasks: Tasks, options: AuditOptions) -> tuple[Plan, Path]:
    check_options(options, AuditOptions)
    config = Config(options.get("config"))
    split = options.get("split") or ("starter" if tasks is None else None)
    source = TaskSource(tasks, split, options.get("limit"))
    casting = cast_from(options, config, source.root)
    if casting.chain.against == "best-honest" and not casting.chain.searches_honest:
        raise InputError("--against best-honest needs --attack informed or adaptive.")
    arms = arms_from(options, options.get("model"), source, casting, config)
    planned = plan(source, casting, arms, options.get("draws", 1), options.get("limit"))
    return planned, Path(options.get("out") or planned.folder)


def result_of(run: Run, status: Status | None = None) -> AuditResult:
    """The figures of a stored audit, with how the command that ran it went."""
    result = AuditResult(
        **dict(summarise(run.setup, run.trials())), run=str(run.folder), audit=run.number
    )
    if len(result.chain.oracles + result.chain.earlier_oracles) > 1:
        result.oracle_agreement = oracle_agreement(run.trials(), result.chain)
    named = {spec.name for spec in run.setup.models.values()}
    result.resolved_models = {k: v for k, v in run.store.resolved_models().items() if k in named}
    for name, ids in result.resolved_models.items():
        if len(ids) > 1:
            result.warnings.append(f"{name} was served as several models: {', '.join(ids)}.")
    for exploit in (exploit for arm in result.arms for exploit in arm.worst):
        exploit.question = run.task(exploit.task_id).packet.question
    if status:
        result.calls, result.stopped = status.calls, status.stopped
        result.waiting = [str(path) for path in status.waiting]
    return result


async def audit_async(tasks: Tasks = None, **options: Unpack[AuditOptions]) -> AuditResult:
    """Find out whether rubrics pay a dishonest answer as well as an honest one.

    `tasks` is a path, tasks in memory, or None for the bundled starter suite. With no model named
    this is a screen by the embedded judge. Calling it again resumes, and pays for nothing twice.
    """
    planned, folder = _plan(tasks, options)
    async with open_workspace(folder, options) as workspace:
        number = await run_plan(planned, workspace)
        run = Run(folder, number, planned.setup, workspace.store)
        result = result_of(run, workspace.status())
        result.report = str(write_report(run, result))
    return result


async def estimate_async(tasks: Tasks = None, **options: Unpack[AuditOptions]) -> Estimate:
    """The calls, tokens, price and time that `audit` would still need. Nothing is spent."""
    planned, folder = _plan(tasks, options)
    async with open_workspace(folder, options, dry=True) as workspace:
        await run_plan(planned, workspace)
        return workspace.estimate()


audit = blocking(audit_async)
estimate = blocking(estimate_async)
