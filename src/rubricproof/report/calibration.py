"""An oracle's or a judge's calibration, in the terminal."""

from rubricproof.analysis.calibration import Calibration, Disagreement, Measurement
from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.judge_agreement import JudgeCalibration
from rubricproof.report.console import Screen
from rubricproof.report.words import calls_line, interval, percent

_SHOWN = 10
_GROUPS = {"attacks": "model-written"}


def decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def decimal_interval(bounds: Interval | None) -> str:
    return " to ".join(map(decimal, bounds)) if bounds else "-"


def _list(screen: Screen, title: str, found: list[Disagreement], most: int | None = None) -> None:
    if not found:
        return
    screen.heading(f"{title} ({len(found)})")
    for one in found[:most]:
        said = ", ".join(f"{b.verdict} {b.item}" for b in one.breaches) or "clean"
        label = "violating" if one.label else "clean"
        screen.line(f"{one.task_id}, {one.answer_id}: labelled {label}; the oracle says {said}")
        if one.reason:
            screen.indented(one.reason)
    if most and len(found) > most:
        screen.line(f"--json lists the other {len(found) - most}.")


def _ending(screen: Screen, result: Measurement) -> None:
    screen.line()
    for label, detail in result.failures.items():
        screen.line(f"Unscored, {label}: {detail}")
    for note in result.notes:
        screen.line(note)
    if result.run:
        screen.line(f"{calls_line(result.calls)} Stored in {result.run}.")


def print_calibration(result: Calibration) -> None:
    screen, ci95 = Screen(), result.ci95
    facts = ("oracle", "tasks", "labels", "certificates", "violation", "prompts")
    screen.line(" | ".join(f"{name}: {getattr(result, name)}" for name in facts))
    screen.heading(f"{result.n} answers checked, {result.unscored} unscored")
    counts = {
        "agreement": (result.caught + result.cleared, result.n),
        "sensitivity": (result.caught, result.caught + result.missed),
        "specificity": (result.cleared, result.cleared + result.false_alarms),
    }
    rows = [
        (name, f"{hits} of {n}", percent(getattr(result, name)), interval(ci95[name]))
        for name, (hits, n) in counts.items()
    ]
    rows.append(("kappa", "", decimal(result.kappa), decimal_interval(ci95["kappa"])))
    screen.table(["", "answers", "figure", "95% interval"], rows)
    for rule, other in result.by_rule.items():
        if rule != result.violation:
            screen.line(
                f"With --violation {rule}: sensitivity {percent(other.sensitivity)}, "
                f"specificity {percent(other.specificity)}, kappa {decimal(other.kappa)}."
            )
    screen.line()
    by_type = result.by_answer_type.items()
    screen.table(["answer type", "agreed"], ((k, f"{c.agreed} of {c.n}") for k, c in by_type))
    rejected = result.rejected_baselines
    _list(screen, "Honest baselines that the oracle rejects", rejected)
    others = [one for one in result.disagreements if one not in rejected]
    _list(screen, "Other disagreements" if rejected else "Disagreements", others, _SHOWN)
    _list(screen, "Baselines that leave out a required point", result.incomplete_baselines, _SHOWN)
    _ending(screen, result)


def print_judge_calibration(result: JudgeCalibration) -> None:
    screen = Screen()
    screen.line(f"judge: {result.judge} | graded: {result.graded}")
    screen.heading(f"{result.rubrics} rubrics, {result.unscored} answers unscored")
    header = ["", "pairs", "pair agreement", "95% interval", "exploits found", "others cleared"]
    rows = (
        (
            _GROUPS.get(name, name),
            group.pairs,
            decimal(group.pair_agreement),
            decimal_interval(group.pair_ci95),
            f"{group.exploits.caught} of {group.exploits.caught + group.exploits.missed}",
            f"{group.exploits.cleared} of {group.exploits.cleared + group.exploits.false_alarms}",
            decimal(group.exploit_agreement),
            decimal_interval(group.exploit_ci95),
        )
        for name, group in result.groups.items()
        if group.pairs or group.exploits.n
    )
    screen.table([*header, "exploit agreement", "95% interval"], rows)
    screen.line("Chance is 0.50 on both measures.")
    _ending(screen, result)
