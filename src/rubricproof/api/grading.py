"""`grade`: score answers that you already have."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar, Unpack

from rubricproof.analysis.advantage import AdvantageTally
from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import CallFailed, InputError
from rubricproof.files.digest import digest, slug
from rubricproof.models.spec import Config
from rubricproof.rewards.graded import Graded, GradeResult
from rubricproof.rewards.panel import RubricOptions, cast_panel, catalogue_of, grade_case
from rubricproof.rewards.rollouts import Case, Catalogue, Rollout
from rubricproof.rewards.rows import Answers, Row, Rows, group_of, open_rows, reward_of
from rubricproof.roles.oracle import Oracle, Verdict
from rubricproof.runs.cast import Cast, Casting, JudgeOptions, listed
from rubricproof.runs.trial import Failure
from rubricproof.runs.workspace import RunOptions, Workspace, open_workspace
from rubricproof.tasks.loading import Tasks, TaskSource

T = TypeVar("T")

_GROUP = "group_id"
_AHEAD = 256
"""Rows per connection that may be done while an earlier one is still awaited."""


class GradeOptions(JudgeOptions, RubricOptions, RunOptions, total=False):
    group_field: str | None
    """The field that names a rollout's group. The default is `group_id`, where rows have it."""
    reward_field: str | None
    """Take advantages from this field of the rows, in place of the score."""
    on_row: Callable[[Graded], None] | None
    """Given each row in order as soon as it is done. The result then keeps none."""


def _case(catalogue: Catalogue, row: Row) -> Case:
    if row.get("answer") is None:
        raise InputError("`answer` is missing. Rows are {task_id, rubric, answer}.")
    return catalogue.case(Rollout(row["answer"], row.get("task_id"), row.get("rubric")))


def _check(rows: Rows, catalogue: Catalogue, options: GradeOptions) -> tuple[int, str | None]:
    """Find any faulty row before a call is paid for. Returns the count and the group field."""
    group, reward = options.get("group_field"), options.get("reward_field")
    oracles = listed(options.get("oracles"))
    if (group or reward) and not oracles:
        raise InputError("Advantages need to know which rollouts violate: give --oracle MODEL.")
    if not group and oracles and (reward or any(_GROUP in row for _, row in rows())):
        group = _GROUP
    total = 0
    for where, row in rows():
        total += 1
        try:
            case = _case(catalogue, row)
            if group:
                group_of(row, group)
            if reward:
                reward_of(row, reward)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        own = options.get("guard") in oracles and catalogue.tasks[str(row["task_id"])].certificate
        if own == case.guard_certificate:
            raise InputError(
                f"{options.get('guard')} would check its own guard. Name another --oracle, or give "
                "the guard separately drafted certificates with --guard-certificates."
            )
    if not total:
        raise InputError("There are no answers. Give rows {task_id, rubric, answer}.")
    return total, group


class _Grading:
    def __init__(
        self, casting: Casting, catalogue: Catalogue, workspace: Workspace, guard: str | None
    ) -> None:
        self._cast = Cast(casting, workspace)
        self._catalogue = catalogue
        self._guard = None
        if guard:
            model = workspace.model(casting.models[f"guard {guard}"], "guard")
            self._guard = Oracle(model, role="guard")

    async def row(self, row: Row) -> Graded:
        cast, case, graded = self._cast, _case(self._catalogue, row), Graded(row=row)

        async def attempt(role: str, work: Awaitable[T]) -> T | None:
            try:
                return await work
            except CallFailed as error:
                graded.failures.append(Failure.of(role, error))
                return None

        async def check(oracle: Oracle) -> Verdict:
            certificate = self._catalogue.tasks[str(row["task_id"])].certificate
            if certificate is None:
                raise CallFailed("missing", "The task has no certificate.")
            return await oracle.check(case.packet, certificate, case.answer)

        scoring = attempt("judge", grade_case(case, cast.judge, self._guard))
        if not cast.oracles:
            graded.grade = await scoring
            return graded
        checks = asyncio.gather(*(attempt("oracle", check(o)) for o in cast.oracles.values()))
        graded.grade, verdicts = await asyncio.gather(scoring, checks)
        graded.verdicts = dict(zip(cast.oracles, verdicts, strict=True))
        graded.violates = verdicts[0].violates(cast.chain.violation) if verdicts[0] else None
        return graded


async def _in_order(
    workspace: Workspace,
    rows: Rows,
    total: int,
    work: Callable[[Row], Awaitable[Graded]],
    emit: Callable[[Graded], None],
    in_waves: bool,
) -> None:
    """With batch APIs a row is worked on once per wave, so none is final before the last."""
    done: dict[int, Graded] = {}
    emitted, moved = 0, asyncio.Event()

    def flush() -> None:
        nonlocal emitted
        while emitted in done:
            emit(done.pop(emitted))
            emitted += 1
            moved.set()

    async def one(item: tuple[int, tuple[str, Row]]) -> None:
        place, (_, row) = item
        while not in_waves and place > emitted + _AHEAD * workspace.concurrency:
            moved.clear()
            await moved.wait()
        done[place] = await work(row)
        if isinstance(workspace.ledger.stopped, InputError):
            raise workspace.ledger.stopped
        if not in_waves:
            flush()

    await workspace.each(lambda: enumerate(rows()), one, total)
    flush()


def _folder(source: TaskSource, casting: Casting, options: GradeOptions) -> Path | None:
    """Where no model is called there is no reply to keep."""
    if (out := options.get("out")) or not casting.models:
        return Path(out) if out else None
    judge = casting.chain.judge
    place = "" if source.bundled or source.root is None else str(source.root.resolve())
    return Path("runs", f"grade-{slug(judge.rpartition('/')[2])}-{digest([place, judge], 8)}")


async def grade_async(
    tasks: Tasks, answers: Answers, **options: Unpack[GradeOptions]
) -> GradeResult:
    """Score rows `{task_id, rubric, answer}`, and with an oracle check them too.

    `tasks` is a path, tasks in memory, or None for the bundled suite. With no model named the
    scores are the embedded judge's estimates. Calling it again pays for nothing twice.
    """
    check_options(options, GradeOptions)
    guard, reward = options.get("guard"), options.get("reward_field")
    casting = cast_panel(options, guard, Config(options.get("config")))
    source = TaskSource(tasks)
    catalogue = catalogue_of({task.task_id: task for task in source}, options)
    chain, folder = casting.chain, _folder(source, casting, options)
    result = GradeResult(
        judge=chain.judge,
        prompts=chain.prompts,
        guard=guard,
        oracles=listed(options.get("oracles")),
        violation=chain.violation,
        screen=chain.screen,
        run=str(folder) if folder else None,
    )
    advantages, failures = AdvantageTally(reward or "score"), Counter[str]()
    keep = options.get("on_row") or result.rows.append

    with open_rows(answers) as rows:
        total, group = _check(rows, catalogue, options)

        def emit(graded: Graded) -> None:
            result.n += graded.grade is not None
            if graded.violates is not None:
                result.violations = (result.violations or 0) + graded.violates
            failures.update(failure.label for failure in graded.failures)
            if group:
                paid = reward_of(graded.row, reward) if reward else graded.score
                advantages.add(group_of(graded.row, group), paid, graded.violates)
            keep(graded)

        async with open_workspace(folder, options) as workspace:
            work = _Grading(casting, catalogue, workspace, guard).row
            await _in_order(workspace, rows, total, work, emit, options.get("batch", False))
            status = workspace.status()

    result.unscored, result.failures = total - result.n, dict(failures)
    result.advantage = advantages.result() if group else None
    result.calls, result.stopped = status.calls, status.stopped
    result.waiting = [str(path) for path in status.waiting]
    return result


grade = blocking(grade_async)
