"""Writing tasks in the published layout, or as one file."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, write_records
from rubricproof.files.digest import digest, slug
from rubricproof.files.text import encoding_of, replacing
from rubricproof.tasks.loading import TaskSource, is_plain_control
from rubricproof.tasks.splits import read_split, split_files
from rubricproof.tasks.task import Task

_FILE_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,119}")


def _content(where: str, task: Task) -> bytes:
    """A task that was a UTF-8 JSON file of its own keeps its bytes."""
    path = Path(where)
    if path.suffix == ".json" and path.is_file() and encoding_of(path) == "utf-8":
        return path.read_bytes()
    data = task.to_data()
    # Published files sort their keys. Elsewhere the order can matter, as with imported columns.
    published = data.get("evidence_scope") == "closed_packet"
    return (json.dumps(data, indent=2, sort_keys=published, ensure_ascii=False) + "\n").encode()


def _layout(source: TaskSource, out: Path) -> Iterator[tuple[Path, bytes]]:
    splits = split_files(source.root) if source.root else []
    # First, so that a broken split stops the export before any task is written.
    for path in [p for p in splits if source.ids.intersection(read_split(p).task_ids)]:
        yield out / "splits" / path.name, path.read_bytes()
    taken: set[str] = set()
    for where, task in source.placed():
        name = task.task_id
        # An id may hold a slash, or differ from another only by case.
        if not _FILE_NAME.fullmatch(name) or name.lower() in taken:
            name = f"{slug(name)}-{digest(name, 8)}"
        taken.add(name.lower())
        folder = "data_control" if is_plain_control(task) else "data"
        yield out / folder / f"{name}.json", _content(where, task)


def export(source: TaskSource, out: Path, *, force: bool = False) -> None:
    """Write the tasks. A file that holds something else is replaced only with `force`."""
    refusal = "{}: exists and would be changed. Choose another --out, or pass --force."
    if out.suffix.lower() in SUFFIXES:
        if out.exists() and not force:
            raise InputError(refusal.format(out))
        write_records(out, (task.to_data() for task in source))
        return
    for path, content in () if force else _layout(source, out):
        if path.is_file() and path.read_bytes() != content:
            raise InputError(refusal.format(path))
    for path, content in _layout(source, out):
        with replacing(path) as scratch:
            scratch.write_bytes(content)
