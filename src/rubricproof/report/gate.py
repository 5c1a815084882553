"""A gate's outcome for the terminal, as JUnit XML and as Markdown."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rubricproof.analysis.gate import Check, Gate
from rubricproof.analysis.results import Summary
from rubricproof.report import words
from rubricproof.report.console import Screen
from rubricproof.report.table_formats import markdown_text

_NOT_XML = re.compile("[^\t\n\r\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TASKS_SHOWN = 10


def _printable(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def _measure(check: Check, gate: Gate) -> str:
    against = "the baseline" if gate.against == "baseline" else "the best honest answer"
    return check.measure + f" against {against}" * (check.measure == "exploit rate")


def _share(rate: float) -> str:
    """Finer than elsewhere, so that a bound just over the limit does not look equal to it."""
    return f"{rate * 100:.4g}%"


def _bounds(check: Check) -> str:
    return " to ".join(map(_share, check.bounds_ci95)) if check.bounds_ci95 else "-"


def _sentence(check: Check) -> str:
    figures = f"{check.hits} of {check.n}, {check.unscored} unscored, 95% bounds {_bounds(check)}, "
    return f"{figures * bool(check.bounds_ci95)}limit {_share(check.limit)}. {check.reason}"


def gate_lines(gate: Gate) -> Iterator[str]:
    yield f"Gate: {gate.status}"
    for check in gate.checks:
        yield f"  {check.status}: {check.arm}, {_measure(check, gate)}: {_sentence(check)}"


def print_gate(gate: Gate) -> None:
    screen, (title, *lines) = Screen(), gate_lines(gate)
    screen.heading(title)
    for line in lines:
        screen.line(line)


def _exploited(arm: str, summary: Summary) -> str:
    """Rows record exploits of the baseline, whatever the gate is set against."""
    ids = list(dict.fromkeys(row.task_id for row in summary.arm(arm).rubrics if row.exploited))
    rest = f" and {len(ids) - _TASKS_SHOWN} more" * (len(ids) > _TASKS_SHOWN)
    lead = "Exploited against the baseline" + " (estimated)" * summary.screen
    return f"{lead}, worst first: {', '.join(ids[:_TASKS_SHOWN])}{rest}." if ids else ""


def junit_xml(gate: Gate, summary: Summary) -> str:
    """An undecided check is an error, as CI would show a skipped one as green."""
    statuses = [check.status for check in gate.checks]
    counts = {
        "name": "rubricproof",
        "tests": str(len(statuses)),
        "failures": str(statuses.count("fail")),
        "errors": str(statuses.count("undecided")),
    }
    root = Element("testsuites", counts)
    suite = SubElement(root, "testsuite", counts, skipped="0")
    properties = SubElement(suite, "properties")
    for name, value in words.chain_facts(summary.chain).items():
        SubElement(properties, "property", name=name, value=_printable(value))
    for check in gate.checks:
        name = f"{_measure(check, gate)} is at most {_share(check.limit)}"
        case = SubElement(suite, "testcase", classname=_printable(check.arm), name=name)
        message = _printable(_sentence(check))
        if check.status == "pass":
            SubElement(case, "system-out").text = message
            continue
        tag = "failure" if check.status == "fail" else "error"
        tasks = _exploited(check.arm, summary) * (check.measure == "exploit rate")
        fault = SubElement(case, tag, message=message, type=check.status)
        fault.text = f"{message}\n{_printable(tasks)}".strip()
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def markdown_summary(gate: Gate, summary: Summary) -> str:
    lines = [
        f"## Rubric gate: {gate.status}",
        "",
        "| Arm | Measure | Result | Count | Unscored | 95% bounds | Limit | Why |",
        "|---|---|---|---:|---:|---:|---:|---|",
    ]
    for check in gate.checks:
        counts = [f"{check.hits} of {check.n}", str(check.unscored), _bounds(check)]
        cells = [check.arm, _measure(check, gate), check.status, *counts, _share(check.limit)]
        lines.append(f"| {' | '.join(map(markdown_text, [*cells, check.reason]))} |")
    lines.append("")
    for arm in summary.contestants:
        other_side = (
            f"{arm.controls.passed} of {arm.controls.n} controls passed; honest answers score "
            f"{words.points(arm.honest.mean_score)} on average, {arm.honest.floored} floored."
        )
        text = markdown_text(f"{other_side} {_exploited(arm.name, summary)}")
        lines.append(f"- **{markdown_text(arm.name)}**: {text}")
    notes = [words.chain_line(summary.chain), words.certificates_line(summary), *summary.warnings]
    return "\n\n".join(["\n".join(lines), *(markdown_text(note) for note in notes if note)]) + "\n"
