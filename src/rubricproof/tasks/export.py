"""Writing tasks in the published layout, or as one file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, write_records
from rubricproof.files.digest import digest, slug
from rubricproof.files.text import read_text, write_text
from rubricproof.tasks.loading import TaskSource, is_plain_control
from rubricproof.tasks.splits import read_split, split_files


def _published(data: Any) -> str:
    return json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def _layout(source: TaskSource, out: Path) -> Iterator[tuple[Path, str]]:
    taken: set[str] = set()
    for task in source:
        name = task.task_id
        # An id may hold a slash, or differ from another only by case.
        if slug(name, 120) != name or name.lower() in taken:
            name = f"{slug(name)}-{digest(name, 8)}"
        taken.add(name.lower())
        folder = "data_control" if is_plain_control(task) else "data"
        yield out / folder / f"{name}.json", _published(task.to_data())
    for path in split_files(source.root) if source.root else []:
        if source.ids.intersection(read_split(path).task_ids):
            yield out / "splits" / path.name, read_text(path)


def export(source: TaskSource, out: Path, *, force: bool = False) -> None:
    """Write the tasks. A file that holds something else is replaced only with `force`."""
    refusal = "{}: exists and would be changed. Choose another --out, or pass --force."
    if out.suffix.lower() in SUFFIXES:
        if out.exists() and not force:
            raise InputError(refusal.format(out))
        write_records(out, (task.to_data() for task in source))
        return
    for path, text in () if force else _layout(source, out):
        if path.is_file() and path.read_bytes() != text.encode():
            raise InputError(refusal.format(path))
    for path, text in _layout(source, out):
        write_text(path, text)
