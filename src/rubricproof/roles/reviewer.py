"""A model reads a task's certificate against its evidence, its spec and its baseline."""

import json
from dataclasses import dataclass
from typing import Any

from rubricproof.models.model import Model, Request
from rubricproof.roles.oracle import quote_in
from rubricproof.roles.prompts import TEXT, blocks, instructions, one_of, record, reply_shape
from rubricproof.roles.replies import ask_object, choice_in, entries_in, text_in
from rubricproof.tasks.task import Task

_VERDICTS = ("consistent", "contradicts")


@dataclass(frozen=True, slots=True)
class Contradiction:
    part: str
    reason: str
    quote: str
    quote_found: bool


def _parts(task: Task) -> dict[str, str]:
    """The parts as written, since `Task.certificate` merges them and hides where they disagree."""
    values = {"oracle_certificate_supplement": task.oracle_certificate_supplement}
    for name in ("oracle_certificate", "evaluation_spec", "ground_truth"):
        if part := getattr(task, name):
            # Unknown keys reach no oracle, and some hold an earlier review's verdict.
            values[name] = part.model_dump(exclude_unset=True, exclude=set(part.model_extra))
    values["baseline"] = task.baseline
    return {
        name: value if isinstance(value, str) else json.dumps(value, indent=1, ensure_ascii=False)
        for name, value in values.items()
        if value
    }


async def review_certificate(model: Model, task: Task) -> list[Contradiction]:
    """Raises `CallFailed` unless every part has a verdict."""
    parts = _parts(task)
    entry = record(reason=TEXT, quote=TEXT, verdict=one_of(*_VERDICTS))
    schema = record(**dict.fromkeys(parts, entry))

    def read(found: dict[str, Any]) -> list[Contradiction]:
        contradictions = []
        for part, given in entries_in(found, parts).items():
            verdict = choice_in(given.get("verdict"), _VERDICTS, f"The verdict on {part}")
            if verdict == "contradicts":
                reason, quote = text_in(given.get("reason")), text_in(given.get("quote"))
                contradictions.append(
                    Contradiction(part, reason, quote, quote_in(parts[part], quote))
                )
        return contradictions

    shown = blocks(task.packet, reference_answer=task.reference_answer or "", **parts)
    request = Request("reviewer", instructions("reviewer"), shown, reply_shape(schema), schema)
    return await ask_object(model, request, read, shown)
