"""Tables with a row per criterion: the long layout, and the grid of criteria by level."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from unicodedata import normalize

from rubricproof.errors import InputError
from rubricproof.files.tables import find_name, fold
from rubricproof.rubrics.formats.criteria import Spelling, number
from rubricproof.rubrics.formats.fields import Data, Reading, is_blank
from rubricproof.rubrics.formats.format import Format, objects
from rubricproof.rubrics.formats.source import Source
from rubricproof.rubrics.rubric import Criterion, Rubric

_POINTS = r"(\d{1,3}(?:\.\d+)?)(?: ?(?:points?|pts?))?"
_LEVEL = re.compile(
    rf"(?:level |score )?{_POINTS}(?: ?[-–:=(] ?\D+)?|(?!\(column)\D+\({_POINTS}\)", re.IGNORECASE
)
_TOTAL = re.compile(r"(?:grand |sub)?total(?: points| score)?:?|sum:?", re.IGNORECASE)
_LEVEL_WORDS = (
    *("missing", "unsatisfactory", "poor", "weak", "beginning", "needsimprovement", "developing"),
    *("fair", "adequate", "satisfactory", "good", "proficient", "verygood", "advanced"),
    *("excellent", "exemplary", "outstanding"),
)


def level_columns(header: Iterable[str]) -> dict[str, float]:
    """The points of each level column: those in its name, or evenly spaced by its word."""
    names = list(header)
    levels = {
        n: float(m[1] or m[2]) for n in names if (m := _LEVEL.fullmatch(normalize("NFKC", n)))
    }
    if len(levels) < 2:
        words = [name for word in _LEVEL_WORDS for name in names if fold(name) == word]
        levels = {name: rank / max(1, len(words) - 1) for rank, name in enumerate(words)}
    return levels if len(levels) > 1 and max(levels.values()) > 0 else {}


class RowSpelling(Spelling):
    last_resorts = (*Spelling.last_resorts, "rubric", "rubrics")

    def refine(self, data: Data, where: str) -> None:
        if _TOTAL.fullmatch(data["text"]):
            raise InputError(f"{where}: looks like a total, not a criterion. Remove the row.")
        super().refine(data, where)


class Long(Format):
    name = "long"
    guidance = True
    spelling = RowSpelling

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self.criteria = self.spelling(reading)

    def split(self, source: Source) -> Iterator[tuple[str, Data]]:
        rows = objects(source)
        header = list(source.first)
        if self.criteria.keys(source.first)[0] is None:
            raise InputError(
                f"{self.reading.files[0]}: has no column of criteria among {', '.join(header)}. "
                "Name it with --map criterion=COLUMN."
            )
        longer = find_name(header, ("description",))
        if longer not in (None, self.criteria.keys(source.first)[0]):
            self.reading.warn(
                f"The judge does not see {longer!r}. If it should, use --map criterion={longer}.",
                "",
            )
        asked = self.reading.key(header, "question")
        named = self._id_column([row for _, row in rows], asked)
        groups = self._group(rows, named, asked)
        own = {*self.criteria.keys(source.first), *level_columns(header)}
        parts = ("evidence", "reference_answer", "guidelines")
        known = {named, asked, *(self.reading.key(header, part) for part in parts)}
        tables = [[rows[at][1] for at in group] for group in groups]
        shared = [
            column
            for column in header
            if column in known or (column not in own and _is_shared(column, tables))
        ]
        for group, table in zip(groups, tables, strict=True):
            places = [rows[at][0].rpartition(", ")[2] for at in group]
            yield rows[group[0]][0], {"rows": table, "at": group, "places": places, "task": shared}

    def _id_column(self, rows: list[Data], asked: str | None) -> str | None:
        """The column of task ids. A plain `id` that differs in every row numbers the criteria."""
        column = self.reading.key(rows[0], "task_id")
        if column is None or fold(column) != "id" or "task_id" in self.reading.mapping:
            return column
        ids = {str(row.get(column)) for row in rows if not is_blank(row.get(column))}
        questions = {str(row.get(asked or "") or "") for row in rows} - {""}
        if len(ids) == len(rows) > max(1, len(questions)):
            self.reading.warn(
                f"{column!r} differs in every row, so it is taken to name criteria. If it names "
                f"tasks, use --map task_id={column}.",
                "",
            )
            return None
        return column

    def _group(
        self, rows: list[tuple[str, Data]], named: str | None, asked: str | None
    ) -> list[list[int]]:
        groups: dict[tuple[str, str], list[int]] = {}
        key, last_question = ("", ""), ""
        for at, (_, row) in enumerate(rows):
            given = [row.get(column) if column else None for column in (named, asked)]
            name, question = ("" if is_blank(value) else str(value).strip() for value in given)
            if name:
                last_question = last_question if key == ("id", name) else ""
                key = "id", name
            elif question and question != last_question:
                key = "question", question
            last_question = question or last_question
            groups.setdefault(key, []).append(at)
        return list(groups.values())

    def _items(self, record: Data) -> dict[int, Data]:
        """The criterion's own cells, in each row that is not just a task's heading."""
        items = {
            at: {column: value for column, value in row.items() if column not in record["task"]}
            for at, row in enumerate(record["rows"])
        }
        return {at: item for at, item in items.items() if not all(map(is_blank, item.values()))}

    def read(self, record: Data) -> tuple[Data, Data]:
        file = self.reading.where.rpartition(", ")[0]
        places = [f"{file}, {place}" for place in record["places"]]
        evidence = self.reading.key(record["task"], "evidence")
        fields: Data = {}
        for column in record["task"]:
            values: list[Any] = []
            for place, row in zip(places, record["rows"], strict=True):
                value = row.get(column)
                value = value.strip() if isinstance(value, str) else value
                if not is_blank(value) and value not in values:
                    values.append(value)
                    if len(values) > 1 and column != evidence:
                        raise InputError(
                            f"{place}: its {column!r} differs from that in an earlier row of the "
                            "same task. Make them the same, or give the row an id of its own."
                        )
            fields[column] = values if len(values) > 1 else next(iter(values), "")
        items = self._items(record)
        if not items:
            raise InputError(f"{places[0]}: has no criterion. Fill it in or remove the row.")
        rubric: Data = {
            "criteria": self.criteria.read_all(list(items.values()), [places[at] for at in items])
        }
        if guidelines := self.reading.key(fields, "guidelines"):
            rubric["text"] = fields.pop(guidelines)
        return fields, rubric

    def edit(self, record: Data, rubric: Rubric) -> Data:
        if not rubric.criteria:
            raise InputError("a table with a row per criterion needs at least one criterion.")
        old, items = record["rows"], self._items(record)
        written = iter(self.criteria.write_all(rubric.criteria, list(items.values())))
        evidence = self.reading.key(record["task"], "evidence")
        several = evidence and len({str(row.get(evidence) or "") for row in old} - {""}) > 1
        empty = dict.fromkeys(old[0], "" if "" in old[-1].values() else None)
        rows = []
        for at, row in enumerate(old):
            item = next(written, None) if at in items else {}
            # A row whose criterion has gone stays if it holds evidence that no other row does.
            if item is not None or several:
                rows.append(empty | {c: row.get(c) for c in record["task"]} | (item or {}))
        rows += [empty | {c: rows[-1][c] for c in record["task"]} | item for item in written]
        shared = record["task"]
        if rubric.text.strip() != self.read(record)[1].get("text", ""):
            column = self.reading.key(shared, "guidelines") or "guidelines"
            rows = [row | {column: "" if at else rubric.text} for at, row in enumerate(rows)]
        spare = len(rows) - len(old)
        return record | {"rows": rows, "at": record["at"] + record["at"][-1:] * spare}

    def join(self, records: list[Data]) -> list[Any]:
        placed = [pair for r in records for pair in zip(r["at"], r["rows"], strict=False)]
        rows = [row for _, row in sorted(placed, key=lambda pair: pair[0])]
        # Where an edit brought the first weights, every other row needs the weight it had.
        weight = next(filter(None, (self.criteria.keys(row)[1] for row in rows)), None)
        if weight is None or self.criteria.default_weight is not None:
            return rows
        return [row if weight in row else row | {weight: 1} for row in rows]


def _is_shared(column: str, tables: list[list[Data]]) -> bool:
    """Whether a column describes tasks: in each, later rows all repeat the first or are blank."""
    return any(len(rows) > 1 for rows in tables) and all(
        all(row.get(column) == rows[0].get(column) for row in rows)
        or all(is_blank(row.get(column)) for row in rows[1:])
        for rows in tables
    )


class Levels(RowSpelling):
    weight_key = "weight"
    default_weight = 1

    def read(self, item: Any, where: str, weighted: bool) -> Data:
        data = super().read(item, where, weighted)
        levels = level_columns(item)
        top = max(levels.values(), default=1)
        if is_blank(item.get(self.keys(item)[1])):
            data["weight"] = number(top)
        options = [
            {"label": f"{column}: {str(text).strip()}", "value": points / top}
            for column, points in levels.items()
            if not is_blank(text := data.pop(column, None))
        ]
        if not options:
            self.reading.warn("Rows that describe no level are graded as met or unmet.", where)
        return data | {"options": options} if options else data

    def complete(self, item: Data, criterion: Criterion, like: Data) -> None:
        for column in level_columns(like):
            labels = [o.label for o in criterion.options if o.label.startswith(f"{column}: ")]
            item[column] = labels[0].removeprefix(f"{column}: ") if labels else ""


class Grid(Long):
    name = "grid"
    spelling = Levels
