"""Writing imported tasks, with their edited rubrics, in the format that they came in."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from rubricproof.errors import InputError
from rubricproof.files.text import replacing
from rubricproof.rubrics.formats.criteria import same
from rubricproof.rubrics.formats.detect import FORMATS
from rubricproof.rubrics.formats.fields import Data, Reading
from rubricproof.rubrics.formats.format import Format
from rubricproof.rubrics.formats.records import BARE
from rubricproof.rubrics.formats.source import write_source
from rubricproof.rubrics.importing import fingerprints, import_rubrics
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.task import Task

log = logging.getLogger(__name__)

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".parquet")


class Origin(BaseModel):
    """A task's `imported_from`."""

    format: str
    file: str
    fingerprints: list[str]
    layout: Data
    options: Data
    index: int
    record: Data

    def writer(self) -> Format:
        reading = Reading(
            mapping=self.options.get("mapping", {}),
            question=self.options.get("question"),
            rar_scheme=self.options.get("rar_scheme", "implicit"),
            decimal_comma=self.layout.get("delimiter") == ";",
        )
        return FORMATS[self.format](reading)


def was_imported(task: Task) -> bool:
    return "imported_from" in (task.model_extra or {})


def _origin(task: Task) -> Origin:
    try:
        origin = Origin.model_validate((task.model_extra or {}).get("imported_from"))
    except ValidationError:
        origin = None
    if origin is None or origin.format not in FORMATS:
        raise InputError(
            f"Task {task.task_id}: its `imported_from` is missing or damaged, so there is no "
            "format to write it in. Make the tasks with `rubricproof import`."
        )
    return origin


def allows_penalties(task: Task) -> bool:
    """Whether a criterion with a negative weight can be written back."""
    return not was_imported(task) or _origin(task).writer().penalties


def allows_weights(task: Task) -> bool:
    """Whether any positive weight can be written back. If not, give a new criterion weight 1."""
    return not was_imported(task) or _origin(task).writer().weights


def allows_guidance(task: Task) -> bool:
    """Whether prose beside the criteria can be written back."""
    if not was_imported(task):
        return True
    origin = _origin(task)
    return origin.writer().guidance and BARE not in origin.record


def write_back(tasks: Iterable[Task], folder: Path, *, suffix: str | None = None) -> Path:
    """Write `folder/rubrics.<ext>` from tasks of one import. The original file is not needed.

    The file is imported again before it is put in place, and refused unless that gives each
    task's rubric. `suffix` asks for another kind of file, such as ".json" for a TOML source.
    """
    pairs = sorted(((_origin(task), task) for task in tasks), key=lambda pair: pair[0].index)
    if not pairs:
        raise InputError("There are no tasks to write back.")
    first = pairs[0][0]
    for origin, task in pairs:
        if (origin.fingerprints, origin.options) != (first.fingerprints, first.options):
            raise InputError(
                f"Task {task.task_id} comes from another import ({origin.file}) than task "
                f"{pairs[0][1].task_id} ({first.file}). Write each file's tasks separately."
            )
    suffix = suffix or first.layout.get("suffix")
    if suffix not in _SUFFIXES:
        raise InputError(f"Rubrics cannot be written as {suffix}. Use {', '.join(_SUFFIXES)}.")
    path = Path(folder) / f"rubrics{suffix}"
    if path.is_file() and _is_input(path, first):
        raise InputError(f"{path}: is the file that was imported. Write to another folder.")
    writer = first.writer()
    rubrics = [Rubric.from_data(task.rubric, f"Task {task.task_id}: rubric") for _, task in pairs]
    records = [
        _edit(writer, origin.record, rubric, task.task_id)
        for (origin, task), rubric in zip(pairs, rubrics, strict=True)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch) / path.name
        write_source(draft, writer.join(records), first.layout)
        _verify(draft, writer, pairs, rubrics)
        with replacing(path) as whole:
            whole.write_bytes(draft.read_bytes())
    return path


def _is_input(path: Path, origin: Origin) -> bool:
    return bool(set(fingerprints(path)) & set(origin.fingerprints))


def _edit(writer: Format, record: Data, rubric: Rubric, task_id: str) -> Data:
    writer.reading.where = f"Task {task_id}"
    old = writer.read(record)[1]
    criteria = old.get("criteria", [])
    same_text = rubric.text.strip() == old.get("text", "").strip()
    same_count = len(criteria) == len(rubric.criteria)
    if same_text and same_count and all(map(same, rubric.criteria, criteria)):
        return record
    try:
        if not same_text and criteria and not writer.guidance:
            raise InputError("it has no place for prose. Say it in a criterion.")
        for criterion in rubric.criteria:
            if criterion.weight < 0 and not writer.penalties:
                raise InputError(
                    f"it has no negative weights. Word {criterion.text[:60]!r} as what a good "
                    "answer avoids, and give it a positive weight."
                )
            tags = (criterion.model_extra or {}).get("tags")
            by_rule = isinstance(tags, dict) and tags.get("verifier") == "rule"
            if by_rule and all(criterion.text != data["text"] for data in criteria):
                log.warning(f"Task {task_id}: code grades {criterion.text!r}, whatever it says.")
        return writer.edit(record, rubric)
    except InputError as error:
        raise InputError(f"Task {task_id} cannot be written as {writer.name}: {error}") from None


def _meaning(writer: Format, rubric: Rubric) -> dict[str, Any]:
    criteria = [writer.meaning(criterion) for criterion in rubric.criteria]
    return {
        "prose": rubric.text.strip(),
        "wording of the criteria": [meaning[0] for meaning in criteria],
        "weights": [meaning[1] for meaning in criteria],
        "levels": [meaning[2] for meaning in criteria],
        "formula": rubric.formula if criteria else None,
    }


def _verify(
    path: Path, writer: Format, pairs: list[tuple[Origin, Task]], rubrics: list[Rubric]
) -> None:
    options = dict(pairs[0][0].options)
    # A field that only the tasks left out had is no fault here.
    found = writer.reading.found
    for origin, _ in pairs:
        fields = writer.read(origin.record)[0]
        found |= {part for part in writer.reading.mapping if writer.reading.path(fields, part)}
    options["mapping"] = {p: name for p, name in writer.reading.mapping.items() if p in found}
    try:
        again = import_rubrics(path, format=writer.name, **options).tasks
    except InputError as error:
        problem = str(error).replace(str(path), path.name)
        raise InputError(
            f"The edited rubrics cannot be written as {writer.name}: {problem}"
        ) from None
    read = iter(_meaning(writer, Rubric.from_data(task["rubric"])) for task in again)
    for at, ((_, task), rubric) in enumerate(zip(pairs, rubrics, strict=True)):
        wanted = _meaning(writer, rubric)
        # A promptfoo test comes back once for each prompt, even if only one was among the tasks.
        if wanted not in read:
            got = _meaning(writer, Rubric.from_data(again[min(at, len(again) - 1)]["rubric"]))
            lost = next((part for part in wanted if wanted[part] != got[part]), "rubric")
            raise InputError(
                f"Task {task.task_id} cannot be written as {writer.name}: the format cannot hold "
                f"its {lost} ({wanted.get(lost)!r:.80}). Undo that change."
            )
