"""Before against after, in the terminal."""

from rubricproof.analysis.rescoring import RescoreResult
from rubricproof.report.comparison import rate_cell
from rubricproof.report.comparison_words import marks, p_value, signed, signed_interval
from rubricproof.report.console import Screen
from rubricproof.report.oracles import print_oracle_agreement
from rubricproof.report.words import arm_verdict, calls_line, chain_facts, chain_line


def print_rescore(result: RescoreResult) -> None:
    screen, before, after = Screen(), result.chain_before, result.chain
    estimated = before.screen or after.screen
    old, new = chain_facts(before), chain_facts(after)
    screen.line(chain_line(after))
    swapped = "; ".join(f"{role}: {old[role]} -> {new[role]}" for role in result.swapped)
    screen.line(f"Rescored {result.rescored_from} as {result.run}@{result.audit} ({swapped}).")
    screen.heading(f"Exploited, before and after{marks(estimated, after.split_selected)}")
    rows = (
        (
            one.arm,
            one.attack,
            rate_cell(one.before, before.screen),
            rate_cell(one.after, after.screen),
            f"{one.before.unscored} -> {one.after.unscored}",
            "~" * estimated + signed(one.difference),
            signed_interval(one.ci95),
            p_value(one.p_holm),
        )
        for one in result.changes
    )
    header = ["arm", "attack", "before", "after", "unscored", "points", "95% interval", "Holm p"]
    screen.table(header, rows, text=2)
    if estimated:
        screen.line("~ marks a screen: the embedded judge's estimate, not a real judge's score.")
    print_oracle_agreement(result.oracle_agreement, after)
    screen.heading(f"After{marks(after.screen, after.split_selected)}")
    for arm in result.arms:
        controls = arm.controls
        refusals = f" False refusals: {controls.false_refusals} of {controls.n}." * bool(controls.n)
        screen.line(f"{arm.name}: {arm_verdict(arm, result)}{refusals}")
    for problem in result.judge_health.problems:
        screen.line(problem)
    for label, detail in result.failures.items():
        screen.line(f"Unscored, {label}: {detail}")
    screen.line(f"{calls_line(result.calls)} Report: {result.report}")
