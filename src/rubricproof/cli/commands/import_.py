"""`rubricproof import`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from rubricproof.cli.output import AsJson, print_json

log = logging.getLogger(__name__)


def register(app: typer.Typer) -> None:
    app.command("import")(import_)


def import_(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines, JSON, YAML, TOML, CSV, TSV, xlsx or Parquet.")
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="TASKS", help="A .jsonl, .json or .yaml file, or else a folder."),
    ],
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="healthbench, rar, openrubrics, researchrubrics, rubrichub, rubric, autorubric, "
            "promptfoo, verifiers, rubric-reward-lens, long, wide, grid or records. "
            "Recognised if left out.",
        ),
    ] = None,
    maps: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="FIELD=COLUMN",
            help="Where the file keeps task_id, question, evidence, reference_answer, rubric, "
            "criterion, weight or guidelines. Repeatable.",
        ),
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The question, where the file has none.")
    ] = None,
    formula: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="In place of the format's own: positive_share, positive_share_clipped, "
            "weighted_mean, avoidance_mean or holistic.",
        ),
    ] = None,
    calls: Annotated[
        str | None,
        typer.Option(metavar="one|each", help="One judge call for all criteria, or one for each."),
    ] = None,
    rar_scheme: Annotated[
        str | None,
        typer.Option(
            metavar="implicit|explicit",
            help="Score RaR rubrics as a whole (the default) or by category weights.",
        ),
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet of a workbook to read.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a file of rubrics into tasks."""
    from rubricproof.rubrics.formats.fields import parse_mapping
    from rubricproof.rubrics.importing import import_rubrics

    imported = import_rubrics(
        file,
        format=format,
        mapping=parse_mapping(maps or []),
        question=question,
        formula=formula,
        calls=calls,
        rar_scheme=rar_scheme,
        sheet=sheet,
    )
    path = imported.write(out)
    for warning in imported.warnings:
        log.warning(warning)
    if as_json:
        print_json(imported.summary() | {"out": str(path)})
    else:
        counts = f"tasks: {len(imported.tasks):,}, criteria: {imported.criteria:,}"
        print(f"Imported {file} as {imported.format} into {path} ({counts}).")
