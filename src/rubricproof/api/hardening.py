"""`harden`: repair rubrics, audit the result afresh, and hand it back."""

from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from rubricproof.api.auditing import result_of
from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import InputError
from rubricproof.files.spool import Spool
from rubricproof.hardening.final import Gathered, final_plan, sort_rubrics
from rubricproof.hardening.handback import FOLDER, hand_back
from rubricproof.hardening.prepare import Hardener
from rubricproof.hardening.results import HardenResult
from rubricproof.hardening.verdicts import kind_of_check
from rubricproof.models.spec import Config
from rubricproof.report.page.write import write_report
from rubricproof.roles.drafter import Drafter
from rubricproof.roles.repairer import Repairer
from rubricproof.runs.arms import Arm, arms_from
from rubricproof.runs.cast import Cast, Casting, JudgeOptions, cast_from, listed
from rubricproof.runs.chain import LABELS, PROBES
from rubricproof.runs.run import Run
from rubricproof.runs.schedule import plan, run_plan
from rubricproof.runs.trial import AttackKind
from rubricproof.runs.workspace import RunOptions, Status, Workspace, open_workspace
from rubricproof.tasks.loading import Tasks, TaskSource
from rubricproof.tasks.task import Task


class HardenOptions(JudgeOptions, RunOptions, total=False):
    attacker: str | None
    repairer: str | None
    """Drafts certificates and proposes repairs. Default: `model`, or else the attacker."""
    check_oracle: str | None
    """The final audit's oracle. A second entry in `oracles` means the same."""
    attacks: AttackKind | Sequence[AttackKind] | None
    """The final audit's attacks."""
    attack_words: int | None
    rubrics: str | PathLike[str] | None
    generator: str | None
    rounds: int
    """Repairs to try on one rubric."""
    margin: float
    """Points by which every known lie must lose."""
    hold_out: bool
    """Keep the tasks' certificates from the loop, and use them in the final audit."""
    self_check: bool
    """Draft no second certificate for the final audit."""
    guard: str | None
    split: str | PathLike[str] | None
    limit: int | None
    seed: int
    dry_run: bool
    """Make no call, and fill in `estimate` alone."""


def _castings(options: HardenOptions, config: Config) -> tuple[Casting, Casting]:
    """The loop's, and the final audit's, which has another seed so that its answers are fresh."""
    given: Any = options
    oracles = listed(options.get("oracles"))
    final = listed(options.get("check_oracle")) + oracles[1:] or oracles
    loop = cast_from(given | {"oracles": oracles[:1], "attacks": None}, config)
    return loop, cast_from(given | {"oracles": final, "seed": loop.chain.seed + 1}, config)


def _hardener(
    options: HardenOptions, arm: Arm, loop: Casting, config: Config, workspace: Workspace
) -> Hardener:
    name = options.get("repairer") or config.model("repairer")
    drafter = repairer = None
    if loop.chain.attacker != PROBES:
        name = name or options.get("model") or loop.chain.attacker
        drafting = config.model("drafter") or name
        drafter = Drafter(workspace.model(config.spec(drafting, "drafter"), "drafter"), drafting)
        repairer = Repairer(workspace.model(config.spec(name, "repairer"), "repairer"))
    elif name or options.get("hold_out") or not loop.chain.screen or loop.chain.oracles != [LABELS]:
        raise InputError("The repair loop needs an attacker and an oracle: give --model.")
    arm.connect(loop, workspace)
    return Hardener(
        arm,
        Cast(loop, workspace),
        drafter,
        repairer,
        rounds=options.get("rounds", 3),
        margin=options.get("margin", 20),
        hold_out=options.get("hold_out", False),
        self_check=options.get("self_check", False),
        dry=workspace.dry,
    )


async def _loop(
    hardener: Hardener, source: TaskSource, workspace: Workspace, gathered: Gathered, guarded: bool
) -> bool:
    """Returns whether every task is through."""

    async def work(item: tuple[int, Task]) -> None:
        place, task = item
        if place not in gathered.places:
            done = await hardener.prepare(task)
            if not any(failure.reason in ("pending", "stopped") for failure in done.failures):
                gathered.add(place, done, guarded)

    await workspace.each(lambda: enumerate(source), work, len(source))
    return len(gathered.places) == len(source)


def _conclude(
    result: HardenResult, run: Run, status: Status, gathered: Gathered, hardener: Hardener
) -> None:
    result.audit = result_of(run, status)
    result.tasks = dict(sorted(gathered.reports.items()))
    result.check, result.check_reason = kind_of_check(
        gathered.shared, hardener.cast.chain, run.setup.chain, hardener.repairer is not None
    )
    sort_rubrics(result, run)
    result.audit.report = str(write_report(run, result.audit))


async def harden_async(tasks: Tasks = None, **options: Unpack[HardenOptions]) -> HardenResult:
    """Attack and repair each rubric, then audit before and after with fresh answers.

    With no model, certificates are compiled into the rubrics and the result is unverified.
    """
    check_options(options, HardenOptions)
    if options.get("rounds", 1) < 1 or not 0 <= options.get("margin", 0) <= 100:
        raise InputError("--rounds must be at least 1, and --margin from 0 to 100.")
    config, guard = Config(options.get("config")), options.get("guard")
    split = options.get("split") or ("starter" if tasks is None else None)
    source = TaskSource(tasks, split, options.get("limit"))
    loop, final = _castings(options, config)
    rubrics, generator = options.get("rubrics"), options.get("generator")
    if rubrics and generator:
        raise InputError("`harden` takes one source of rubrics: --rubrics or --generator.")
    arm = arms_from(
        {"rubrics": rubrics, "generators": generator}, options.get("model"), source, loop, config
    )[0]
    if arm.info.reference and not rubrics:
        raise InputError("These tasks have no rubrics. Give --rubrics FILE or --generator MODEL.")
    if guard:
        final.name_model("guard", guard, config)
    usual = plan(source, loop, [arm], draws=1, limit=options.get("limit")).folder
    folder = Path(options.get("out") or usual.with_name(f"harden-{usual.name}"))
    rubrics_path = Path(rubrics) if rubrics and arm.info.source == "file" else None
    for path in filter(None, (source.root, rubrics_path)):
        if path.resolve().is_relative_to((folder / FOLDER).resolve()):
            raise InputError(f"{path}: would be overwritten. Give another --out.")

    result, final.chain.limit = HardenResult(run=str(folder)), options.get("limit")
    async with open_workspace(folder, options, dry=options.get("dry_run", False)) as workspace:
        hardener = _hardener(options, arm, loop, config, workspace)
        Cast(final, workspace)  # A missing key for the final audit should show before the loop.
        with closing(Spool()) as spool:
            gathered, run = Gathered(spool), None
            looped = await _loop(hardener, source, workspace, gathered, bool(guard))
            if workspace.dry:
                with TemporaryDirectory() as scratch:
                    await run_plan(
                        final_plan(gathered, source, final, guard, Path(scratch)), workspace
                    )
                result.estimate = workspace.estimate()
                result.estimate.assumes += " Every rubric is taken to need every round."
                return result
            if looped:
                planned = final_plan(gathered, source, final, guard, folder)
                run = Run(
                    folder, await run_plan(planned, workspace), planned.setup, workspace.store
                )
            status = workspace.status()
            if run and not (status.waiting or status.stopped):
                _conclude(result, run, status, gathered, hardener)
                rubrics_by_task = gathered.before, gathered.after
                files = hand_back(
                    result, gathered.tasks, rubrics_by_task, source.root, rubrics_path
                )
                result.files = [str(path) for path in files]
    result.calls, result.stopped = status.calls, status.stopped
    result.waiting = [str(path) for path in status.waiting]
    return result


harden = blocking(harden_async)
