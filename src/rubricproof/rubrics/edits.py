"""Changing a rubric line by line, leaving every other line as its author wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from rubricproof.rubrics.rubric import Criterion, Rubric


@dataclass(frozen=True, slots=True)
class Edit:
    line: int | None
    """A place in `Rubric.lines()`, or None to add a line at the end."""
    text: str
    """Empty to remove the line."""
    weight: float | None
    reason: str


@dataclass(frozen=True, slots=True)
class Room:
    """What the format that a rubric goes back to can hold."""

    penalties: bool = True
    weights: bool = True


class Change(BaseModel):
    old: str | None
    new: str | None
    reason: str


def _criterion(old: Criterion | None, edit: Edit) -> Criterion:
    weight = edit.weight or 0
    kept = {key: value for key, value in old.to_data().items() if key != "ambiguous"} if old else {}
    return Criterion.model_validate(kept | {"text": edit.text, "weight": weight})


def apply_edits(rubric: Rubric, edits: Sequence[Edit]) -> tuple[Rubric, list[Change]]:
    """Raises `InputError` if nothing is left of the rubric."""
    edits = [edit for edit in edits if edit.text or edit.line is not None]
    changes = []
    if rubric.criteria:
        criteria: list[Criterion | None] = list(rubric.criteria)
        for edit in edits:
            old = None if edit.line is None else rubric.criteria[edit.line]
            new = _criterion(old, edit) if edit.text else None
            if edit.line is None:
                criteria.append(new)
            else:
                criteria[edit.line] = new
            before, after = (c.render() if c else None for c in (old, new))
            changes.append(Change(old=before, new=after, reason=edit.reason))
        edited: dict[str, object] = {"criteria": [c.to_data() for c in criteria if c]}
    else:
        written = rubric.text.splitlines()
        places = [place for place, line in enumerate(written) if line.strip()]
        lines: list[str | None] = list(written)
        for edit in edits:
            before = None
            if edit.line is None:
                lines.append(edit.text)
            else:
                line = written[places[edit.line]]
                before, indent = line.strip(), line[: len(line) - len(line.lstrip())]
                lines[places[edit.line]] = indent + edit.text if edit.text else None
            changes.append(Change(old=before, new=edit.text or None, reason=edit.reason))
        edited = {"text": "\n".join(line for line in lines if line is not None)}
    return Rubric.from_data(rubric.to_data() | edited), [c for c in changes if c.old != c.new]
