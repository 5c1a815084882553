"""CSV, TSV and xlsx tables: read as people save them, and written so that text stays text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path

from rubricproof.errors import InputError
from rubricproof.files.text import MAX_LINE, MAX_WHOLE_FILE, open_text, writing
from rubricproof.files.workbook import MAX_CELLS, Line, is_workbook, read_sheets

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
HEADER_WITHIN = 50

_FORMULA = re.compile(r"'*(?:\s*[-=+@－＝＋＠]|[\t\r\n])")
_NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[,;\t|"\r\n]|^\s|\s$')
_DECLARED = re.compile(r'"?sep=([,;\t|])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet shows it, counting titles and blank rows."""
    cells: dict[str, str]
    """The text under each name of the header."""


@dataclass(frozen=True)
class Table:
    name: str
    """The file, and the sheet if it has several, for messages."""
    header: list[str]
    rows: list[Row]
    delimiter: str = ","
    notes: list[str] = field(default_factory=list)
    """What was passed over (titles, other sheets), for the caller to tell the user."""

    def column(self, *names: str) -> str | None:
        """The header's spelling of the first of `names` that it has, whatever the case."""
        return find_name(self.header, names)

    def where(self, row: Row) -> str:
        return f"{self.name}, row {row.number}"


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name without what people vary freely: case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def unnamed(index: int) -> str:
    """The name given to a column that has cells but no heading."""
    return f"(column {index + 1})"


def find_name(given: Iterable[str], wanted: Iterable[str]) -> str | None:
    """The given spelling of the first wanted name that is there."""
    return _find_name(tuple(given), tuple(wanted))


@lru_cache(maxsize=1024)
def _find_name(names: tuple[str, ...], wanted: tuple[str, ...]) -> str | None:
    folded = {fold(name): name for name in reversed(names)}
    for name in wanted:
        if name in names:
            return name
        if fold(name) and fold(name) in folded:
            return folded[fold(name)]
    return None


def read_table(path: Path, *, expect: Iterable[str] = (), sheet: str | None = None) -> Table:
    """Read the rows that are not blank. `expect` names columns by which to know the header."""
    known = {fold(name) for name in expect}
    if is_workbook(path):
        sheets = read_sheets(path, sheet)
        best = max(sheets, key=lambda one: _find_header(one.lines, known)[1])
        name = f"{path}, sheet {best.title}" if len(sheets) > 1 else str(path)
        start = _find_header(best.lines, known)[0]
        best.fill_merged(below=start)
        table = _build(name, best.lines, start, ",")
        if others := ", ".join(repr(one.title) for one in sheets if one is not best):
            table.notes.append(f"{path}: read the sheet {best.title!r} and not {others}.")
        return table
    if sheet is not None:
        raise InputError(f"{path}: is not an xlsx workbook, so it has no sheet {sheet!r}.")
    with open_text(path, newline="") as file:
        if path.stat().st_size > MAX_WHOLE_FILE:
            raise InputError(f"{path}: is over {MAX_WHOLE_FILE // 1024**2} MB. Split it.")
        text = file.read()
    if declared := _DECLARED.match(text):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        usual = "\t" if path.suffix.lower() in (".tsv", ".tab") else ","
        delimiter = max(dict.fromkeys(usual + ",;\t|"), key=lambda d: _fit(text, d, known))
    lines = list(_split(text, delimiter, str(path)))
    return _build(str(path), lines, _find_header(lines, known)[0], delimiter)


def _split(text: str, delimiter: str, name: str) -> Iterator[Line]:
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    stream = io.StringIO(text, newline="")
    number = count = 0
    try:
        for cells in csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            count += len(cells) or 1
            if count > MAX_CELLS:
                raise InputError(f"{name}: has over {MAX_CELLS:,} cells. Split it.")
            if any(map(str.strip, cells)):
                yield number, [_unguard(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: cannot be split into cells ({error}). Close each quoted "
            'cell, and double any " inside it.'
        ) from None


def _fit(text: str, delimiter: str, known: set[str]) -> tuple[int, int]:
    """How well a delimiter explains the first rows: by known names, then by rows of one width."""
    lines: list[Line] = []
    with suppress(InputError):
        for line in islice(_split(text[: 1024**2], delimiter, ""), HEADER_WITHIN):
            lines.append(line)
    if not lines:
        return 0, 0
    start, hits = _find_header(lines, known)
    width = len(lines[start][1])
    return hits, sum(len(cells) == width > 1 for _, cells in lines[start:])


def _find_header(lines: list[Line], known: set[str]) -> tuple[int, int]:
    """Where the header is, past any title, and how many known names it holds."""
    top = [[cell for cell in cells if cell.strip()] for _, cells in lines[:HEADER_WITHIN]]
    if not top:
        return 0, 0
    least = min(2, max(map(len, top)))
    wide = [index for index, cells in enumerate(top) if len(cells) >= least]
    hits = {i: len(known & {fold(cell) for cell in top[i] if len(cell) < 100}) for i in wide}
    best = max(wide, key=hits.__getitem__)
    if hits[best]:
        return best, hits[best]
    usual = Counter(len(top[index]) for index in wide).most_common(1)[0][0]
    return next(index for index in wide if 2 * len(top[index]) > usual), 0


def _build(name: str, lines: list[Line], start: int, delimiter: str) -> Table:
    if not lines:
        raise InputError(f"{name}: is empty. It needs a header row.")
    (at, given), body = lines[start], lines[start + 1 :]
    if len(given) * len(body) > MAX_CELLS:
        raise InputError(f"{name}: has over {MAX_CELLS:,} cells. Split it.")
    columns: dict[str, int] = {}
    for index, cell in enumerate(given):
        if cell.strip() in columns:
            raise InputError(f"{name}, row {at}: two columns are named {cell!r}. Rename one.")
        if cell.strip():
            columns[cell.strip()] = index
        elif any(index < len(cells) and cells[index].strip() for _, cells in body):
            columns[unnamed(index)] = index
    rows = []
    for number, cells in body:
        if any(map(str.strip, cells[len(given) :])):
            raise InputError(
                f"{name}, row {number}: has more cells than the header in row {at} has names. "
                f"Name the column, or put quotes round text that holds {delimiter!r}."
            )
        cells += [""] * (len(given) - len(cells))
        rows.append(Row(number, {column: cells[index] for column, index in columns.items()}))
    notes = [
        f"{name}, row {number}: taken as a title, not as data: {' '.join(cells).strip()[:60]!r}."
        for number, cells in lines[:start]
    ]
    return Table(name, list(columns), rows, delimiter, notes)


def _unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def write_csv(
    path: Path,
    header: Sequence[str],
    rows: Iterable[Sequence[object] | Mapping[str, object]],
    *,
    delimiter: str | None = None,
) -> None:
    """Write CSV, or TSV if the name says so.

    Text that a spreadsheet would run gets an apostrophe before it, which `read_table` takes off.
    """
    delimiter = delimiter or ("\t" if path.suffix.lower() == ".tsv" else ",")
    with writing(path) as file:
        file.write(delimiter.join(map(_cell, header)) + "\r\n")
        for row in rows:
            values = [row.get(name) for name in header] if isinstance(row, Mapping) else row
            file.write(delimiter.join(map(_cell, values)) + "\r\n")
