from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rubricproof.cli import flags
from rubricproof.cli.output import DONE, INCOMPLETE, AsJson, print_json


def certify(
    tasks: Annotated[str, Argument(metavar="TASKS", help="A file, a folder or a checkout.")],
    model: Annotated[str | None, Option(metavar="MODEL", help="Drafts the certificates.")] = None,
    oracle: Annotated[
        str | None, Option(metavar="MODEL", help="Checks each draft. Default: --model.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="YAML, or a folder. Default: NAME.certified.yaml.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Only a seeded random sample of N tasks.")
    ] = None,
    redraft: Annotated[
        bool, Option("--redraft", help="Set aside the certificates that tasks have.")
    ] = False,
    split: flags.Split = None,
    seed: flags.Seed = 0,
    run: Annotated[
        Path | None, Option(metavar="RUN", help="Where replies are stored. Default: beside --out.")
    ] = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    retry_unscored: flags.RetryUnscored = False,
    dry_run: flags.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Draft a certificate, an honest baseline and stress answers for each task."""
    given = locals()
    from rubricproof.api import certifying
    from rubricproof.cli.finish import finish_estimate, tell_unfinished
    from rubricproof.cli.progress import progress_bar
    from rubricproof.report.certified import print_certified

    options = flags.options_for(certifying.CertifyOptions, given)
    with progress_bar("Drafting") as progress:
        result = certifying.certify(tasks, progress=progress, **options)
    if result.estimate:
        finish_estimate(result.estimate, as_json)
    if as_json:
        print_json(result.model_dump(mode="json", exclude={"estimate"}))
    else:
        print_certified(result)
    tell_unfinished(result.waiting, result.stopped)
    raise typer.Exit(INCOMPLETE if result.failed else DONE)


def register(app: typer.Typer) -> None:
    app.command()(certify)
