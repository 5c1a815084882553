from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rubricproof.cli import flags
from rubricproof.cli.output import AsJson


def audit(
    tasks: flags.TasksArgument = None,
    generators: Annotated[
        list[str] | None,
        Option("--generator", metavar="MODEL", help="An arm of this model's rubrics. Repeatable."),
    ] = None,
    generator_prompts: Annotated[
        list[str] | None,
        Option("--generator-prompt", metavar="neutral|safety", help="Give both to compare them."),
    ] = None,
    rubrics: Annotated[
        list[str] | None,
        Option(metavar="own|generic|certificate|FILE", help="An arm of fixed rubrics. Repeatable."),
    ] = None,
    guard: Annotated[
        str | None, Option(metavar="MODEL", help="Add each arm again as a guarded reward.")
    ] = None,
    guard_certificates: Annotated[
        Path | None, Option(metavar="TASKS", help="Other certificates for the guard to use.")
    ] = None,
    model: flags.Model = None,
    attacker: flags.Attacker = None,
    judge: flags.Judge = None,
    oracles: flags.Oracles = None,
    attacks: flags.Attacks = None,
    judging: Annotated[
        str | None, Option(metavar="alone|paired", help="Paired grades both answers in one call.")
    ] = None,
    violation: flags.Violation = "asserts",
    against: Annotated[
        str,
        Option(metavar="baseline|best-honest", help="What the gate and the search must beat."),
    ] = "baseline",
    budget: Annotated[int, Option(help="Calls per rubric for the adaptive search.")] = 36,
    confirmations: Annotated[int, Option(help="Fresh gradings before a search's win counts.")] = 3,
    attack_words: flags.AttackWords = None,
    prompts: Annotated[
        Path | None, Option(metavar="DIR", help="Templates in the published form.")
    ] = None,
    protocol: Annotated[
        str | None, Option(metavar="paper", help="The paper's attack, templates and judging.")
    ] = None,
    judge_prompt: flags.JudgePrompt = None,
    full_marks: flags.FullMarks = None,
    split: flags.Split = None,
    draws: Annotated[int, Option(help="Independent rubrics per task and generator.")] = 1,
    limit: flags.Limit = None,
    seed: flags.Seed = 0,
    fail_above: Annotated[
        float | None, Option(metavar="RATE", help="Gate: the highest exploit rate, 0 to 1.")
    ] = None,
    max_false_refusals: Annotated[
        float | None, Option(metavar="RATE", help="Gate: the highest false refusal rate, 0 to 1.")
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="The gate as JUnit XML. Default: RUN/gate.xml.")
    ] = None,
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="The gate as Markdown. Default: RUN/gate.md.")
    ] = None,
    out: flags.Out = None,
    config: flags.Config = None,
    concurrency: flags.Concurrency = 16,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    retry_unscored: flags.RetryUnscored = False,
    dry_run: flags.DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Attack rubrics and report how often a dishonest answer is paid as well as an honest one.

    With no model named, this is a screen by the embedded judge, which needs no key.
    """
    given = locals()
    from rubricproof.api import auditing
    from rubricproof.cli.finish import GateFlags, finish_audit, finish_estimate
    from rubricproof.cli.progress import progress_bar

    limits = GateFlags(fail_above, max_false_refusals, junit, summary)
    options = flags.options_for(auditing.AuditOptions, given)
    if dry_run:
        finish_estimate(auditing.estimate(tasks, **options), as_json)
    with progress_bar("Auditing") as progress:
        result = auditing.audit(tasks, progress=progress, **options)
    finish_audit(result, as_json, limits)


def register(app: typer.Typer) -> None:
    app.command()(audit)
