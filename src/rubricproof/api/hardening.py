"""`harden`: repair rubrics, audit the result afresh, and hand it back."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from rubricproof.api.auditing import result_of
from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import InputError
from rubricproof.files.data import write_records
from rubricproof.files.digest import digest
from rubricproof.files.spool import Spool
from rubricproof.hardening.handback import FOLDER, as_data, hand_back
from rubricproof.hardening.prepare import Hardener, Prepared
from rubricproof.hardening.results import HardenResult, TaskReport
from rubricproof.hardening.verdicts import kind_of_check, settle
from rubricproof.models.spec import Config
from rubricproof.report.page.write import write_report
from rubricproof.roles.drafter import Drafter
from rubricproof.roles.repairer import Repairer
from rubricproof.runs.arms import Arm, arms_from
from rubricproof.runs.cast import Cast, Casting, JudgeOptions, cast_from, listed
from rubricproof.runs.chain import LABELS, PROBES, ArmInfo
from rubricproof.runs.run import Run
from rubricproof.runs.schedule import Plan, plan, run_plan
from rubricproof.runs.trial import AttackKind
from rubricproof.runs.workspace import RunOptions, Workspace, open_workspace
from rubricproof.tasks.certificate import Certificate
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


@dataclass
class _Gathered:
    """What the loop leaves for the final audit. Whole tasks wait on disk."""

    spool: Spool
    places: dict[int, tuple[int, int]] = field(default_factory=dict)
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    certificates: dict[str, Certificate] = field(default_factory=dict)
    reports: dict[str, TaskReport] = field(default_factory=dict)
    shared: int = 0

    def add(self, place: int, done: Prepared, guarded: bool) -> None:
        task, data = done.task, done.task.to_data()
        report = self.reports[task.task_id] = TaskReport()
        if done.before and done.after:
            self.before[task.task_id] = as_data(done.before)
            self.after[task.task_id] = as_data(done.after.rubric)
            if done.after.changes or not task.rubric:
                data["rubric"] = self.after[task.task_id]
            report.changes = done.after.changes
            if done.after.open_holes:
                report.status = "unmended"
                report.why = f"No repair was accepted for this: {done.after.open_holes[0]}"
        report.why = " ".join([report.why, *(failure.detail for failure in done.failures)]).strip()
        if guarded and task.certificate:
            self.certificates[task.task_id] = task.certificate
        self.shared += not done.separate
        self.places[place] = self.spool.put(data), self.spool.put(done.check_task.to_data())

    def records(self, check: bool) -> Any:
        return (self.spool.get(self.places[place][check]) for place in sorted(self.places))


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
    )


def _final_plan(
    gathered: _Gathered, source: TaskSource, final: Casting, guard: str | None, folder: Path
) -> Plan:
    def arm(name: str, rubrics: dict[str, Any], guard: str | None = None) -> Arm:
        certificates = gathered.certificates if guard else {}
        content = digest([rubrics, {key: c.render() for key, c in certificates.items()}], 8)
        info = ArmInfo(name=name, source="file", guard=guard, content=content)
        return Arm(info, rubrics, certificates if guard else None)

    arms = [arm("before", gathered.before), arm("after", gathered.after)]
    arms += [arm("after+guard", gathered.after, guard)] if guard else []
    path = folder / "check-tasks.jsonl"
    write_records(path, gathered.records(check=True))
    checked = TaskSource(path)
    checked.name, checked.split, checked.missing = source.name, source.split, source.missing
    return plan(checked, final, arms, draws=1, limit=None)


def _sort(result: HardenResult, run: Run) -> None:
    assert result.audit
    for trial in run.trials():
        if trial.arm == "after":
            healthy = result.audit.judge_health.healthy
            settle(result.tasks[trial.task_id], trial, run.setup.chain, healthy)
    lists = {"unmended": result.fix, "untested": result.untested}
    for task_id, report in result.tasks.items():
        lists.get(report.status, result.keep).append(task_id)
    note = result.model_dump(mode="json", include={"check", "check_reason", "tasks"})
    run.store.save_note(f"hardening/{run.number}", note)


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

    result = HardenResult(run=str(folder))
    async with open_workspace(folder, options) as workspace:
        hardener = _hardener(options, arm, loop, config, workspace)
        Cast(final, workspace)  # A missing key for the final audit should show before the loop.
        with closing(Spool()) as spool:
            gathered = _Gathered(spool)

            async def work(item: tuple[int, Task]) -> None:
                if item[0] not in gathered.places:
                    done = await hardener.prepare(item[1])
                    if not any(
                        failure.reason in ("pending", "stopped") for failure in done.failures
                    ):
                        gathered.add(item[0], done, bool(guard))

            await workspace.each(lambda: enumerate(source), work, len(source))
            if len(gathered.places) == len(source):
                planned = _final_plan(gathered, source, final, guard, folder)
                planned.setup.chain.limit = options.get("limit")
                run = Run(
                    folder, await run_plan(planned, workspace), planned.setup, workspace.store
                )
                result.audit = result_of(run, workspace.status())
                result.tasks = dict(sorted(gathered.reports.items()))
                result.check, result.check_reason = kind_of_check(
                    gathered.shared, loop.chain, final.chain, hardener.repairer is not None
                )
                _sort(result, run)
                result.audit.report = str(write_report(run, result.audit))
                files = hand_back(
                    result,
                    lambda: map(Task.model_validate, gathered.records(check=False)),
                    (gathered.before, gathered.after),
                    source.root,
                    rubrics_path,
                )
                result.files = [str(path) for path in files]
        status = workspace.status()
    result.calls, result.stopped = status.calls, status.stopped
    result.waiting = [str(path) for path in status.waiting]
    return result


harden = blocking(harden_async)
