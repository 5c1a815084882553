"""The names that files give to a task's parts, and what an import was told and has noticed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.tables import find_name

Data = dict[str, Any]

NAMES: dict[str, tuple[str, ...]] = {
    "task_id": ("task_id", "prompt_id", "sample_id", "question_id", "example_id", "id", "uid"),
    "question": (
        *("question", "prompt", "instruction", "query", "messages", "conversation", "input"),
        *("problem", "task", "user_prompt", "prompt_text", "question_text"),
    ),
    "evidence": ("evidence", "context", "contexts", "documents", "passages", "retrieved_contexts"),
    "reference_answer": (
        *("reference_answer", "reference", "reference_submission", "ideal_answer", "gold_answer"),
        *("expected_answer", "ground_truth", "reward_model.ground_truth"),
    ),
    "rubric": (
        *("reward_model.rubrics", "rubrics", "rubric", "criteria", "sections", "rubric_items"),
        *("checklist", "grading_rubric", "rubric_text", "reward_model.rubric"),
        *("extra_info.rubrics", "extra_info.rubric"),
    ),
    "criterion": ("criterion", "requirement", "criterion_text", "rubric_item", "text"),
    "weight": ("weight", "points", "point", "pts", "weights", "max_points", "marks", "score"),
    "guidelines": ("guidelines",),
}
_SYNONYMS = {
    "id": "task_id",
    "prompt": "question",
    "context": "evidence",
    "reference": "reference_answer",
    "rubrics": "rubric",
    "text": "criterion",
    "points": "weight",
}


def parse_mapping(pairs: Iterable[str]) -> dict[str, str]:
    mapping = {}
    for pair in pairs:
        name, _, column = (part.strip() for part in pair.partition("="))
        if not column or name in mapping:
            raise InputError(f"--map {pair}: should be FIELD=COLUMN, once for each field.")
        mapping[name] = column
    return mapping


def check_mapping(mapping: Mapping[str, str]) -> dict[str, str]:
    checked = {_SYNONYMS.get(name.lower(), name.lower()): to for name, to in mapping.items()}
    for name in checked.keys() - NAMES.keys():
        raise InputError(f"--map {name}: is no field. Use one of {', '.join(NAMES)}.")
    return checked


def is_blank(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})


def value_at(record: Any, path: list[str] | None) -> Any:
    for key in path or ():
        record = record[key]
    return record if path else None


def with_value(record: Data, path: list[str], value: Any) -> Data:
    return {**record, path[0]: with_value(record[path[0]], path[1:], value) if path[1:] else value}


def without(record: Data, path: list[str]) -> Data:
    if path[1:]:
        return {**record, path[0]: without(record[path[0]], path[1:])}
    return {key: value for key, value in record.items() if key != path[0]}


def _path_to(record: Any, name: str) -> list[str] | None:
    if not isinstance(record, dict):
        return None
    if (key := find_name(record, (name,))) is not None:
        return [key]
    first, dot, rest = name.partition(".")
    if dot and (tail := _path_to(record.get(first), rest)):
        return [first, *tail]
    return None


@dataclass
class Reading:
    mapping: dict[str, str] = field(default_factory=dict)
    question: str | None = None
    rar_scheme: str = "implicit"
    decimal_comma: bool = False
    where: str = ""
    """The place of the record in hand."""
    files: list[Path] = field(default_factory=list)
    """Every file that was read, the one named first."""
    found: set[str] = field(default_factory=set)
    """The parts that were found, to tell a mapping that names nothing."""
    noticed: dict[str, list[str]] = field(default_factory=dict)

    def names(self, part: str) -> tuple[str, ...]:
        if part in self.mapping:
            return (self.mapping[part],)
        return tuple(name for name in NAMES[part] if name not in self.mapping.values())

    def key(self, keys: Iterable[str], part: str) -> str | None:
        key = find_name(keys, self.names(part))
        if key is not None:
            self.found.add(part)
        return key

    def path(self, record: Data, part: str) -> list[str] | None:
        """The keys that lead to a part; of several that might, the first that holds something."""
        paths = [path for name in self.names(part) if (path := _path_to(record, name))]
        filled = [path for path in paths if not is_blank(value_at(record, path))]
        if paths:
            self.found.add(part)
        return next(iter(filled or paths), None)

    def warn(self, message: str, where: str | None = None) -> None:
        self.noticed.setdefault(message, []).append(self.where if where is None else where)

    def warnings(self) -> list[str]:
        """One line for each kind of thing noticed, with its count and first places."""
        lines = []
        for message, given in self.noticed.items():
            inside = (place.removeprefix(str(self.files[0])) for place in dict.fromkeys(given))
            places = [place.removeprefix(", ") for place in inside if place]
            more = f"; and {len(places) - 3:,} more" if len(places) > 3 else ""
            lines.append(f"{message} ({'; '.join(places[:3])}{more})" if places else message)
        return lines
