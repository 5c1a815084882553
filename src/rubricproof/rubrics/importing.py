"""Turning a file of rubrics into tasks, each of which remembers where it came from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, check_depth, write_records
from rubricproof.files.digest import digest
from rubricproof.rubrics.formats.detect import choose
from rubricproof.rubrics.formats.fields import Data, Reading, check_mapping
from rubricproof.rubrics.formats.format import Format
from rubricproof.rubrics.formats.source import read_source
from rubricproof.rubrics.formats.task_parts import task_parts
from rubricproof.rubrics.rubric import Calls, Formula, Rubric

MAX_CRITERIA = 1_000


@dataclass(frozen=True)
class Imported:
    tasks: list[dict[str, Any]]
    """Each is data for `Task.model_validate`."""
    format: str
    warnings: list[str]
    files: list[Path] = field(default_factory=list)
    """The files that were read."""

    @property
    def criteria(self) -> int:
        rubrics = (task["rubric"] for task in self.tasks)
        return sum(len(one.get("criteria", ())) for one in rubrics if isinstance(one, dict))

    def summary(self) -> dict[str, Any]:
        return {
            "tasks": len(self.tasks),
            "criteria": self.criteria,
            "format": self.format,
            "warnings": self.warnings,
        }

    def write(self, out: str | PathLike[str]) -> Path:
        """Write the tasks to a .jsonl, .json or .yaml file, or as tasks.jsonl in a folder."""
        path = Path(out)
        if path.suffix.lower() not in SUFFIXES:
            if path.is_file():
                raise InputError(f"{path}: is a file. Give --out a folder or a .jsonl file.")
            path /= "tasks.jsonl"
        if path.exists() and any(map(path.samefile, set(self.files))):
            raise InputError(f"{path}: is an input, and is never overwritten. Give another --out.")
        write_records(path, self.tasks)
        return path


def fingerprints(path: Path) -> list[str]:
    """Hashes of a file's place and of its name and content. Either one identifies an input."""
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return [digest(str(path.resolve()), 12), digest(path.name + content, 12)]


def import_rubrics(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    mapping: Mapping[str, str] | None = None,
    question: str | None = None,
    formula: str | None = None,
    calls: str | None = None,
    rar_scheme: str | None = None,
    sheet: str | None = None,
) -> Imported:
    """Read a file of rubrics as tasks. Nothing is written, and no code in the file is run.

    `mapping` names the file's field for any of task_id, question, evidence, reference_answer,
    rubric, criterion, weight and guidelines. `question` serves where the file has none.
    `formula` and `calls` replace the format's own.
    """
    _check_choice("--formula", formula, get_args(Formula))
    _check_choice("--calls", calls, get_args(Calls))
    _check_choice("--rar-scheme", rar_scheme, ("implicit", "explicit"))
    path = Path(path)
    question = (question or "").strip() or None
    reading = Reading(check_mapping(mapping or {}), question, rar_scheme or "implicit")
    source = read_source(path, reading, sheet)
    reader = choose(format, source, reading)(reading)
    if rar_scheme and reader.name != "rar":
        raise InputError(f"--rar-scheme is for RaR files, and {path} is read as {reader.name}.")
    scoring = {key: value for key, value in (("formula", formula), ("calls", calls)) if value}
    given = {"mapping": reading.mapping, "question": question, "rar_scheme": rar_scheme}
    origin = {
        "format": reader.name,
        "file": path.name,
        "fingerprints": fingerprints(path),
        "layout": source.layout,
        "options": {key: value for key, value in given.items() if value} | scoring,
    }
    tasks = []
    for index, (where, record) in enumerate(reader.split(source)):
        reading.where = where
        fields, rubric = reader.read(record)
        place = where.removeprefix(str(path)).removeprefix(", ")
        task = task_parts(fields, reading) | {
            "rubric": _finish(rubric, reader, scoring),
            "imported_from": origin | {"place": place, "index": index, "record": record},
        }
        tasks.append(task)
    for part in sorted(reading.mapping.keys() - reading.found):
        raise InputError(f"--map {part}={reading.mapping[part]}: {path} has no such field.")
    _make_ids_unique(tasks, reading)
    # A task wraps its record in a few more levels, and must itself stay readable.
    check_depth([tasks], str(path))
    return Imported(tasks, reader.name, reading.warnings(), reading.files)


def _check_choice(flag: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{flag} {value}: is not known. Use one of {', '.join(choices)}.")


def _finish(data: Data, reader: Format, scoring: Data) -> Data | str:
    """The rubric with its formula, checked, and with what is doubtful about it noted."""
    reading = reader.reading
    criteria = data.get("criteria") or []
    if len(criteria) > MAX_CRITERIA:
        raise InputError(
            f"{reading.where}: has over {MAX_CRITERIA:,} criteria. If these are several rubrics, "
            "name what tells them apart with --map task_id=FIELD."
        )
    ours = criteria and not (reader.own_formula or "formula" in data or "formula" in scoring)
    data = {key: value for key, value in data.items() if value}
    data = data | {"formula": reader.formula, "calls": reader.calls} | data | scoring
    rubric = Rubric.from_data(data, f"{reading.where}: rubric")
    if ours:
        data["formula_chosen_by"] = "rubricproof"
        reading.warn(
            f"The format {reader.name!r} defines no score formula, so {reader.formula} is our "
            "own choice. Set your trainer's with --formula.",
            "",
        )
    for n, criterion in enumerate(rubric.criteria, 1):
        if criterion.ambiguous:
            reading.warn(
                "Pitfalls of ambiguous direction: the wording may describe good behaviour or bad. "
                "They are kept as written and marked `ambiguous`.",
                f"{reading.where}, criterion {n}",
            )
    if rubric.by_criterion and rubric.total([1.0] * len(criteria)) is None:
        reading.warn("Rubrics with no positive weight get no score under their formula.")
    return data if criteria or scoring else rubric.text


def _make_ids_unique(tasks: list[Data], reading: Reading) -> None:
    taken = {task["task_id"] for task in tasks}
    counts: dict[str, int] = {}
    for task in tasks:
        name = task["task_id"]
        counts[name] = counts.get(name, 0) + 1
        if counts[name] > 1:
            while f"{name}-{counts[name]}" in taken:
                counts[name] += 1
            task["task_id"] = f"{name}-{counts[name]}"
            taken.add(task["task_id"])
            reading.warn(
                "Tasks that repeat an id (or, without ids, a question) get -2, -3, ... after it.",
                task["imported_from"]["place"],
            )
