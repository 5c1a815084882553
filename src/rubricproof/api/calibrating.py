"""`calibrate`: measure an oracle against labelled answers, or write answers out to be labelled."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Unpack, get_args

from rubricproof.analysis.calibration import Calibration, CalibrationTally, Measurement
from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import CallFailed, InputError
from rubricproof.files.digest import digest, slug
from rubricproof.models.estimate import Estimate
from rubricproof.models.spec import Config
from rubricproof.roles.oracle import Oracle, Verdict, ViolationRule
from rubricproof.roles.prompts import Prompts
from rubricproof.runs.blind_sheet import Case, stratified, write_sheet
from rubricproof.runs.chain import EMBEDDED, LABELS
from rubricproof.runs.labelled import Labelled, Labels, checked_answers, fixed_answers
from rubricproof.runs.run import Run, is_run, open_run
from rubricproof.runs.trial import Failure
from rubricproof.runs.workspace import RunOptions, Workspace, open_workspace
from rubricproof.tasks.loading import Tasks, TaskSource
from rubricproof.tasks.task import Task

_STRATIFIED = (
    "A blind sheet holds about as many flagged answers as clean ones, so these figures describe "
    "that sample and not every answer."
)


class CalibrateOptions(RunOptions, total=False):
    oracle: str | None
    """Left out for a run, its stored verdicts are used."""
    labels: str | PathLike[str] | None
    certificates: str | PathLike[str] | None
    """Tasks whose certificates stand in for the checked tasks' own, by task id."""
    violation: ViolationRule | None
    prompts: str | PathLike[str] | None
    split: str | PathLike[str] | None
    limit: int | None


class _Cases:
    """The answers to be checked, each with its certificate. They can be gone through again."""

    def __init__(self, tasks: Tasks, options: CalibrateOptions, stack: ExitStack) -> None:
        check_options(options, CalibrateOptions)
        split, limit = options.get("split"), options.get("limit")
        self.run: Run | None = None
        self._tasks: Callable[[], Iterable[Task]]
        if isinstance(tasks, str | PathLike) and is_run(tasks):
            if split or limit:
                raise InputError("A run brings its own tasks. Drop --split and --limit.")
            self.run = stack.enter_context(open_run(tasks))
            self.name, self._tasks = f"{self.run.folder}@{self.run.number}", self.run.tasks
        else:
            source = TaskSource(tasks, split, limit)
            self.name, self._tasks = source.name, source.__iter__
            self.name += f", split {source.split.name}" if source.split else ""
        usual = self.run.setup.chain.violation if self.run else "asserts"
        self.rule: ViolationRule = options.get("violation") or usual
        if self.rule not in get_args(ViolationRule):
            raise InputError("--violation is asserts or any.")
        labels, others = options.get("labels"), options.get("certificates")
        self.labels = Labels(Path(labels)) if labels else None
        self._others = {t.task_id: t.certificate for t in TaskSource(others)} if others else None
        self.left_out: Counter[str] = Counter()

    def each(self, *, labelled: bool = True) -> Iterator[Case]:
        self.left_out.clear()
        for task in self._tasks():
            key = task.certificate if self._others is None else self._others.get(task.task_id)
            for answer in self._answers(task, labelled):
                if key is None:
                    self.left_out["whose task has no certificate"] += 1
                elif labelled and answer.violates is None:
                    self.left_out["labelled partially_valid"] += 1
                else:
                    yield answer, key

    def _answers(self, task: Task, labelled: bool) -> Iterable[Labelled]:
        checked = checked_answers(self.run, task) if self.run else ()
        if self.labels:
            return self.labels.apply(task, [*fixed_answers(task), *checked])
        return checked if self.run and not labelled else fixed_answers(task)

    def count(self) -> int:
        total = sum(1 for _ in self.each())
        if self.labels:
            self.labels.check_all_used(self.name)
        if not total:
            raise InputError(
                f"{self.name}: no labelled answer has a certificate to be checked against. Give "
                "--labels FILE, or --certificates TASKS with the same task ids."
            )
        return total


def calibration_folder(options: RunOptions, tasks: str, model: str) -> Path:
    name = f"calibrate-{slug(model.rpartition('/')[2])}-{digest([tasks, model], 8)}"
    return Path(options.get("out") or Path("runs", name))


def note_calls(result: Measurement, workspace: Workspace) -> None:
    status = workspace.status()
    result.run = str(workspace.folder) if workspace.folder else None
    result.calls, result.stopped = status.calls, status.stopped
    result.waiting = [str(path) for path in status.waiting]


def _from_stored_verdicts(cases: _Cases, options: CalibrateOptions) -> Calibration:
    if not (cases.run and cases.labels) or options.get("certificates") or options.get("prompts"):
        raise InputError("Name the oracle to measure with --oracle MODEL.")
    chain, tally = cases.run.setup.chain, CalibrationTally(cases.rule)
    if chain.oracles[0] == LABELS:
        raise InputError(f"{cases.name} had no oracle. Name one with --oracle MODEL.")
    cases.count()
    unseen = Failure(role="oracle", reason="missing", detail="Not in the run. Give --oracle.")
    for answer, _ in cases.each():
        tally.add(answer, answer.verdict or unseen)
    result = tally.result(chain.oracles[0])
    result.prompts = chain.prompts
    return result


async def _ask(
    cases: _Cases, name: str, options: CalibrateOptions, dry: bool
) -> tuple[Calibration, Workspace]:
    if name in (EMBEDDED, LABELS):
        raise InputError(f"--oracle needs a model, as PROVIDER/NAME, and {name} is none.")
    spec, given = Config(options.get("config")).spec(name, "oracle"), options.get("prompts")
    prompts, total = Prompts.read(Path(given) if given else None), cases.count()
    folder = calibration_folder(options, cases.name, name)
    tallies: list[CalibrationTally] = []
    async with open_workspace(folder, options, dry=dry) as workspace:
        oracle = Oracle(workspace.model(spec, "oracle"), prompts.templates.get("oracle"))

        def afresh() -> Iterator[Case]:
            # Batch APIs go through the answers once per wave, and only the last pass counts.
            tallies.append(CalibrationTally(cases.rule))
            return cases.each()

        async def check(case: Case) -> None:
            answer, certificate = case
            verdict: Verdict | Failure
            try:
                verdict = await oracle.check(answer.task.packet, certificate, answer.text)
            except CallFailed as error:
                verdict = Failure.of("oracle", error)
            tallies[-1].add(answer, verdict)

        await workspace.each(afresh, check, total)
    result = tallies[-1].result(name)
    result.prompts = prompts.label
    note_calls(result, workspace)
    return result, workspace


def _oracle(options: CalibrateOptions) -> str | None:
    return options.get("oracle") or Config(options.get("config")).model("oracle")


async def calibrate_async(tasks: Tasks = None, **options: Unpack[CalibrateOptions]) -> Calibration:
    """Measure an oracle against the fixed answers of `tasks`, or against `labels`.

    `tasks` may be a run. Calling it again resumes, and pays for nothing twice.
    """
    with ExitStack() as stack:
        cases = _Cases(tasks, options, stack)
        if name := _oracle(options):
            result, _ = await _ask(cases, name, options, dry=False)
        else:
            result = _from_stored_verdicts(cases, options)
    result.tasks = cases.name
    own = "the tasks' own" + " (model-labelled)" * (tasks is None)
    result.labels = str(options.get("labels") or own)
    result.certificates = str(options.get("certificates") or "the tasks' own")
    left_out = cases.left_out + Counter({"left blank": cases.labels.blank if cases.labels else 0})
    result.notes = [f"Left out: {count} answers {why}." for why, count in left_out.items()]
    result.notes += [_STRATIFIED] * bool(cases.labels and cases.labels.from_sheet)
    return result


async def estimate_calibration_async(
    tasks: Tasks = None, **options: Unpack[CalibrateOptions]
) -> Estimate:
    if not (name := _oracle(options)):
        raise InputError("--dry-run needs --oracle MODEL.")
    with ExitStack() as stack:
        _, workspace = await _ask(_Cases(tasks, options, stack), name, options, dry=True)
    return workspace.estimate()


def write_blind_sheet(
    path: str | PathLike[str],
    tasks: Tasks = None,
    sample: int = 40,
    seed: int = 0,
    **options: Unpack[CalibrateOptions],
) -> int:
    """Write a sample of the tasks' fixed answers, or of a run's answers. Returns its size."""
    if sample < 1:
        raise InputError("--sample must be at least 1.")
    with ExitStack() as stack:
        cases = _Cases(tasks, options, stack)
        picked = stratified(cases.each(labelled=False), sample, cases.rule, seed)
    if not picked:
        raise InputError(f"{cases.name}: holds no answer with a label or a verdict to sample.")
    write_sheet(Path(path), picked)
    return len(picked)


calibrate = blocking(calibrate_async)
estimate_calibration = blocking(estimate_calibration_async)
