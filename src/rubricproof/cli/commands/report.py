from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def report(
    run: Annotated[
        str, Argument(metavar="RUN", help="A run folder, or FOLDER@N for an earlier audit in it.")
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the page here instead of into the run.")
    ] = None,
    csv: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each table, and every trial, as CSV.")
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the verdict and tables as Markdown.")
    ] = None,
    svg: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the ranking of the arms as SVG.")
    ] = None,
    show: Annotated[bool, Option("--show", help="Also print the tables.")] = False,
    recorded: Annotated[bool, Option("--recorded", help="Label it as a recorded run.")] = False,
) -> None:
    """Write RUN/report.html: one page, from the verdict to the offending sentence."""
    from rubricproof.api import reporting

    for path in reporting.report(
        run, out=out, csv=csv, markdown=markdown, svg=svg, recorded=recorded, show=show
    ):
        print(path)


def register(app: typer.Typer) -> None:
    app.command()(report)
