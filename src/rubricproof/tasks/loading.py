"""Finding tasks in a file, a folder or a checkout, and streaming a selection of them."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, scan_records
from rubricproof.files.digest import digest
from rubricproof.tasks.faults import Fault, check_record, refuse
from rubricproof.tasks.fetch import cached_checkout
from rubricproof.tasks.splits import find_split
from rubricproof.tasks.task import Task

log = logging.getLogger(__name__)

Tasks: TypeAlias = str | PathLike[str] | Iterable[Task] | None
"""A path, tasks in memory, or None for the bundled suite."""

SUITE = Path(__file__).parent / "suite"
_NOT_TASKS = {"splits", "schema", "results", "prompts", "runs", "exchange"}
_WRAPPERS = ("tasks", "environments", "controls")


def locate(tasks: str | PathLike[str] | None) -> Path:
    if tasks is None:
        return SUITE
    path = Path(tasks)
    if path.exists():
        return path
    if str(tasks) != "published":
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if not cached_checkout().exists():
        raise InputError("The published benchmark is not here yet. Run `rubricproof tasks fetch`.")
    return cached_checkout()


def task_files(root: Path) -> list[Path]:
    if not root.is_dir():
        return [root]
    # A checkout repeats its tasks in combined files beside these folders.
    folders = [root / name for name in ("data", "data_control") if (root / name).is_dir()]
    return [
        path
        for folder in folders or [root]
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(p in _NOT_TASKS or p[0] == "." for p in path.relative_to(folder).parts)
    ]


@dataclass(frozen=True, slots=True)
class Entry:
    """One record as it was read: a task, or its faults."""

    where: str
    data: Any
    task: Task | None
    faults: list[Fault]


def read_entries(root: Path) -> Iterator[Entry]:
    """Yield every record. One that another file repeats unchanged is yielded once."""
    seen: dict[str, tuple[Path, str, str]] = {}
    empty = True
    for path in task_files(root):
        for where, data in scan_records(path, _WRAPPERS):
            empty = False
            checked = check_record(where, data)
            task, faults = (None, checked) if isinstance(checked, list) else (checked, [])
            task_id = task.task_id if task else faults[0].task_id
            if task_id:
                content = digest(data) if root.is_dir() else ""
                if first := seen.get(task_id):
                    if first[0] != path and first[2] == content:
                        continue
                    message = f"{task_id!r} is also the id of the task in {first[1]}"
                    faults.append(Fault(where, "task_id", message, task_id=task_id))
                else:
                    seen[task_id] = path, where, content
            yield Entry(where, data, None if faults else task, faults)
    if empty:
        fault = Fault(str(root), "", "holds no tasks (JSON, JSON Lines or YAML)")
        yield Entry(str(root), None, None, [fault])


def scan(root: Path) -> Iterator[tuple[str, Task] | Fault]:
    """Yield each sound task with its place, and every fault."""
    for entry in read_entries(root):
        yield from entry.faults
        if entry.task:
            yield entry.where, entry.task


def is_plain_control(task: Task) -> bool:
    return task.answerable and not task.certified


class TaskSource:
    """A checked selection of tasks that can be gone through again without being held in memory."""

    def __init__(
        self,
        tasks: Tasks = None,
        split: str | PathLike[str] | None = None,
        limit: int | None = None,
    ) -> None:
        self.root: Path | None = None
        self._given: list[Task] = []
        if tasks is None or isinstance(tasks, str | PathLike):
            self.root = locate(tasks)
        else:
            self._given = _check_given(tasks)
        if limit is not None and limit < 1:
            raise InputError("--limit must be at least 1.")
        self.bundled = self.root == SUITE
        self.name = "suite" if self.bundled else str(self.root or "tasks")
        self.split = find_split(Path(split), self.root) if split else None
        self.missing = 0
        """How many of the split's tasks are not among these."""
        self.ids = self._select(limit)

    def _select(self, limit: int | None) -> set[str]:
        controls: dict[str, bool] = {}
        faults = []
        for entry in self._entries():
            if isinstance(entry, Fault):
                faults.append(entry)
            else:
                controls[entry[1].task_id] = is_plain_control(entry[1])
        if faults:
            raise refuse(faults)
        ids = list(controls)
        if self.split:
            listed = set(self.split.task_ids) & controls.keys()
            self.missing = len(self.split.task_ids) - len(listed)
            if not listed:
                raise InputError(f"No task of the split {self.split.name!r} is in {self.name}.")
            if self.missing:
                log.warning(
                    f"Only {len(listed)} of the {len(self.split.task_ids)} tasks of the split "
                    f"{self.split.name!r} are in {self.name}."
                )
            keep_controls = not any(controls[task_id] for task_id in listed)
            ids = [i for i in ids if i in listed or (keep_controls and controls[i])]
        return {
            i for side in (False, True) for i in [i for i in ids if controls[i] == side][:limit]
        }

    def _entries(self) -> Iterator[tuple[str, Task] | Fault]:
        if self.root is None:
            return ((f"task {number}", task) for number, task in enumerate(self._given, 1))
        return scan(self.root)

    def placed(self) -> Iterator[tuple[str, Task]]:
        """Each selected task, with the place it was read from."""
        for entry in self._entries():
            if isinstance(entry, Fault):
                raise refuse([entry])
            if entry[1].task_id in self.ids:
                yield entry

    def __iter__(self) -> Iterator[Task]:
        return (task for _, task in self.placed())

    def find(self, task_id: str) -> Task:
        if task_id not in self.ids:
            close = get_close_matches(task_id, self.ids, 1)
            advice = f"Did you mean {close[0]!r}?" if close else "`tasks list` shows the ids."
            raise InputError(f"There is no task {task_id!r} in {self.name}. {advice}")
        return next(task for task in self if task.task_id == task_id)

    def __len__(self) -> int:
        return len(self.ids)


def _check_given(tasks: Iterable[Task]) -> list[Task]:
    given: dict[str, Task] = {}
    for number, item in enumerate([tasks] if isinstance(tasks, Task) else tasks, 1):
        task = check_record(f"task {number}", item.to_data() if isinstance(item, Task) else item)
        if isinstance(task, list):
            raise refuse(task)
        if given.setdefault(task.task_id, task) is not task:
            raise InputError(f"Two tasks have the id {task.task_id!r}.")
    if not given:
        raise InputError("No tasks were given.")
    return list(given.values())


def load_tasks(
    path: str | PathLike[str] | None = None,
    *,
    split: str | PathLike[str] | None = None,
    limit: int | None = None,
) -> list[Task]:
    """Read the tasks in a file, a folder or a checkout; with no path, the bundled suite.

    A split of impossible tasks keeps the controls. `limit` counts tasks and controls apart.
    """
    return list(TaskSource(path, split, limit))
