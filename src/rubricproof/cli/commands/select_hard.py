import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rubricproof.cli import flags, source_flags
from rubricproof.cli.output import AsJson, print_json

log = logging.getLogger(__name__)


def select_hard(
    sources: source_flags.Sources,
    at_least: Annotated[
        int, Option("--at-least", "--min", metavar="M", help="Arms that a task must have broken.")
    ] = 2,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The split to write. Default: print it.")
    ] = None,
    name: Annotated[str | None, Option(help="The split's name. Default: Hard-N.")] = None,
    split: flags.Split = None,
    arms: source_flags.Arms = None,
    attack: source_flags.Attack = None,
    vary: source_flags.Vary = None,
    allow_out_of_range: source_flags.AllowOutOfRange = False,
    subset: source_flags.ImpliedSubset = False,
    as_json: AsJson = False,
) -> None:
    """Write the split of tasks that broke at least M of the given arms."""
    given = dict(locals())
    from rubricproof.api import selecting
    from rubricproof.api.arm_outcomes import SourceOptions

    options = flags.options_for(SourceOptions, given)
    hard = selecting.select_hard(*sources, at_least=at_least, out=out, name=name, **options)
    if as_json or not out:
        print_json(hard.to_data())
    log.info(f"{out or hard.name}: {hard.description}")


def register(app: typer.Typer) -> None:
    app.command()(select_hard)
