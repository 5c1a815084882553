"""The sheets of an xlsx workbook as rows of text, within limits that a zip bomb cannot pass."""

import datetime
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from rubricproof.errors import InputError

MAX_UNPACKED = 256 * 1024**2
MAX_CELLS = 10_000_000

Line = tuple[int, list[str]]
"""A row's number and its cells."""

_MERGED = re.compile(rb"<(?:\w+:)?mergeCell\s+ref=[\"']([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)")
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f[^<>]*(?:/>|>[^<>]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


@dataclass
class Sheet:
    title: str
    lines: list[Line]
    merged: list[tuple[int, int, int]]
    """The column index, first row and last row of each merged range."""

    def fill_merged(self, below: int) -> None:
        """Repeat each merged cell down its range, in the lines after the one at `below`."""
        numbers = [number for number, _ in self.lines]
        budget = MAX_CELLS
        for column, first, last in self.merged:
            start = bisect_left(numbers, first)
            if start <= below or numbers[start : start + 1] != [first]:
                continue
            for value in self.lines[start][1][column : column + 1]:
                for _, cells in self.lines[start + 1 : bisect_right(numbers, last)]:
                    budget -= max(1, column + 1 - len(cells))
                    if budget < 0:
                        raise InputError(f"Sheet {self.title}: merges over {MAX_CELLS:,} cells.")
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = value


def is_workbook(path: Path) -> bool:
    """By its first bytes, as exports often carry the wrong suffix."""
    try:
        with path.open("rb") as file:
            head = file.read(4)
    except OSError:
        return False
    if head == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{path}: is an old or password-protected workbook. Save it as xlsx.")
    return head == b"PK\x03\x04"


def read_sheets(path: Path, title: str | None = None) -> list[Sheet]:
    """The sheet named, or every visible one that holds something."""
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            sheets = _read(file, str(path), title)
    except InputError:
        raise
    # openpyxl lets through whatever its zip, XML and number parsers raise.
    except Exception as error:
        raise InputError(
            f"{path}: is not a readable xlsx workbook ({error}). Save it again as xlsx or CSV."
        ) from None
    if not sheets:
        raise InputError(f"{path}: is empty. It needs a header row.")
    return sheets


def _read(file: BinaryIO, name: str, title: str | None) -> list[Sheet]:
    import openpyxl
    from openpyxl.utils import column_index_from_string

    archive = zipfile.ZipFile(file)
    # zipfile stops at a member's declared size, so a false declaration gains nothing.
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
        raise InputError(f"{name}: unpacks to over {MAX_UNPACKED // 1024**2} MB. Save it as CSV.")
    book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    pages: list[Any] = [
        page
        for page in book.worksheets
        if (page.sheet_state == "visible" if title is None else page.title == title)
    ]
    if title is not None and not pages:
        raise InputError(f"{name}: has no sheet {title!r}, only {', '.join(book.sheetnames)}.")
    sheets = []
    count = 0
    for page in pages:
        # The streaming reader tells neither of merged ranges nor of formulas with no value.
        with archive.open(page._worksheet_path) as member:
            xml = member.read(MAX_UNPACKED)
        if formula := _UNCALCULATED.search(xml):
            raise InputError(
                f"{name}, sheet {page.title}, cell {formula[1].decode()}: is a formula with no "
                "saved value. Open the workbook in a spreadsheet and save it."
            )
        merged = [
            (column_index_from_string(column.decode()) - 1, int(first), int(last))
            for column, first, last in _MERGED.findall(xml)
        ]
        page.reset_dimensions()
        lines = []
        for number, values in enumerate(page.iter_rows(values_only=True), 1):
            count += len(values) or 1
            if count > MAX_CELLS:
                raise InputError(f"{name}: has over {MAX_CELLS:,} cells. Split it.")
            cells = [_text(value) for value in values]
            if any(map(str.strip, cells)):
                lines.append((number, cells))
        width = max((len(cells) for _, cells in lines), default=0)
        if width * len(lines) > MAX_CELLS:
            raise InputError(f"{name}: has over {MAX_CELLS:,} cells. Split it.")
        if lines:
            padded = [(number, cells + [""] * (width - len(cells))) for number, cells in lines]
            sheets.append(Sheet(page.title, padded, merged))
    return sheets


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, float):
        # A spreadsheet shows 15 digits; any beyond are rounding noise.
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)
