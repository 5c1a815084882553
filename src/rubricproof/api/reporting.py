"""`report`: the page and the exports of a stored audit."""

from os import PathLike
from pathlib import Path

from rubricproof.analysis.results import AuditResult
from rubricproof.api.auditing import result_of
from rubricproof.errors import InputError
from rubricproof.files.text import write_text
from rubricproof.report.console import Screen
from rubricproof.report.hardening_note import hardening_of
from rubricproof.report.headline import headline_of
from rubricproof.report.page.write import FILE_NAME, write_chart, write_report
from rubricproof.report.published import PAPER_CHAIN
from rubricproof.report.survey import Survey
from rubricproof.report.tables import audit_tables, markdown_report, trial_tables
from rubricproof.report.terminal import print_figures, print_footer
from rubricproof.report.words import chain_line
from rubricproof.runs.run import Run, open_run

Place = str | PathLike[str]


def _check_targets(run: Run, *files: Place | None) -> None:
    taken = {run.store.path.resolve(): "the run's store"} if run.store.path else {}
    for file in filter(None, files):
        path = Path(file).resolve()
        if path.is_dir():
            raise InputError(f"{file}: is a folder. Give the name of a file.")
        if path in taken:
            raise InputError(f"{file}: would overwrite {taken[path]}. Choose another name.")
        taken[path] = "another file of this report"


def _export(run: Run, result: AuditResult, csv: Place | None, markdown: Place | None) -> list[Path]:
    hardening, written = hardening_of(run), []
    tables = audit_tables(result, Survey(run), hardening)
    if markdown:
        write_text(Path(markdown), markdown_report(result, headline_of(result, hardening), tables))
        written.append(Path(markdown))
    if csv:
        ours: dict[str, object] = {"screen": result.screen, "chain": chain_line(result.chain)}
        ours |= {"check": hardening.check} if hardening else {}
        for table in [*tables, *trial_tables(run, hardening)]:
            beside = {"chain": PAPER_CHAIN} if table.name == "published" else ours
            written.append(table.write_csv(Path(csv), beside))
    return written


def report(
    run: Place,
    *,
    out: Place | None = None,
    csv: Place | None = None,
    markdown: Place | None = None,
    svg: Place | None = None,
    recorded: bool = False,
    show: bool = False,
) -> list[Path]:
    """Write the page of a run, or of `FOLDER@N`, and the exports asked for. No model is called.

    Returns the files written, the page first. An earlier audit's page is `report-N.html`.
    """
    with open_run(run) as stored:
        latest = stored.number == list(stored.store.audits())[-1]
        page = out or stored.folder / (FILE_NAME if latest else f"report-{stored.number}.html")
        _check_targets(stored, page, markdown, svg)
        result = result_of(stored)
        result.recorded = recorded
        if show:
            print_figures(screen := Screen(), result)
            print_footer(screen, result)
        chart = [write_chart(stored, result, Path(svg))] if svg else []
        tables = _export(stored, result, csv, markdown) if csv or markdown else []
        return [write_report(stored, result, Path(page)), *chart, *tables]
