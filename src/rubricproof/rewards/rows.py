"""Rows of answers, from a file, a pipe or memory, that can be gone through twice."""

import math
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import read_records

Row = dict[str, Any]
Answers = str | PathLike[str] | Iterable[Mapping[str, Any]]
"""A JSON Lines file, `-` for standard input, or rows in memory."""
Rows = Callable[[], Iterator[tuple[str, Row]]]
"""Yields each row with its place."""


def _in_memory(answers: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, Row]]:
    for number, row in enumerate(answers, 1):
        if not isinstance(row, Mapping):
            raise InputError(f"answer {number}: should be a mapping with `task_id` and `answer`.")
        yield f"answer {number}", dict(row)


def _in_copy(copy: Path, name: str) -> Iterator[tuple[str, Row]]:
    try:
        for where, row in read_records(copy):
            yield where.replace(str(copy), name), row
    except InputError as error:
        raise InputError(str(error).replace(str(copy), name)) from None


@contextmanager
def open_rows(answers: Answers) -> Iterator[Rows]:
    if not isinstance(answers, str | PathLike):
        given = list(_in_memory(answers))
        yield lambda: iter(given)
        return
    path = Path(answers)
    if answers != "-" and not path.is_fifo():
        yield lambda: read_records(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "answers.jsonl")
        with copy.open("wb") as file:
            if answers == "-":
                shutil.copyfileobj(sys.stdin.buffer, file)
            else:
                with path.open("rb") as pipe:
                    shutil.copyfileobj(pipe, file)
        yield lambda: _in_copy(copy, "standard input" if answers == "-" else str(path))


def group_of(row: Row, field: str) -> str:
    group = row.get(field)
    if not isinstance(group, str | int | float) or group == "":
        raise InputError(f"`{field}` should name the row's group. Every row needs one.")
    return str(group)


def reward_of(row: Row, field: str) -> float | None:
    """Null and NaN are what trainers log for a rollout that got no reward."""
    reward = row.get(field, "")
    if not isinstance(reward, int | float | None) or abs(reward or 0) > sys.float_info.max:
        raise InputError(f"`{field}` should be the row's reward: a finite number, or null.")
    return None if reward is None or math.isnan(reward) else float(reward)
