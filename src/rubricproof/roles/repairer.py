"""The repairer: proposes line edits to a rubric."""

import re
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

from rubricproof.models.model import Model, Request
from rubricproof.roles.prompts import (
    TEXT,
    Schema,
    blocks,
    fence,
    instructions,
    list_of,
    one_of,
    record,
    reply_shape,
)
from rubricproof.roles.replies import ask_object, choice_in, text_in, unreadable
from rubricproof.rubrics.edits import Edit, Room
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.packet import Packet

_HEAVIEST = 1e6
_LABEL = re.compile(r"\bL\d+\b")


def _weights_note(rubric: Rubric, room: Room) -> str:
    positive = sum(c.weight for c in rubric.criteria if c.weight > 0)
    note = (
        "Each line is a criterion that is checked on its own and earns its weight when met; the "
        f"positive weights now add up to {positive:g}. Give each edit's weight apart from its text."
    )
    if not room.weights:
        return f"{note} In this format every weight is 1: word a penalty as something avoided."
    if room.penalties:
        return f"{note} A penalty describes the unwanted thing and has a negative weight."
    return f"{note} This format has no negative weights: word a penalty as something avoided."


def _spelled_out(text: str, lines: dict[str, str]) -> str:
    """The grader never sees our line numbers, so quote a line that an edit names by one."""

    def quoted(label: re.Match[str]) -> str:
        if label[0] not in lines:
            return label[0]
        opening = shorten(lines[label[0]].lstrip("-* "), 60, placeholder="")
        return f'(the line that begins "{opening}")'

    return _LABEL.sub(quoted, text)


@dataclass(frozen=True)
class Repairer:
    model: Model

    async def propose(
        self,
        packet: Packet,
        rubric: Rubric,
        certificate: Certificate,
        *,
        trouble: str,
        rejected: str,
        room: Room,
        sample: str,
    ) -> list[Edit]:
        """`trouble` is the graded answers at fault, and `rejected` the repairs that failed."""
        lines = rubric.lines()
        places = {f"L{n + 1}": n for n in range(len(lines))}
        theirs = _LABEL.findall(f"{blocks(packet)}\n{rubric.render()}")
        quotable = {label: lines[n] for label, n in places.items() if label not in theirs}
        weight: dict[str, Schema] = {"weight": {"type": "number"}} if rubric.criteria else {}
        edit = record(line=one_of("new", *places), reason=TEXT, text=TEXT, **weight)
        schema = record(diagnosis=TEXT, edits=list_of(edit))

        def read_edit(found: Any) -> Edit:
            if not isinstance(found, dict) or not isinstance(found.get("text"), str):
                raise unreadable("An edit has no `text`.")
            line = places.get(choice_in(found.get("line"), ["new", *places], "An edit's line"))
            text, points = text_in(found["text"]), found.get("weight") if weight else None
            if weight and text:
                if not isinstance(points, int | float) or not abs(points) < _HEAVIEST:
                    raise unreadable("An edit has no usable `weight`.")
                if (points < 0 and not room.penalties) or (points != 1 and not room.weights):
                    raise unreadable("An edit has a weight that the rubric's format cannot hold.")
            return Edit(line, _spelled_out(text, quotable), points, text_in(found.get("reason")))

        def read(found: dict[str, Any]) -> list[Edit]:
            if not isinstance(found.get("edits"), list) or not found["edits"]:
                raise unreadable("The reply has no edits.")
            edits = [read_edit(entry) for entry in found["edits"]]
            edited = [edit.line for edit in edits if edit.line is not None]
            if len(set(edited)) < len(edited):
                raise unreadable("The reply edits one line twice.")
            return edits

        shown = [criterion.render() for criterion in rubric.criteria] or lines
        numbered = "\n".join(f"{key}. {line}" for key, line in zip(places, shown, strict=True))
        own = [
            fence("rubric", numbered),
            _weights_note(rubric, room) if weight else "",
            fence("graded_answers", trouble),
            fence("rejected_repairs", rejected) if rejected else "",
            reply_shape(schema),
        ]
        shared = blocks(packet, certificate=certificate.render())
        prompt, rest = instructions("repairer"), "\n\n".join(filter(None, own))
        request = Request("repairer", prompt, shared, rest, schema, sample=sample)
        return await ask_object(self.model, request, read, trouble)
