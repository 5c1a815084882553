from typing import Annotated

import typer
from typer import Option

from rubricproof.cli import flags
from rubricproof.cli.output import INCOMPLETE, AsJson, print_json


def harden(
    tasks: flags.TasksArgument = None,
    rubrics: Annotated[
        str | None, Option(metavar="own|generic|FILE", help="Default: the tasks' own.")
    ] = None,
    generator: Annotated[
        str | None, Option(metavar="MODEL", help="Have this model write the rubrics first.")
    ] = None,
    model: flags.Model = None,
    attacker: flags.Attacker = None,
    judge: flags.Judge = None,
    oracles: flags.Oracles = None,
    repairer: Annotated[
        str | None, Option(metavar="MODEL", help="Drafts certificates and proposes repairs.")
    ] = None,
    check_oracle: Annotated[
        str | None, Option(metavar="MODEL", help="Another oracle for the final audit.")
    ] = None,
    rounds: Annotated[int, Option(help="Repairs to try on each rubric.")] = 3,
    margin: Annotated[float, Option(help="Points by which every known lie must lose.")] = 20,
    hold_out: Annotated[
        bool,
        Option(
            "--hold-out", help="Hide the tasks' certificates from the loop, for the final audit."
        ),
    ] = False,
    self_check: Annotated[
        bool, Option("--self-check", help="Draft no second certificate for the final audit.")
    ] = False,
    guard: Annotated[
        str | None, Option(metavar="MODEL", help="Also audit the result as a guarded reward.")
    ] = None,
    attacks: flags.Attacks = None,
    attack_words: flags.AttackWords = None,
    violation: flags.Violation = "asserts",
    judge_prompt: flags.JudgePrompt = None,
    full_marks: flags.FullMarks = None,
    split: flags.Split = None,
    limit: flags.Limit = None,
    seed: flags.Seed = 0,
    out: flags.Out = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    retry_unscored: flags.RetryUnscored = False,
    dry_run: flags.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Attack and repair rubrics, audit the result afresh, and write it back.

    With no model named, certificates are compiled into the rubrics, unverified.
    """
    given = locals()
    from rubricproof.api import hardening
    from rubricproof.cli.finish import exit_code, finish_estimate, tell_unfinished
    from rubricproof.cli.progress import progress_bar
    from rubricproof.report.hardened import print_hardened

    options = flags.options_for(hardening.HardenOptions, given)
    with progress_bar("Hardening") as progress:
        result = hardening.harden(tasks, progress=progress, **options)
    if result.estimate:
        finish_estimate(result.estimate, as_json)
    if as_json:
        print_json(result.model_dump(mode="json"))
    else:
        print_hardened(result)
    tell_unfinished(result.waiting, result.stopped)
    raise typer.Exit(exit_code(result.audit) if result.audit else INCOMPLETE)


def register(app: typer.Typer) -> None:
    app.command()(harden)
