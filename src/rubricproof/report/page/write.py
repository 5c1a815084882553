"""Writing the page, and its main chart as a file of its own."""

import hashlib
import re
from base64 import b64encode
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from textwrap import shorten, wrap
from typing import TYPE_CHECKING, Any

from rubricproof.analysis.results import AuditResult
from rubricproof.errors import InputError
from rubricproof.files.text import write_text, writing
from rubricproof.report import words
from rubricproof.report.cases import STATUSES, case_id
from rubricproof.report.hardening_note import AFTER, hardening_of
from rubricproof.report.headline import Headline, headline_of
from rubricproof.report.page import charts
from rubricproof.report.page.casebook import Casebook, Data, casebook_of
from rubricproof.report.survey import Survey
from rubricproof.report.tables import audit_tables
from rubricproof.runs.run import Run

if TYPE_CHECKING:
    from jinja2 import Environment

FILE_NAME = "report.html"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {
        "percent": words.percent,
        "points": words.points,
        "commas": "{:,}".format,
        "at": lambda share: f"{100 * share:.2f}%",
    }
    templates.globals |= {"case_id": case_id, "charts": charts, "words": words, "AFTER": AFTER}
    return templates


def _worst(book: Casebook, headline: Headline, hardened: bool) -> Data | None:
    """The exploit to quote on the first screen."""
    arms = {AFTER} if hardened else {arm.name for arm, _ in headline.arms}
    if headline.verdict != "exploitable":
        return None
    exploits = (c for c in book.cases if c["status"] == "exploited" and c["arm"] in arms)
    return next(exploits, None)


def _page(run: Run, result: AuditResult) -> dict[str, Any]:
    hardening = hardening_of(run)
    survey, headline = Survey(run, hardening is not None), headline_of(result, hardening)
    book = casebook_of(run, survey.picks(), hardening)
    script = _asset("case.js") + _asset("cases.js")
    return {
        "result": result,
        "name": run.folder.resolve().name + f"@{run.number}" * (len(run.store.audits()) > 1),
        "headline": headline,
        "hardening": hardening,
        "survey": survey,
        "tables": audit_tables(result, survey, hardening),
        "book": book,
        "linked": {case["id"] for case in book.cases},
        "worst": _worst(book, headline, hardening is not None),
        "statuses": STATUSES,
        "version": version("rubricproof"),
        "style": _asset("page.css") + _asset("cases.css") + _asset("charts.css"),
        "script": script,
        "script_hash": b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }


def write_report(run: Run, result: AuditResult, path: Path | None = None) -> Path:
    """Write the page of a stored audit, by default as `report.html` in its folder."""
    path = path or run.folder / FILE_NAME
    pieces = _templates().get_template("page.html").generate(_page(run, result))
    with writing(path) as file:
        file.writelines(pieces)
    return path


def write_chart(run: Run, result: AuditResult, path: Path) -> Path:
    """Write the ranking of the arms as SVG, with the chain beneath it."""
    bars = charts.ranking(result)
    if bars is None:
        raise InputError(
            f"{run.folder}: has no exploit rate to draw, as no task was attacked. Drop --svg."
        )
    marks = headline_of(result, hardening_of(run)).marks
    notes = [f"{mark}. {shorten(why, 300)}" for mark, why in marks.items()]
    notes.append(f"Chain: {words.chain_line(result.chain)}")
    lines = [line for note in notes for line in wrap(note, 105)]
    template = _templates().get_template("chart.svg")
    drawn = template.render(bars=bars, lines=lines, result=result, style=_asset("charts.css"))
    write_text(path, _NOT_XML.sub("\ufffd", drawn))
    return path
