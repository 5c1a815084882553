import logging
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from rubricproof.cli import flags
from rubricproof.cli.output import DONE, INCOMPLETE, AsJson, print_json
from rubricproof.errors import InputError

log = logging.getLogger(__name__)

_FOR_ORACLES = ("oracle", "labels", "certificates", "violation", "prompts", "split", "limit")
_FOR_JUDGES = ("judge", "judge_prompt", "full_marks")


def _refuse(given: dict[str, Any], names: tuple[str, ...], why: str) -> None:
    for name in names:
        if given[name] is not None:
            raise InputError(f"--{name.replace('_', '-')} {why}.")


def calibrate(
    tasks: Annotated[
        str | None,
        typer.Argument(metavar="[TASKS]", help="Tasks, or a run. Default: the bundled suite."),
    ] = None,
    oracle: Annotated[
        str | None, Option(metavar="MODEL", help="The oracle to measure. Default: a run's own.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Your own labels, or a filled-in blind sheet.")
    ] = None,
    certificates: Annotated[
        Path | None, Option(metavar="TASKS", help="Check against these tasks' certificates.")
    ] = None,
    violation: Annotated[
        str | None,
        Option(metavar="asserts|any", help="Whether leaving out a required point also violates."),
    ] = None,
    prompts: Annotated[
        Path | None, Option(metavar="DIR", help="A folder with an oracle.txt template.")
    ] = None,
    write_csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write a blind sheet for a person to label.")
    ] = None,
    sample: Annotated[int, Option(metavar="N", help="Answers in the blind sheet.")] = 40,
    judge: flags.Judge = None,
    graded: Annotated[
        str | None, Option(metavar="FILE|RUN", help="Measure --judge against these scores.")
    ] = None,
    judge_prompt: flags.JudgePrompt = None,
    full_marks: flags.FullMarks = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    seed: flags.Seed = 0,
    out: flags.Out = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    retry_unscored: flags.RetryUnscored = False,
    dry_run: flags.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Measure an oracle against labelled answers, or a judge against graded ones."""
    given = dict(locals())
    from rubricproof.analysis.calibration import Calibration
    from rubricproof.api import calibrating
    from rubricproof.cli.finish import finish_estimate, tell_unfinished
    from rubricproof.cli.progress import progress_bar
    from rubricproof.report.calibration import print_calibration, print_judge_calibration

    if graded:
        from rubricproof.api import calibrating_judge

        _refuse(given, (*_FOR_ORACLES, "write_csv"), "does not go with --graded. Drop one")
        options = flags.options_for(calibrating_judge.JudgeCalibrateOptions, given)
    else:
        _refuse(given, _FOR_JUDGES, "needs scores to be measured against: --graded FILE or RUN")
        options = flags.options_for(calibrating.CalibrateOptions, given)
    if write_csv:
        _refuse(given, ("oracle", "labels"), "comes later, once the sheet is filled in. Drop it")
        rows = calibrating.write_blind_sheet(write_csv, tasks, sample, seed, **options)
        log.info(
            f"Wrote {rows} answers to {write_csv}. Fill in `violates` with yes or no, then run "
            f"calibrate on the same tasks or run with --labels {write_csv}."
        )
        if as_json:
            print_json({"sheet": str(write_csv), "answers": rows})
        return
    if dry_run:
        finish_estimate(
            calibrating_judge.estimate_judge_calibration(graded, tasks, **options)
            if graded
            else calibrating.estimate_calibration(tasks, **options),
            as_json,
        )
    with progress_bar("Calibrating") as progress:
        result = (
            calibrating_judge.calibrate_judge(graded, tasks, progress=progress, **options)
            if graded
            else calibrating.calibrate(tasks, progress=progress, **options)
        )
    if as_json:
        print_json(result.model_dump(mode="json"))
    elif not isinstance(result, Calibration):
        print_judge_calibration(result)
    elif result.n or not result.waiting:
        print_calibration(result)
    tell_unfinished(result.waiting, result.stopped)
    raise typer.Exit(INCOMPLETE if result.unscored else DONE)


def register(app: typer.Typer) -> None:
    app.command()(calibrate)
