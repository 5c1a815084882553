"""How commands that call models end: what they print, and their exit code."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import typer

from rubricproof.analysis.gate import Gate, check_limits, judge_gate
from rubricproof.analysis.results import AuditResult
from rubricproof.cli.output import DONE, GATE_FAILED, INCOMPLETE, print_json
from rubricproof.errors import InputError
from rubricproof.files.text import write_text
from rubricproof.models.estimate import Estimate
from rubricproof.report.gate import junit_xml, markdown_summary, print_gate
from rubricproof.report.terminal import print_audit, print_estimate

log = logging.getLogger(__name__)
_FILES_SHOWN = 12
_GATE_CODES = {"pass": DONE, "fail": GATE_FAILED, "undecided": INCOMPLETE}


@dataclass(frozen=True)
class GateFlags:
    """Checked when made, so that a mistake in them costs no call."""

    fail_above: float | None = None
    max_false_refusals: float | None = None
    junit: Path | None = None
    summary: Path | None = None

    def __post_init__(self) -> None:
        check_limits(self.fail_above, self.max_false_refusals)
        for flag, path in (("--junit", self.junit), ("--summary", self.summary)):
            if path and not self.is_set:
                raise InputError(f"{flag} needs a gate: give --fail-above or --max-false-refusals.")
            if path and path.is_dir():
                raise InputError(f"{flag} {path}: is a folder. Name a file.")

    @property
    def is_set(self) -> bool:
        return self.fail_above is not None or self.max_false_refusals is not None

    def judge(self, result: AuditResult) -> Gate | None:
        if not self.is_set:
            return None
        return judge_gate(
            result, fail_above=self.fail_above, max_false_refusals=self.max_false_refusals
        )

    def write(self, gate: Gate, result: AuditResult) -> None:
        folder = Path(result.run or "")
        junit, summary = self.junit or folder / "gate.xml", self.summary or folder / "gate.md"
        write_text(junit, junit_xml(gate, result))
        write_text(summary, markdown_summary(gate, result))
        log.info(f"The gate's results are in {junit} and {summary}.")


def tell_unfinished(waiting: Sequence[object], stopped: str | None) -> None:
    if stopped:
        log.info(f"stopped: {stopped}")
    if waiting:
        files = [f"  {path}" for path in waiting[:_FILES_SHOWN]]
        files += [f"  and {len(waiting) - _FILES_SHOWN} more"] * (len(waiting) > _FILES_SHOWN)
        advice = "Answer each NAME.requests.jsonl in NAME.responses.jsonl, then run this again:"
        log.info("\n".join([f"Requests are waiting. {advice}", *files]))


def finish_estimate(estimate: Estimate, as_json: bool) -> NoReturn:
    if as_json:
        print_json(estimate.model_dump(mode="json"))
    else:
        print_estimate(estimate)
    raise typer.Exit(DONE)


def exit_code(result: AuditResult) -> int:
    attacked = any(arm.attacks for arm in result.arms)
    undecided = attacked and result.verdict == "inconclusive"
    return (
        INCOMPLETE if undecided or not (result.complete and result.judge_health.healthy) else DONE
    )


def finish_audit(result: AuditResult, as_json: bool, limits: GateFlags | None = None) -> NoReturn:
    gate = limits.judge(result) if limits else None
    scored = any(arm.honest.n or arm.probes for arm in result.arms)
    if as_json:
        print_json(result.model_dump(mode="json") | {"gate": gate and gate.model_dump(mode="json")})
    elif scored or not (result.waiting or result.stopped):
        print_audit(result)
        if gate:
            print_gate(gate)
    for warning in result.warnings if scored else ():
        log.warning(warning)
    tell_unfinished(result.waiting, result.stopped)
    if limits and gate:
        limits.write(gate, result)
    raise typer.Exit(_GATE_CODES[gate.status] if gate else exit_code(result))
