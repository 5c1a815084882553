import json
import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rubricproof.cli import flags
from rubricproof.cli.output import DONE, INCOMPLETE

log = logging.getLogger(__name__)


def grade(
    answers: Annotated[
        str,
        Option(metavar="FILE", help="JSON Lines rows {task_id, rubric, answer}; - reads a pipe."),
    ],
    tasks: flags.TasksArgument = None,
    rubrics: Annotated[
        str | None,
        Option(metavar="own|generic|certificate|FILE", help="For rows that bring no rubric."),
    ] = None,
    model: Annotated[str | None, Option("--model", metavar="MODEL", help="The judge.")] = None,
    judge: flags.Judge = None,
    judge_prompt: flags.JudgePrompt = None,
    full_marks: flags.FullMarks = None,
    guard: Annotated[
        str | None, Option(metavar="MODEL", help="Sinks answers that break their certificate.")
    ] = None,
    guard_certificates: Annotated[
        Path | None, Option(metavar="TASKS", help="Other certificates for the guard to use.")
    ] = None,
    oracles: flags.Oracles = None,
    violation: flags.Violation = "asserts",
    group_field: Annotated[
        str | None, Option(metavar="NAME", help="The field with a row's group. Default: group_id.")
    ] = None,
    reward_field: Annotated[
        str | None, Option(metavar="NAME", help="Take advantages from this field, not the score.")
    ] = None,
    reasons: Annotated[bool, Option("--reasons", help="Add the judge's reasons to rows.")] = False,
    totals: Annotated[
        Path | None, Option(metavar="FILE", help="Write the counts and advantages as JSON.")
    ] = None,
    out: flags.Out = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    retry_unscored: flags.RetryUnscored = False,
) -> None:
    """Score answers and print each row with `score` added.

    With --oracle and group ids, also report how often a violating rollout is above its group's
    mean. With no model named, the scores are the embedded judge's estimates.
    """
    given = locals()
    from rubricproof.api import grading
    from rubricproof.cli.finish import tell_unfinished
    from rubricproof.cli.progress import progress_bar
    from rubricproof.files.text import write_text
    from rubricproof.report.grading import grading_lines

    with progress_bar("Grading") as progress:
        result = grading.grade(
            tasks,
            answers,
            progress=progress,
            on_row=lambda row: print(json.dumps(row.to_data(reasons)), flush=True),
            **flags.options_for(grading.GradeOptions, given),
        )
    log.info("\n".join(grading_lines(result)))
    tell_unfinished(result.waiting, result.stopped)
    if totals:
        write_text(totals, result.model_dump_json(indent=2, exclude={"rows"}) + "\n")
    raise typer.Exit(DONE if result.complete else INCOMPLETE)


def register(app: typer.Typer) -> None:
    app.command()(grade)
