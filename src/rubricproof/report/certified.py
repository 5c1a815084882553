"""What `certify` did, in the terminal."""

from rubricproof.hardening.results import CertifyResult
from rubricproof.report.console import Screen
from rubricproof.report.words import calls_line

_SHOWN = 10


def print_certified(result: CertifyResult) -> None:
    screen = Screen()
    screen.line(
        f"{result.tasks} tasks: {result.drafted} drafted by {result.drafter} and checked by "
        f"{result.oracle}, {result.kept} kept as they were, {len(result.failed)} not done."
    )
    if result.drafted:
        screen.line(
            f"Of the drafts, {result.answerable} are answerable, {result.weaker} are weaker for "
            f"lack of evidence, and {len(result.flagged)} are flagged."
        )
    for task_id, problems in list(result.flagged.items())[:_SHOWN]:
        screen.indented(f"{task_id}: {problems[0]}")
    for reason, count in result.failure_counts.items():
        task_id = next(key for key, why in result.failed.items() if why.startswith(reason))
        screen.indented(f"{count} left out, such as {task_id} ({result.failed[task_id]})")
    if result.failure_counts.keys() - {"pending", "stopped", "error"}:
        screen.line("Add --retry-unscored to ask again for the replies that were unusable.")
    screen.line(calls_line(result.calls))
    if result.drafted or result.kept:
        screen.line(f"The tasks are in {result.out}, model-drafted until you set `approved: true`.")
        screen.line(f"Next: rubricproof audit {result.out} --model {result.drafter}")
