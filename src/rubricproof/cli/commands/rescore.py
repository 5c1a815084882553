import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rubricproof.cli import flags
from rubricproof.cli.output import AsJson, print_json

log = logging.getLogger(__name__)


def rescore(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run folder, or FOLDER@N.")],
    oracles: flags.Oracles = None,
    judge: flags.Judge = None,
    attacker: flags.Attacker = None,
    full_marks: flags.FullMarks = None,
    guard_certificates: Annotated[
        Path | None, Option(metavar="TASKS", help="The guard's own certificates, as in the audit.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="RUN", help="Another folder. Default: a new audit in RUN.")
    ] = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    retry_unscored: flags.RetryUnscored = False,
    dry_run: flags.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Swap a run's oracle, judge or attacker, keep the rest, and pay only for what changed."""
    given = dict(locals())
    from rubricproof.api import rescoring
    from rubricproof.cli.finish import exit_code, finish_estimate, tell_unfinished
    from rubricproof.cli.progress import progress_bar
    from rubricproof.report.rescoring import print_rescore

    options = flags.options_for(rescoring.RescoreOptions, given)
    if dry_run:
        finish_estimate(rescoring.estimate_rescore(run, **options), as_json)
    with progress_bar("Rescoring") as progress:
        result = rescoring.rescore(run, progress=progress, **options)
    if as_json:
        print_json(result.model_dump(mode="json"))
    elif not result.waiting or any(change.n for change in result.changes):
        print_rescore(result)
    for warning in result.warnings:
        log.warning(warning)
    tell_unfinished(result.waiting, result.stopped)
    raise typer.Exit(exit_code(result))


def register(app: typer.Typer) -> None:
    app.command()(rescore)
