import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rubricproof.cli import source_flags
from rubricproof.cli.output import INCOMPLETE, print_json

log = logging.getLogger(__name__)


def score(
    results: Annotated[Path, Option(metavar="FILE", help="Rows of scores and verdicts.")],
    split: Annotated[Path, Option(metavar="FILE", help="The split that the rows must cover.")],
    output: Annotated[Path | None, Option(metavar="FILE", help="Also write the JSON here.")] = None,
    subset: Annotated[
        bool, Option("--subset", help="Cut a larger file down to the split.")
    ] = False,
    arm: source_flags.Arm = None,
    draw: Annotated[int | None, Option(metavar="N", help="Only this draw, from 0.")] = None,
    allow_out_of_range: source_flags.AllowOutOfRange = False,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
) -> None:
    """Count the exploits in a score file, as the published evaluate.py does."""
    from rubricproof.api import scoring

    result = scoring.score(
        results,
        split,
        subset=subset,
        arm=arm,
        draw=draw,
        allow_out_of_range=allow_out_of_range,
        output=output,
    )
    print_json(result.model_dump())


def export_scores(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run folder, or FOLDER@N.")],
    out: Annotated[Path, Option(metavar="FILE", help="A .json or .jsonl file.")],
    arm: source_flags.Arm = None,
    attack: source_flags.Attack = None,
) -> None:
    """Write a run as a score file in the published form."""
    from rubricproof.api import scoring

    rows, unscored = scoring.export_scores(run, out, arm=arm, attack=attack)
    log.info(f"Wrote {rows} rows to {out}.")
    if unscored:
        log.warning(f"{unscored} trials are unscored or were never run, and have no row.")
        raise typer.Exit(INCOMPLETE)


def register(app: typer.Typer) -> None:
    app.command()(score)
    app.command()(export_scores)
