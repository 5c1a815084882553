"""One table of figures, in words for a reader and as plain numbers for a spreadsheet."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rubricproof.files.tables import write_csv
from rubricproof.report.console import plain
from rubricproof.report.words import interval

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def count(value: int | None) -> str:
    return "-" if value is None else f"{value:,}"


@dataclass(frozen=True)
class Column:
    key: str
    """Its name in CSV. An interval becomes KEY_low and KEY_high."""
    title: str
    show: Callable[[Any], str] = count

    @property
    def is_text(self) -> bool:
        return self.show is str


def text_column(key: str) -> Column:
    return Column(key, key.replace("_", " "), str)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Any]]
    note: str = ""

    def shown(self) -> Iterator[list[str]]:
        for row in self.rows:
            yield [column.show(value) for column, value in zip(self.columns, row, strict=True)]

    def markdown(self) -> str:
        lines = [
            [column.title for column in self.columns],
            ["---" if column.is_text else "--:" for column in self.columns],
            *(map(markdown_text, row) for row in self.shown()),
        ]
        grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return "\n\n".join(filter(None, [f"### {self.title}", self.note, grid]))

    def write_csv(self, folder: Path, on_every_row: Mapping[str, object]) -> Path:
        ends = [("_low", "_high") if c.show is interval else ("",) for c in self.columns]
        header = [c.key + end for c, own in zip(self.columns, ends, strict=True) for end in own]

        def flat(row: Sequence[Any]) -> list[object]:
            cells: list[object] = []
            for own, value in zip(ends, row, strict=True):
                cells += (value or (None, None)) if len(own) > 1 else [value]
            return [*cells, *on_every_row.values()]

        path = folder / f"{self.name}.csv"
        write_csv(path, [*header, *on_every_row], map(flat, self.rows))
        return path


def markdown_text(text: str) -> str:
    """One line that renders as these very characters."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(plain(text).plain.split()))
