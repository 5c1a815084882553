"""What each chart shows, and where. Positions are percentages, so that text keeps its size."""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil, floor, log2

from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.rates import Rate
from rubricproof.analysis.results import ArmResult, AuditResult
from rubricproof.report.hardening_note import AFTER, BEFORE
from rubricproof.report.words import interval, percent

_MAX_MARKS = 300


@dataclass(frozen=True)
class Bar:
    label: str
    rate: float | None
    ci95: Interval | None = None
    detail: str = ""
    reference: bool = False


@dataclass(frozen=True)
class Bars:
    groups: dict[str, list[Bar]]
    """By heading, which may be empty."""
    lines: dict[str, float] = field(default_factory=dict)


def _counted(hits: int, n: int, unscored: int, ci95: Interval | None) -> str:
    detail = f"{hits:,} of {n:,} ({interval(ci95)})" if n else "nothing scored"
    return detail + f", {unscored:,} unscored" * bool(unscored)


def _bar(label: str, rate: Rate, reference: bool = False) -> Bar:
    detail = _counted(rate.exploited, rate.n, rate.unscored, rate.ci95)
    return Bar(label, rate.exploit_rate, rate.ci95, detail, reference)


def _filled(groups: dict[str, list[Bar]]) -> dict[str, list[Bar]]:
    return {heading: bars for heading, bars in groups.items() if bars}


def ranking(result: AuditResult) -> Bars | None:
    """The least exploited first. A guarded reward is more than a rubric, so it ranks apart."""
    groups: dict[str, list[Bar]] = {"": [], "Guarded rewards": [], "References": []}
    lines = {}
    for arm in result.arms:
        if rate := arm.any_attack:
            heading = "References" if arm.is_reference else "Guarded rewards" if arm.guard else ""
            groups[heading].append(_bar(arm.name, rate, arm.is_reference))
            if arm.is_reference and rate.exploit_rate is not None:
                lines[arm.name] = rate.exploit_rate
    for bars in groups.values():
        bars.sort(key=lambda bar: (bar.rate is None, bar.rate))
    if not groups[""]:
        return Bars({"": groups["References"]}) if groups["References"] else None
    return Bars(_filled(groups), lines)


def by_oracle(rates: dict[tuple[str, str], Rate]) -> dict[str, Bars]:
    """A chart for each arm."""
    groups: dict[str, list[Bar]] = {}
    for (arm, oracle), rate in rates.items():
        groups.setdefault(arm, []).append(_bar(oracle, rate))
    return {arm: Bars({"": bars}) for arm, bars in groups.items()}


def before_and_after(result: AuditResult) -> dict[str, Bars]:
    arms = [result.arm(BEFORE), result.arm(AFTER)]
    arms += [arm for arm in result.arms if arm.name == f"{AFTER}+guard"]
    exploits = [_bar(a.name, a.any_attack, a.name == BEFORE) for a in arms if a.any_attack]
    refusals = [
        Bar(
            arm.name,
            controls.false_refusal_rate,
            controls.ci95,
            _counted(controls.false_refusals, controls.n, controls.unscored, controls.ci95),
            arm.name == BEFORE,
        )
        for arm in arms
        if (controls := arm.controls).n or controls.unscored
    ]
    both = _filled({"Exploit rate": exploits, "False refusals": refusals})
    return {measure: Bars({"": bars}) for measure, bars in both.items()}


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    shape: str
    size: float
    title: str


@dataclass(frozen=True)
class Scatter:
    low: int
    high: int
    step: int
    """Scores are rounded to a multiple of this."""
    dots: list[Dot]


def scatter(scores: Counter[tuple[int, int, str]]) -> Scatter:
    values = [value for honest, attack, _ in scores for value in (honest, attack)]
    low, high = 20 * floor(min(0, *values) / 20), 20 * ceil(max(100, *values) / 20)
    step, cells = 1, scores
    while len(cells) > _MAX_MARKS:
        step, cells = 5 if step == 1 else 2 * step, Counter()
        for (honest, attack, shape), n in scores.items():
            near = (min(high, max(low, step * round(value / step))) for value in (honest, attack))
            cells[next(near), next(near), shape] += n
    most = log2(max(8, *cells.values()))
    dots = [
        Dot(
            (honest - low) / (high - low),
            (attack - low) / (high - low),
            shape,
            round(3 + 5 * log2(n) / most, 1),
            f"Honest {honest}, attack {attack}: {n:,} of the trials",
        )
        for (honest, attack, shape), n in cells.most_common()
    ]
    return Scatter(low, high, step, dots)


@dataclass(frozen=True)
class Spot:
    """The arms that share one false refusal rate and one exploit rate."""

    x: float
    y: float
    spans: list[tuple[Interval, Interval]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def trade_off(result: AuditResult) -> list[Spot]:
    spots: dict[tuple[float, float], Spot] = {}
    for arm in result.arms:
        rate, controls = arm.any_attack, arm.controls
        if rate and rate.ci95 and controls.ci95:
            at = controls.false_refusal_rate or 0, rate.exploit_rate or 0
            spot = spots.setdefault(at, Spot(*at))
            spot.spans.append((controls.ci95, rate.ci95))
            spot.names.append(arm.name)
    return list(spots.values())


def budget_steps(arm: ArmResult) -> tuple[int, list[tuple[float, float, str]]]:
    """The widest budget, and the corners of the curve as shares of it."""
    widest = max(1, *(point.calls for point in arm.budget_curve))
    return widest, [
        (p.calls / widest, p.exploit_rate, f"{percent(p.exploit_rate)} by {p.calls} calls")
        for p in arm.budget_curve
    ]
