"""A record's fields as a task's: id, question, evidence, reference answer and the rest."""

import json
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.digest import digest
from rubricproof.files.tables import find_name
from rubricproof.rubrics.formats.cells import unpack_if_sound
from rubricproof.rubrics.formats.fields import Data, Reading, is_blank, value_at, without
from rubricproof.tasks.faults import check_record
from rubricproof.tasks.task import Task

STAND_IN = "Respond to the request that this rubric was written for."

_ROLES = {"human": "user", "gpt": "assistant"}
_PARTS = ("task_id", "question", "evidence", "reference_answer")
_OURS = (*_PARTS, "rubric", "imported_from", "evidence_scope")


def task_parts(fields: Data, reading: Reading) -> Data:
    found: Data = {}
    for part in _PARTS:
        path = reading.path(fields, part)
        value = value_at(fields, path)
        structured = isinstance(value, dict | list) and not is_blank(value)
        if path and not (structured and part in ("task_id", "reference_answer")):
            found[part] = value.strip() if isinstance(value, str) else value
            fields = without(fields, path)
    task: Data = {"task_id": "", "question": _question(found, reading)}
    if not is_blank(found.get("evidence")):
        task["evidence"] = _evidence(found["evidence"])
    if not is_blank(found.get("reference_answer")):
        task["reference_answer"] = _text(found["reference_answer"])
    named = not is_blank(found.get("task_id"))
    task["task_id"] = _text(found["task_id"]) if named else "t-" + digest(task, 10)
    _check(task, reading)
    others = {f"source_{key}" if key in _OURS else key: value for key, value in fields.items()}
    clashing = others.keys() & Task.model_fields.keys()
    if clashing and isinstance(check_record("", task | others), list):
        others = {f"source_{key}" if key in clashing else key: v for key, v in others.items()}
    return task | others


def _check(task: Data, reading: Reading) -> None:
    if isinstance(faults := check_record(reading.where, task), list):
        raise InputError(f"{faults[0]}.")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _question(found: Data, reading: Reading) -> Any:
    given = found.get("question")
    if is_blank(given):
        if reading.question:
            return reading.question
        if "question" in found:
            raise InputError(f"{reading.where}: its question is empty. Fill it in or remove it.")
        reading.warn(
            "No question was found, so a neutral one stands in and an audit will say little. "
            "Give it with --question TEXT, or name its field with --map question=FIELD."
        )
        return STAND_IN
    turns = unpack_if_sound(given)
    if isinstance(turns, dict):
        turns = turns.get("messages", [turns])
    if isinstance(turns, list) and turns and all(isinstance(turn, dict) for turn in turns):
        messages = [_message(turn) for turn in turns]
        if all("role" in message for message in messages):
            return messages
    if isinstance(given, dict | list):
        raise InputError(
            f"{reading.where}: its question should be text, or messages with `role` and `content`."
        )
    return _text(given)


def _message(turn: Data) -> Data:
    if isinstance(turn.get("from"), str) and "value" in turn and "role" not in turn:
        return {"role": _ROLES.get(turn["from"], turn["from"]), "content": turn["value"]}
    return turn


def _evidence(given: Any) -> Any:
    passages = unpack_if_sound(given)
    if not isinstance(passages, list):
        return _text(given)
    return [_passage(n, item) for n, item in enumerate(passages, 1) if not is_blank(item)]


def _passage(n: int, item: Any) -> Any:
    key = find_name(item, ("text", "content", "page_content")) if isinstance(item, dict) else None
    if key is None or not isinstance(item[key], str) or is_blank(item[key]):
        return _text(item)
    name = item.get(find_name(item, ("doc_id", "id")))
    rest = {field: value for field, value in item.items() if field != key}
    return rest | {"doc_id": f"D{n}" if is_blank(name) else _text(name), "text": item[key]}
