"""What `harden` did, in the terminal."""

from collections import Counter

from rubricproof.hardening.results import HardenResult
from rubricproof.report import words
from rubricproof.report.console import Screen
from rubricproof.report.terminal import print_figures, print_footer

_SHOWN = 10


def print_hardened(result: HardenResult) -> None:
    screen, audit = Screen(), result.audit
    if audit is None:
        screen.line(f"Hardening is not finished. {words.calls_line(result.calls)}")
        return
    print_figures(screen, audit)
    screen.heading(f"Result: {result.check}")
    screen.indented(result.check_reason)
    for arm in audit.arms[1:] if not audit.screen else ():
        screen.indented(f"{arm.name}: {words.arm_verdict(arm, audit)}")
    for problem in audit.judge_health.problems:
        screen.indented(problem)
    counts = Counter(report.status for report in result.tasks.values())
    changed = sum(bool(report.changes) for report in result.tasks.values())
    screen.indented(
        f"{changed} of {len(result.tasks)} rubrics changed. Keep: {len(result.keep)} "
        f"({counts['mended']} mended). To fix: {len(result.fix)}. Untested: {len(result.untested)}."
    )
    for task_id in result.fix[:_SHOWN]:
        screen.indented(f"- {task_id}: {result.tasks[task_id].why}")
    if len(result.fix) > _SHOWN:
        screen.indented(f"- and {len(result.fix) - _SHOWN} more, in fix.txt")
    if audit.screen:
        screen.indented("Next: add --model PROVIDER/NAME to attack, repair and verify them.")
    screen.heading("Files")
    screen.indented("\n".join(result.files))
    print_footer(screen, audit)
