"""Structure inside one piece of text: JSON, a list as Python prints it, or a bullet list."""

import ast
import json
import re
import warnings
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import parse_json
from rubricproof.rubrics.formats.criteria import number
from rubricproof.rubrics.formats.fields import Data
from rubricproof.rubrics.rubric import Criterion

MAX_PRINTED = 1024**2

_STRUCTURE = re.compile(r"""\s*(?:\[\s*(?:\{\s*["']|["']|\]\s*$)|\{\s*["'])""")
_BULLET = re.compile(r"\s*(?:[-*–]\s|[•·]|\d{1,3}[.)]\s)\s*(\S.*)")
_AMOUNT = r"[-+−–]?\d{1,6}(?:[.,]\d{1,12})?"
_UNIT = r" ?(?:points?|pts?)"
# A bare number in round brackets needs three digits or fewer, or "(2019)" would be a weight.
_WEIGHT = rf"[(\[](?:(?:weight|points):? ?)?(?!\d{{4}}[)\]])({_AMOUNT})(?:{_UNIT})?[)\]]"
_BEFORE = re.compile(rf"(?:{_WEIGHT}|({_AMOUNT}){_UNIT}:):? *(\S.*)", re.IGNORECASE)
_AFTER = re.compile(rf"(?:{_WEIGHT}|[:,–—] ({_AMOUNT}){_UNIT})\.?$", re.IGNORECASE)


def unpack(value: Any, where: str) -> Any:
    """The list or object that text spells out; any other value as it is."""
    if not isinstance(value, str) or not _STRUCTURE.match(value):
        return value
    try:
        return parse_json(value, where)
    except InputError as error:
        if len(value) > MAX_PRINTED:
            raise
        # pandas saves a list as Python prints it. Literals are parsed, never run.
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse_json(json.dumps(ast.literal_eval(value.strip())), where)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise error from None


def unpack_if_sound(value: Any) -> Any:
    try:
        return unpack(value, "")
    except InputError:
        return value


def read_bullets(text: str) -> list[Data] | None:
    """Criteria, if every line is a bullet and either all or none have a weight."""
    items: list[Data] = []
    lines = [line.rstrip() for line in text.strip().splitlines() if line.strip()]
    for line in lines:
        if line[0].isspace() or not (bullet := _BULLET.fullmatch(line)):
            return None
        if before := _BEFORE.fullmatch(bullet[1]):
            items.append({"criterion": before[3], "points": before[1] or before[2]})
        elif after := _AFTER.search(bullet[1]):
            items.append({"criterion": bullet[1][: after.start()], "points": after[1] or after[2]})
        else:
            items.append({"criterion": bullet[1]})
    return items if len({len(item) for item in items}) == 1 else None


def write_bullets(criteria: list[Criterion], like: str) -> str:
    weighted = "points" in (read_bullets(like) or [{}])[0] or any(c.weight != 1 for c in criteria)
    mark = like.lstrip()[0]
    return "\n".join(
        f"{f'{n}.' if mark.isdigit() else mark} {criterion.text}"
        + (f" ({number(criterion.weight)} points)" if weighted else "")
        for n, criterion in enumerate(criteria, 1)
    )
