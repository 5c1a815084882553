"""One criterion, from a file's spelling to ours and back."""

import re
from collections.abc import Sequence
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.numbers import parse_number
from rubricproof.files.tables import find_name
from rubricproof.rubrics.formats.fields import Data, Reading, is_blank
from rubricproof.rubrics.rubric import Criterion

_OURS = ("text", "criterion", "requirement", "weight", "points", "options", "ambiguous")
_ASIDE = "source_"
_LEAD = r"(?i)^\W*(?:pitfall[\w ]*:\W*)?(?:(?:the )?(?:response|answer|model|reply|assistant) )?"
_VIRTUE = r"(?:avoids?|refrains?|never|(?:must|should)(?: not|n['’]t| never| avoid))\b"
_NEGATED = r"(?:do(?:es)?(?: not|n['’]t)|is(?: not|n['’]t)|no|not|must|should|\w+ no(?:thing)?)\b"
READS_AS_VIRTUE = re.compile(_LEAD + _VIRTUE)
READS_EITHER_WAY = re.compile(f"{_LEAD}(?:{_VIRTUE}|{_NEGATED})")


def number(weight: float) -> int | float:
    return int(weight) if float(weight).is_integer() else weight


def extras(item: Data, *used: str | None) -> Data:
    """An item's unknown fields. One that has a name of ours is put aside under a prefix."""
    return {
        _ASIDE + key if key in _OURS else key: value
        for key, value in item.items()
        if key not in used and value is not None and value != ""
    }


def source_fields(criterion: Criterion) -> Data:
    return {
        key.removeprefix(_ASIDE) if key.removeprefix(_ASIDE) in _OURS else key: value
        for key, value in (criterion.model_extra or {}).items()
    }


def same(criterion: Criterion, data: Data) -> bool:
    ignored = {"ambiguous": False, "options": []}
    mine = {**criterion.model_dump(), "ambiguous": False}
    return mine == {**ignored, **data, "ambiguous": False}


class Spelling:
    """How a format writes a criterion as an object."""

    text_key = "criterion"
    weight_key = "points"
    default_weight: float | None = None
    last_resorts: tuple[str, ...] = ("criteria", "description")
    """Names that are the criterion's text only where no clearer one is there."""
    unclear = READS_EITHER_WAY
    """Wording that, with a negative weight, leaves open which way a pitfall counts."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self._texts = reading.names("criterion")
        self._weights = reading.names("weight")
        if "criterion" not in reading.mapping:
            self._texts = (self.text_key, *self._texts, *self.last_resorts)

    def keys(self, item: Any) -> tuple[str | None, str | None]:
        if not isinstance(item, dict):
            return None, None
        return find_name(item, self._texts), find_name(item, self._weights)

    def read_all(self, items: Sequence[Any], places: Sequence[str] = ()) -> list[Data]:
        places = places or [f"{self.reading.where}, criterion {n + 1}" for n in range(len(items))]
        weighted = any(self.keys(item)[1] for item in items)
        self.reading.found |= {"criterion", "weight"} if weighted else {"criterion"}
        if not weighted and self.default_weight is None:
            self.reading.warn("The criteria have no weights, so each counts 1. See --map weight=.")
        return [self.read(item, at, weighted) for item, at in zip(items, places, strict=True)]

    def read(self, item: Any, where: str, weighted: bool) -> Data:
        item = {self._texts[0]: item} if isinstance(item, str) else item
        text_key, weight_key = self.keys(item)
        if text_key is None or not isinstance(item[text_key], str) or is_blank(item[text_key]):
            raise InputError(f"{where}: has no text. Add it, or name it with --map criterion=.")
        given = item[weight_key] if weight_key else None
        if not is_blank(given):
            weight = parse_number(
                given, f"{where}, {weight_key}", decimal_comma=self.reading.decimal_comma
            )
        elif self.default_weight is None and weighted:
            raise InputError(f"{where}: has no weight, though other criteria do. Give it one.")
        else:
            weight = self.default_weight or 1
        data = {
            "text": item[text_key].strip(),
            "weight": weight,
            **extras(item, text_key, weight_key),
        }
        self.refine(data, where)
        if data["weight"] < 0 and self.unclear.match(data["text"]):
            data["ambiguous"] = True
        return data

    def refine(self, data: Data, where: str) -> None:
        """Turn the format's own fields into ours, in place."""
        if _is_options(options := data.get(_ASIDE + "options", "")):
            del data[_ASIDE + "options"]
            data["options"] = [{**o, "value": None} if o.get("na") else o for o in options]

    def write_all(self, criteria: Sequence[Criterion], items: Sequence[Any]) -> list[Any]:
        """`criteria` as items like the old ones. One that is unchanged is its old item."""
        old: dict[str, list[tuple[Data, Any]]] = {}
        for data, item in zip(self.read_all(items), items, strict=True):
            old.setdefault(data["text"], []).append((data, item))
        like = next((item for item in items if isinstance(item, dict)), None)
        if like is None and all(c.weight == 1 and not c.options for c in criteria):
            return [criterion.text for criterion in criteria]
        written = []
        for criterion in criteria:
            kept = [item for data, item in old.get(criterion.text, []) if same(criterion, data)]
            written.append(kept[0] if kept and like else self.write(criterion, like or {}))
        if self.default_weight is None and not any(self.keys(item)[1] for item in items):
            key = self.reading.mapping.get("weight", self.weight_key)
            if any(criterion.weight != 1 for criterion in criteria):
                return [{key: 1, **i} if isinstance(i, dict) else i for i in written]
            return [{k: v for k, v in i.items() if k != key} for i in written]
        return written

    def write(self, criterion: Criterion, like: Data) -> Data:
        text_key, weight_key = self.keys(like)
        real = isinstance(like.get(weight_key or ""), float)
        item = {
            text_key or self._texts[0]: criterion.text,
            weight_key or self.reading.mapping.get("weight", self.weight_key): (
                criterion.weight if real else number(criterion.weight)
            ),
        }
        item |= {k: v for k, v in source_fields(criterion).items() if k not in item}
        self.complete(item, criterion, like)
        return {key: item[key] for key in (*like, *item) if key in item}

    def complete(self, item: Data, criterion: Criterion, like: Data) -> None:
        """Undo `refine` in place, and add what the format requires of a new item."""
        if criterion.options:
            item["options"] = [
                o.to_data() | ({"value": 0.0, "na": True} if o.value is None else {})
                for o in criterion.options
            ]


def _is_options(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(option, dict) and "label" in option and ("value" in option or "na" in option)
        for option in value
    )
