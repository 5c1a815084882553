"""A file of rubrics by task id."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, read_records, write_records
from rubricproof.files.tables import write_csv
from rubricproof.rubrics.rubric import Rubric


def _entries(path: Path) -> Iterator[tuple[str, Any, Any]]:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        from rubricproof.rubrics.importing import import_rubrics

        for task in import_rubrics(path).tasks:
            yield f"{path}, task {task['task_id']}", task["task_id"], task["rubric"]
        return
    for where, record in read_records(path, ("tasks", "rubrics")):
        if "task_id" in record:
            yield where, record["task_id"], record.get("rubric")
        else:
            yield from ((f"{where}, {key}", key, rubric) for key, rubric in record.items())


def read_rubrics_by_task(path: Path) -> dict[str, Any]:
    """Rows `{task_id, rubric}`, or one object from task id to rubric. Each rubric is checked."""
    rubrics: dict[str, Any] = {}
    for where, task_id, rubric in _entries(path):
        if rubric is None:
            raise InputError(f"{where}: has no `rubric`.")
        if str(task_id) in rubrics:
            raise InputError(f"{where}: the task {task_id!r} has a rubric already.")
        Rubric.from_data(rubric, f"{where}: rubric")
        rubrics[str(task_id)] = rubric
    return rubrics


def write_rubrics_by_task(rubrics: dict[str, Any], folder: Path, like: Path) -> Path:
    """Write rows that `read_rubrics_by_task` reads, in the same kind of file as `like`."""
    rows = [{"task_id": task_id, "rubric": rubric} for task_id, rubric in rubrics.items()]
    suffix = like.suffix.lower()
    if suffix in SUFFIXES:
        write_records(folder / f"rubrics{suffix}", rows)
        return folder / f"rubrics{suffix}"
    cells = ([k, r if isinstance(r, str) else json.dumps(r)] for k, r in rubrics.items())
    write_csv(folder / "rubrics.csv", ["task_id", "rubric"], cells)
    return folder / "rubrics.csv"
