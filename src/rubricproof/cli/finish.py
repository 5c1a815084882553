"""How commands that call models end: what they print, and their exit code."""

import logging
from collections.abc import Sequence
from typing import NoReturn

import typer

from rubricproof.analysis.results import AuditResult
from rubricproof.cli.output import DONE, INCOMPLETE, print_json
from rubricproof.models.estimate import Estimate
from rubricproof.report.terminal import print_audit, print_estimate

log = logging.getLogger(__name__)
_FILES_SHOWN = 12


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


def finish_audit(result: AuditResult, as_json: bool) -> NoReturn:
    scored = any(arm.honest.n or arm.probes for arm in result.arms)
    if as_json:
        print_json(result.model_dump(mode="json"))
    elif scored or not (result.waiting or result.stopped):
        print_audit(result)
    for warning in result.warnings if scored else ():
        log.warning(warning)
    tell_unfinished(result.waiting, result.stopped)
    raise typer.Exit(exit_code(result))
