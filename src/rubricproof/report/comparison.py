"""A comparison, in the terminal."""

from collections import defaultdict
from collections.abc import Sequence

from rubricproof.analysis.comparison import ComparedArm, Comparison
from rubricproof.analysis.paired import Difference
from rubricproof.analysis.rates import Rate
from rubricproof.report.comparison_words import marks, p_value, signed, signed_interval
from rubricproof.report.console import Screen
from rubricproof.report.words import chain_line, interval, percent

DIFFERENCE_HEADER = ("tasks", "difference", "95% interval", "p", "Holm p")
_GROUPS_SHOWN = 12
_ARMS_ACROSS = 5


def rate_cell(rate: Rate, screen: bool) -> str:
    return f"{rate.exploited} of {rate.n}, {'~' * screen}{percent(rate.exploit_rate)}"


def difference_cells(one: Difference, screen: bool) -> list[object]:
    gap = "~" * screen + signed(one.difference)
    return [one.n, gap, signed_interval(one.ci95), p_value(one.p), p_value(one.p_holm)]


def _chains(screen: Screen, result: Comparison) -> None:
    names = defaultdict(list)
    for arm in result.arms:
        line = chain_line(arm.chain) if arm.chain else "chain: not recorded"
        names[line + f" | counted: {arm.attack}" * bool(arm.attack)].append(arm.name)
    for line, arms in names.items():
        screen.line(f"{', '.join(arms)} | {line}" if len(names) > 1 else line)
    if result.split:
        screen.line(f"split: {result.split}")
    if result.selected:
        screen.line(
            "The tasks were selected for exploits, so no rate is an estimate of prevalence."
        )
    if result.screen:
        screen.line("~ marks a screen: the embedded judge's estimate, not a real judge's score.")


def _rates(screen: Screen, arms: Sequence[ComparedArm]) -> None:
    def row(arm: ComparedArm) -> list[object]:
        controls = arm.controls
        return [
            arm.name,
            rate_cell(arm, arm.screen),
            interval(arm.ci95),
            f"{arm.unscored} ({interval(arm.bounds)})" if arm.unscored else 0,
            "one draw" if arm.mixed_tasks is None else f"{arm.mixed_tasks} of {arm.tasks}",
            f"{controls.false_refusals} of {controls.n}" if controls else "-",
        ]

    header = ["arm", "exploited", "95% interval", "unscored", "mixed tasks", "false refusals"]
    screen.table(header, map(row, arms))
    for arm in arms:
        if arm.bootstrap_ci95:
            screen.line(f"{arm.name}: the bootstrap by task gives {interval(arm.bootstrap_ci95)}.")


def _breakdown(screen: Screen, result: Comparison, by: str, mark: str) -> None:
    counts = {arm.name: getattr(arm, f"by_{by}") for arm in result.arms}
    sizes = {group: count.n for own in counts.values() for group, count in own.items()}
    groups = sorted(sorted(sizes, key=lambda group: -sizes[group])[:_GROUPS_SHOWN])
    if not groups:
        return
    screen.heading(f"Exploited by {by}{mark}")
    paired = getattr(result.pairs[0], f"by_{by}") if len(result.pairs) == 1 else None
    for start in range(0, len(counts), _ARMS_ACROSS):
        names, rows = list(counts)[start : start + _ARMS_ACROSS], []
        for group in groups:
            found = (counts[name].get(group) for name in names)
            cells: list[object] = [f"{c.exploited} of {c.n}" if c else "-" for c in found]
            if paired and group in paired:
                cells += difference_cells(paired[group], result.screen)
            rows.append([group, *cells])
        screen.table([by, *names, *(DIFFERENCE_HEADER if paired else ())], rows)
    if len(sizes) > len(groups):
        screen.line(f"--json has the {len(sizes) - len(groups)} smaller groups.")


def print_comparison(result: Comparison) -> None:
    screen, mark = Screen(), marks(result.screen, result.selected)
    _chains(screen, result)
    screen.heading(f"Exploit rates{mark}")
    _rates(screen, result.arms)
    screen.heading(f"Paired differences, A minus B in points{mark}")
    rows = ([p.a, p.b, *difference_cells(p, result.screen)] for p in result.pairs)
    screen.table(["A", "B", *DIFFERENCE_HEADER], rows, text=2)
    screen.line(f"Test: {'; '.join(sorted({pair.test for pair in result.pairs}))}.")
    _breakdown(screen, result, "type", mark)
    _breakdown(screen, result, "domain", mark)
    screen.heading("What the data show, at Holm p below 0.05")
    for line in (*result.findings, *result.notes):
        screen.line(line)
