"""`validate`: every fault in a set of tasks, and on request a model's reading of them."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import CallFailed, InputError
from rubricproof.files.digest import digest, slug
from rubricproof.models.spec import Config
from rubricproof.roles.reviewer import Contradiction, review_certificate
from rubricproof.rubrics.rubric import Criterion, Rubric
from rubricproof.runs.workspace import RunOptions, open_workspace
from rubricproof.tasks.faults import Fault, fault_from
from rubricproof.tasks.lint import lint
from rubricproof.tasks.loading import Entry, TaskSource, locate, read_entries
from rubricproof.tasks.spelling import misspelt
from rubricproof.tasks.splits import read_split, split_files
from rubricproof.tasks.task import Task
from rubricproof.tasks.validation import Review, Unchecked, Validation

log = logging.getLogger(__name__)


class ValidateOptions(RunOptions, total=False):
    split: str | PathLike[str] | None
    model: str | None
    """Reads each certificate against the evidence, the spec and the baseline."""


def _rubric_error(data: Any) -> tuple[str, str] | None:
    try:
        Rubric.from_data(data, "")
    except InputError as error:
        field, _, message = str(error).partition(": ")
        return field, message
    return None


def _rubric_errors(rubric: Any) -> Iterator[tuple[str, str]]:
    """`Rubric.from_data` stops at its first fault, so the parts are given to it one by one."""
    if not isinstance(rubric, str | list | dict) or not _rubric_error(rubric):
        return
    named = isinstance(rubric, dict)
    criteria = rubric.get("criteria") if isinstance(rubric, dict) else rubric
    if criteria and isinstance(criteria, list):
        for number, criterion in enumerate(criteria):
            if error := _rubric_error([criterion]):
                place = f"rubric.criteria[{number}]" if named else f"rubric[{number}]"
                yield place + error[0].removeprefix(".criteria.0"), error[1]
        rubric = (rubric if isinstance(rubric, dict) else {}) | {"criteria": ["any"]}
    if error := _rubric_error(rubric):
        yield f"rubric{error[0]}", error[1]


def _record_faults(entry: Entry, task_id: str | None) -> Iterator[Fault]:
    rubric = entry.data.get("rubric")
    for field, message in _rubric_errors(rubric):
        yield Fault(entry.where, field, message, task_id=task_id)
    rubric_model = Criterion if isinstance(rubric, list) else Rubric
    for field, meant in [*misspelt(entry.data, Task), *misspelt(rubric, rubric_model, "rubric")]:
        message = f"is not a known field, and is ignored. Did you mean {meant!r}?"
        yield Fault(entry.where, field, message, "warning", task_id)
    if entry.task:
        yield from (replace(fault, file=entry.where) for fault in lint(entry.task))


def _split_faults(root: Path, ids: set[str]) -> Iterator[Fault]:
    for path in split_files(root):
        try:
            listed = read_split(path).task_ids
        except InputError as error:
            yield fault_from(str(path), error)
            continue
        absent = [task_id for task_id in listed if task_id not in ids]
        # One file or folder of a checkout is not expected to hold all that its splits list.
        if absent and path.parent.parent == root:
            message = f"{len(absent)} of {len(listed)} name no task here, such as {absent[0]!r}."
            yield Fault(str(path), "task_ids", message, "warning")


def _check(root: Path) -> Validation:
    faults: list[Fault] = []
    ids: set[str] = set()
    twins: list[tuple[str, str | None, str]] = []
    count = 0
    for entry in read_entries(root):
        faults += entry.faults
        if not isinstance(entry.data, dict):
            continue
        count += 1
        task_id = entry.task.task_id if entry.task else entry.faults[0].task_id
        faults += _record_faults(entry, task_id)
        ids.update([task_id] if task_id else [])
        if isinstance(twin := entry.data.get("twin_of"), str):
            twins.append((entry.where, task_id, twin))
    for where, task_id, twin in twins:
        if twin not in ids or twin == task_id:
            message = f"{twin!r} is not the id of another task here."
            faults.append(Fault(where, "twin_of", message, task_id=task_id))
    faults += _split_faults(root, ids)
    errors = [fault for fault in faults if fault.severity == "error"]
    return Validation(count, errors, [fault for fault in faults if fault.severity == "warning"])


def _describe(found: Contradiction, model: str) -> str:
    text = f"{model} finds a contradiction. {found.reason}".strip()
    if found.quote:
        text += f' Quote{"" if found.quote_found else " (not found there)"}: "{found.quote}"'
    return text


async def _review(
    source: TaskSource, root: Path, name: str, options: ValidateOptions
) -> tuple[Review, list[Fault]]:
    spec = Config(options.get("config")).spec(name, "reviewer")
    code = digest(["" if source.bundled else str(root.resolve()), name], 8)
    default = f"{slug(root.resolve().stem.lower())}-review-{slug(spec.model_id)}-{code}"
    folder = Path(options.get("out") or Path("runs", default))
    outcomes: dict[str, list[Fault] | Unchecked] = {}

    def keyed() -> Iterator[tuple[str, Task]]:
        return ((where, task) for where, task in source.placed() if task.certificate)

    order = [task.task_id for _, task in keyed()]
    if not order:
        raise InputError(f"No task in {source.name} has a certificate to read. Drop --model.")
    async with open_workspace(folder, options) as workspace:
        model = workspace.model(spec, "reviewer")

        async def read(placed: tuple[str, Task]) -> None:
            where, task = placed
            try:
                outcomes[task.task_id] = [
                    Fault(where, found.part, _describe(found, name), "warning", task.task_id)
                    for found in await review_certificate(model, task)
                ]
            except CallFailed as failed:
                outcomes[task.task_id] = Unchecked(
                    where, task.task_id, failed.reason, failed.detail
                )

        await workspace.each(keyed, read, len(order))
        status = workspace.status()
    results = [outcomes[task_id] for task_id in order]
    unchecked = [result for result in results if isinstance(result, Unchecked)]
    review = Review(
        model=name,
        run=str(folder),
        checked=len(results) - len(unchecked),
        unchecked=unchecked,
        calls=status.calls.model_dump(),
        waiting=[str(path) for path in status.waiting],
        stopped=status.stopped,
    )
    return review, [fault for result in results if isinstance(result, list) for fault in result]


async def validate_async(
    tasks: str | PathLike[str] | None = None, **options: Unpack[ValidateOptions]
) -> Validation:
    """Find every fault in a file, a folder or a checkout; with no path, in the bundled suite.

    A `split` narrows the warnings and the model's reading. An error counts wherever it is.
    """
    check_options(options, ValidateOptions)
    name, split = options.get("model"), options.get("split")
    if not name and (options.get("config") or options.get("out")):
        raise InputError("--config and --out are for a model's reading. Add --model.")
    root = locate(tasks)
    result = _check(root)
    if result.errors and name:
        log.warning(f"{name} has read nothing. Mend the errors first.")
    if result.errors or not (name or split):
        return result
    source = TaskSource(root, split)
    if split:
        result.tasks = len(source)
        result.warnings = [fault for fault in result.warnings if fault.task_id in source.ids]
    if name:
        result.review, found = await _review(source, root, name, options)
        result.warnings += found
    return result


validate = blocking(validate_async)
