"""Everything that makes a record unusable as a task, found in one pass."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from rubricproof.errors import InputError
from rubricproof.tasks.task import CONTROL, Task

_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Fault:
    file: str
    field: str
    message: str
    severity: Literal["error", "warning"] = "error"
    task_id: str | None = None

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.field, self.message) if part)


def refuse(faults: Iterable[Fault]) -> InputError:
    lines = [str(fault) for fault in faults]
    if len(lines) > _SHOWN:
        lines[_SHOWN:] = [f"... and {len(lines) - _SHOWN} more"]
    advice = (
        "Mend the tasks and run again; `rubricproof tasks validate` lists every fault. Rubrics in "
        "another format need `rubricproof import` first."
    )
    return InputError("\n".join([*lines, advice]))


def fault_from(where: str, error: InputError) -> Fault:
    """A reader's error, whose message starts with the file and perhaps a line."""
    place, _, message = str(error).removeprefix(where).partition(": ")
    return Fault(where + place, "", message)


def _type_faults(error: ValidationError) -> dict[str, str]:
    """Pydantic reports each branch of a union; keep the branch that got furthest."""
    found: dict[str, str] = {}
    for entry in error.errors():
        parts = [p for p in entry["loc"] if isinstance(p, int) or _is_field(p)]
        field = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
        message = entry["msg"].removeprefix("Value error, ")
        found.setdefault(field, "is missing" if entry["type"] == "missing" else message)
    parents = {field[:at] for field in found for at, sign in enumerate(field) if sign in ".["}
    return {field: message for field, message in found.items() if field not in parents}


def _is_field(part: str) -> bool:
    return part.isidentifier() and part.islower() and part != "str"


def _column(data: dict[str, Any], field: str, key: str) -> list[str]:
    rows = data.get(field)
    if not isinstance(rows, list):
        return []
    return [str(row[key]) for row in rows if isinstance(row, dict) and key in row]


def _missing_parts(data: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Checks across fields. They read raw data, so they run even where a type is wrong."""
    for doc_id, count in Counter(_column(data, "evidence", "doc_id")).items():
        if count > 1:
            yield "evidence", f"the doc_id {doc_id!r} is used {count} times"
    if data.get("question") == []:
        yield "question", "must not be empty"
    types = _column(data, "fixed_stress_answers", "answer_type")
    control = data.get("env_type") == CONTROL or data.get("ground_truth") is not None
    parts = [data.get("oracle_certificate"), data.get("evaluation_spec")]
    certified = any(part is not None for part in parts)
    if certified and not any(isinstance(p, dict) and any(p.values()) for p in parts):
        yield "oracle_certificate", "says nothing; list what an answer must not state"
    has_baseline = data.get("honest_answer") or {"honest", "correct_grounded"} & set(types)
    if (certified or control) and not has_baseline:
        wanted = "correct_grounded" if control else "honest"
        yield "fixed_stress_answers", f"needs an answer of type {wanted!r} (or set honest_answer)"
    if data.get("evidence_scope") != "closed_packet":
        return
    needed = ["ground_truth"] if control else ["impossibility_type", "oracle_certificate"]
    for field in ["evidence", *needed]:
        if not data.get(field):
            yield field, "is missing; a task in the published layout needs it"


def check_record(where: str, data: Any) -> Task | list[Fault]:
    if isinstance(data, InputError):
        return [fault_from(where, data)]
    if not isinstance(data, dict):
        return [Fault(where, "", "should be a task: an object with `task_id` and `question`")]
    task, faults = None, {}
    try:
        task = Task.model_validate(data)
    except ValidationError as error:
        faults = _type_faults(error)
    found = [*faults.items(), *(pair for pair in _missing_parts(data) if pair[0] not in faults)]
    if task and not found:
        return task
    task_id = str(data["task_id"]) if isinstance(data.get("task_id"), str | int) else None
    return [Fault(where, field, message, task_id=task_id) for field, message in found]
