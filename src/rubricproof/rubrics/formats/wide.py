"""Tables with a row per task and numbered columns: `criterion_1`, `points_1`, `criterion_2`, ..."""

import re
from collections.abc import Iterable
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.tables import find_name
from rubricproof.rubrics.formats.fields import Data, Reading, is_blank
from rubricproof.rubrics.formats.format import Format
from rubricproof.rubrics.formats.long import RowSpelling
from rubricproof.rubrics.rubric import Rubric

_NUMBERED = re.compile(r"(\D+?)[ _.#-]{0,3}(\d{1,4})(?:[ _.-]{1,3}(\D+))?")


def numbered_columns(header: Iterable[str], reading: Reading) -> dict[int, dict[str, str]]:
    """For each number that has a criterion column, its columns by what they hold."""
    slots: dict[int, dict[str, str]] = {}
    for column in header:
        if found := _NUMBERED.fullmatch(column):
            slots.setdefault(int(found[2]), {})[found[3] or found[1]] = column
    spelling = RowSpelling(reading)
    slots = {n: slots[n] for n in sorted(slots) if spelling.keys(slots[n])[0]}
    # `response_1` and `response_2` beside ten criteria are about the task, not about two of them.
    return {
        n: {
            name: column
            for name, column in slot.items()
            if name in spelling.keys(slot)
            or all(find_name(other, (name,)) for other in slots.values())
        }
        for n, slot in slots.items()
    }


class Wide(Format):
    name = "wide"
    guidance = True

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self.criteria = RowSpelling(reading)
        self._slots: dict[tuple[str, ...], dict[int, dict[str, str]]] = {}

    def slots(self, record: Data) -> dict[int, dict[str, str]]:
        header = tuple(record)
        if header not in self._slots:
            self._slots[header] = numbered_columns(header, self.reading)
        return self._slots[header]

    def _items(self, record: Data) -> dict[int, Data]:
        items = {
            n: {name: record[column] for name, column in slot.items()}
            for n, slot in self.slots(record).items()
        }
        return {n: item for n, item in items.items() if not all(map(is_blank, item.values()))}

    def read(self, record: Data) -> tuple[Data, Data]:
        items, where = self._items(record), self.reading.where
        if not items:
            raise InputError(f"{where}: has no criteria in columns such as criterion_1.")
        places = [f"{where}, criterion {n}" for n in items]
        rubric: Data = {"criteria": self.criteria.read_all(list(items.values()), places)}
        used = {column for slot in self.slots(record).values() for column in slot.values()}
        fields = {column: value for column, value in record.items() if column not in used}
        if guidelines := self.reading.key(fields, "guidelines"):
            rubric["text"] = fields.pop(guidelines) or ""
        return fields, rubric

    def edit(self, record: Data, rubric: Rubric) -> Data:
        slots = self.slots(record)
        items = self.criteria.write_all(rubric.criteria, list(self._items(record).values()))
        empty = "" if "" in record.values() else None
        row = record | {column: empty for slot in slots.values() for column in slot.values()}
        numbers = [*slots, *range(max(slots) + 1, max(slots) + 1 + len(items))]
        like = slots[max(slots)]
        for n, item in zip(numbers, items, strict=False):
            for name, value in item.items():
                known = slots.get(n, {}).get(name)
                row[known or re.sub(r"\d+", str(n), like.get(name, f"{name}_0"))] = value
        if rubric.text.strip() != self.read(record)[1].get("text", ""):
            row[self.reading.key(row, "guidelines") or "guidelines"] = rubric.text
        return row

    def join(self, records: list[Data]) -> list[Any]:
        """Where an edit brought the first weights, every other criterion needs the one it had."""
        header = dict.fromkeys(column for record in records for column in record)
        pairs = [(slot, *self.criteria.keys(slot)) for slot in self.slots(header).values()]
        name = next((weight for _, _, weight in pairs if weight), None)
        columns = {
            slot[text]: slot[weight] if weight else f"{name}_{n}"
            for n, (slot, text, weight) in zip(self.slots(header), pairs, strict=True)
            if name and text
        }
        return [
            row | {w: 1 for t, w in columns.items() if w not in row and not is_blank(row.get(t))}
            for row in records
        ]
