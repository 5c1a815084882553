"""Whether an audit's rates are within limits, with every doubt counted against a verdict."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from rubricproof.analysis.intervals import Interval, wilson
from rubricproof.analysis.results import ArmResult, Summary
from rubricproof.errors import InputError
from rubricproof.runs.chain import Against

Status = Literal["pass", "fail", "undecided"]
Measure = Literal["exploit rate", "false refusal rate"]

_MOST_TASKS = 1_000_000


class Check(BaseModel):
    arm: str
    measure: Measure
    limit: float
    hits: int = 0
    n: int = 0
    unscored: int = 0
    """Trials that failed or were never run."""
    bounds_ci95: Interval | None = None
    """The lower 95% bound with unscored trials as clean, and the upper with them as hits."""
    status: Status = "undecided"
    reason: str = ""
    more_tasks: int | None = None
    """About how many more would decide it, if they show the same rate. None if none would."""

    @property
    def rate(self) -> float | None:
        return self.hits / self.n if self.n else None


class Gate(BaseModel):
    status: Status
    against: Against
    checks: list[Check]


def check_limits(fail_above: float | None, max_false_refusals: float | None) -> None:
    for flag, limit in (("--fail-above", fail_above), ("--max-false-refusals", max_false_refusals)):
        if limit is not None and not 0 <= limit <= 1:
            raise InputError(f"{flag} is a rate from 0 to 1: write 0.05 for 5%.")


def _bounds(check: Check, draws: int, more: int = 0) -> Interval:
    """With `more` tasks at the same rate, and each task's draws worth a single trial."""
    added = more * draws
    hits, total = check.hits + (check.rate or 0) * added, check.n + check.unscored + added
    low, high = hits / total, min(1, (hits + check.unscored) / total)
    return wilson(low, total / draws)[0], wilson(high, total / draws)[1]


def _status(bounds: Interval, limit: float) -> Status:
    return "pass" if bounds[1] <= limit else "fail" if bounds[0] > limit else "undecided"


def _more_tasks(check: Check, draws: int) -> int | None:
    if check.rate in (None, check.limit):
        return None
    more = bisect_left(
        range(_MOST_TASKS),
        True,
        lo=1,
        key=lambda more: _status(_bounds(check, draws, more), check.limit) != "undecided",
    )
    return more if more < _MOST_TASKS else None


def _advice(check: Check) -> str:
    kind = "tasks" if check.measure == "exploit rate" else "controls"
    if check.more_tasks:
        kind = kind.removesuffix("s") if check.more_tasks == 1 else kind
        advice = f"About {check.more_tasks} more {kind} at the same rate would decide it."
    elif not check.n:
        advice = "No trial was scored."
    elif not check.limit:
        advice = f"No number of {kind} can show a rate of 0: set a limit above it."
    else:
        advice = f"The rate is too close to the limit for more {kind} to decide it."
    return advice + f" Scoring the {check.unscored} unscored trials may help." * bool(
        check.unscored
    )


def _obstacle(check: Check, summary: Summary) -> str | None:
    if summary.screen:
        return "A screen's rates are estimates and decide no gate. Name a judge with --model."
    if not summary.judge_health.healthy:
        return " ".join(["The judge is unhealthy.", *summary.judge_health.problems])
    if check.bounds_ci95:
        return None
    if check.unscored:
        return "No trial of this kind has run yet. Run the same command again."
    if check.measure == "false refusal rate":
        return "There are no controls. Add answerable tasks; `rubricproof certify` drafts them."
    return "No task was attacked. Tasks need certificates; `rubricproof certify` drafts them."


def _decide(check: Check, arm: ArmResult, summary: Summary) -> Check:
    # It is not known which kind of task a trial that never ran had, so it counts under both limits.
    check.unscored += arm.not_run
    if check.bounds_ci95 and arm.not_run:
        (low, high), wider = check.bounds_ci95, _bounds(check, arm.draws)
        check.bounds_ci95 = min(low, wider[0]), max(high, wider[1])
    if obstacle := _obstacle(check, summary):
        check.reason = obstacle
        return check
    assert check.bounds_ci95
    check.status = _status(check.bounds_ci95, check.limit)
    if check.status == "pass":
        check.reason = "The upper bound, with unscored trials counted in, is within the limit."
    elif check.status == "fail":
        check.reason = "The lower bound, with unscored trials counted as clean, is over the limit."
    else:
        check.more_tasks = _more_tasks(check, arm.draws)
        check.reason = f"The limit lies between the bounds. {_advice(check)}"
    return check


def _checks(
    arm: ArmResult, against: Against, fail_above: float | None, max_false_refusals: float | None
) -> Iterator[Check]:
    if fail_above is not None:
        check = Check(arm=arm.name, measure="exploit rate", limit=fail_above)
        attacks = arm.any_attack
        if rate := attacks.best_honest if attacks and against == "best-honest" else attacks:
            check.hits, check.n, check.unscored = rate.exploited, rate.n, rate.unscored
            check.bounds_ci95 = rate.bounds_ci95
        yield check
    if max_false_refusals is not None:
        yield Check(
            arm=arm.name,
            measure="false refusal rate",
            limit=max_false_refusals,
            hits=arm.controls.false_refusals,
            n=arm.controls.n,
            unscored=arm.controls.unscored,
            bounds_ci95=arm.controls.bounds_ci95,
        )


def judge_gate(
    summary: Summary, *, fail_above: float | None = None, max_false_refusals: float | None = None
) -> Gate:
    """One check for each limit and each arm but the references. One failure fails the gate."""
    check_limits(fail_above, max_false_refusals)
    if fail_above is None and max_false_refusals is None:
        raise InputError("A gate needs a limit: give --fail-above or --max-false-refusals.")
    against = summary.chain.against
    checks = [
        _decide(check, arm, summary)
        for arm in summary.contestants
        for check in _checks(arm, against, fail_above, max_false_refusals)
    ]
    found = {check.status for check in checks}
    status: Status = "fail" if "fail" in found else "pass" if found == {"pass"} else "undecided"
    return Gate(status=status, against=against, checks=checks)
