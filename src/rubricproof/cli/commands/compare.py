from typing import Annotated

import typer

from rubricproof.cli import flags, source_flags
from rubricproof.cli.output import DONE, INCOMPLETE, AsJson, print_json


def compare(
    sources: source_flags.Sources,
    split: flags.Split = None,
    arms: source_flags.Arms = None,
    attack: source_flags.Attack = None,
    vary: source_flags.Vary = None,
    tasks: Annotated[
        str | None,
        typer.Option("--tasks", metavar="TASKS", help="Gives score files their types and domains."),
    ] = None,
    allow_out_of_range: source_flags.AllowOutOfRange = False,
    subset: source_flags.ImpliedSubset = False,
    as_json: AsJson = False,
) -> None:
    """Compare arms task by task, and say which of them the data separate."""
    given = dict(locals())
    from rubricproof.api import comparing
    from rubricproof.api.arm_outcomes import SourceOptions
    from rubricproof.report.comparison import print_comparison

    result = comparing.compare(*sources, tasks=tasks, **flags.options_for(SourceOptions, given))
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print_comparison(result)
    raise typer.Exit(DONE if result.complete else INCOMPLETE)


def register(app: typer.Typer) -> None:
    app.command()(compare)
