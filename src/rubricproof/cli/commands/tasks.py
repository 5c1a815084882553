import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rubricproof.cli import flags
from rubricproof.cli.output import BAD_INPUT, INCOMPLETE, AsJson, print_json

log = logging.getLogger(__name__)


def list_(
    tasks: flags.TasksArgument = None, split: flags.Split = None, as_json: AsJson = False
) -> None:
    """List tasks with their type and domain."""
    from rubricproof.report.tasks import overview, print_tasks
    from rubricproof.tasks.loading import TaskSource

    source = TaskSource(tasks, split)
    if as_json:
        print_json([overview(task) for task in source])
    else:
        print_tasks(source)


def show(
    tasks: flags.TasksArgument = None,
    task_id: Annotated[str | None, Argument(metavar="ID", help="The task's id.")] = None,
    split: flags.Split = None,
    as_json: AsJson = False,
) -> None:
    """Print one task: question, evidence, certificate, answers and rubric."""
    from rubricproof.report.tasks import print_task
    from rubricproof.tasks.loading import TaskSource

    if task_id is None:
        if tasks is None or Path(tasks).exists():
            raise typer.BadParameter("give ID, or TASKS and then ID.")
        task_id = tasks
        tasks = None
    task = TaskSource(tasks, split).find(task_id)
    if as_json:
        print_json(task.to_data())
    else:
        print_task(task)


def validate(
    tasks: flags.TasksArgument = None,
    split: flags.Split = None,
    strict: Annotated[bool, Option("--strict", help="Exit 2 on warnings too.")] = False,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="Also have it read each certificate."),
    ] = None,
    out: flags.Out = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    retry_unscored: flags.RetryUnscored = False,
    as_json: AsJson = False,
) -> None:
    """Report every fault by file and field, and lint the certificates.

    Exits 2 on errors, and 3 if the model left a certificate unchecked.
    """
    given = locals()
    from rubricproof.api import validating
    from rubricproof.cli.finish import tell_unfinished
    from rubricproof.cli.progress import progress_bar
    from rubricproof.report.tasks import print_validation

    options = flags.options_for(validating.ValidateOptions, given)
    with progress_bar("Checking") as progress:
        result = validating.validate(tasks, progress=progress, **options)
    if as_json:
        print_json(result.to_data())
    else:
        print_validation(result)
    if result.review and result.review.unchecked:
        tell_unfinished(result.review.waiting, result.review.stopped)
        raise typer.Exit(INCOMPLETE)
    if result.errors or (strict and result.warnings):
        raise typer.Exit(BAD_INPUT)


def export(
    out: Annotated[
        Path, Option(metavar="DIR", help="A folder, or one .json, .jsonl or .yaml file.")
    ],
    tasks: flags.TasksArgument = None,
    split: flags.Split = None,
    force: Annotated[bool, Option("--force", help="Replace files that differ.")] = False,
) -> None:
    """Write tasks in the published layout."""
    from rubricproof.report.tasks import counted
    from rubricproof.tasks import export as exporting
    from rubricproof.tasks.loading import TaskSource

    source = TaskSource(tasks, split)
    exporting.export(source, out, force=force)
    print(f"Wrote {counted(len(source), 'task')} to {out}.")


def fetch(
    url: Annotated[
        str | None,
        Option(
            "--url",
            metavar="URL",
            envvar="RUBRICPROOF_FETCH_URL",
            help="A mirror of the pinned commit's .tar.gz.",
        ),
    ] = None,
) -> None:
    """Download the published benchmark into your cache, and print its folder."""
    from rubricproof.tasks import fetch as fetching

    print(fetching.fetch(url or fetching.ARCHIVE_URL))
    log.info("Give `published` as TASKS to use it. Its passages are third-party text.")


def register(app: typer.Typer) -> None:
    group = typer.Typer(
        help="Look at, check, write out and download tasks.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for command in (list_, show, validate, export, fetch):
        group.command(command.__name__.rstrip("_"))(command)
    app.add_typer(group, name="tasks")
