import csv
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubricproof.errors import InputError
from rubricproof.files import workbook
from rubricproof.files.numbers import parse_number
from rubricproof.files.tables import read_table, write_csv

CLEAN = [{"name": "Café, small", "points": "5"}, {"name": "Tea", "points": "-8"}]


def cells(table):
    return [row.cells for row in table.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'name,points\n"Café, small",5\nTea,-8\n',
        "name;points\r\nCafé, small;5\r\nTea;-8",
        "name\tpoints\rCafé, small\t5\rTea\t-8\r",
        "sep=;\nname;points\nCafé, small;5\nTea;-8\n",
        "Prices, as of May\n\nname;points;;\nCafé, small;5;;\n;;;\nTea;-8;;\n",
        'name, points\n"Café, small", 5\nTea, "-8"\n',
    ],
)
def test_saved_forms_give_the_same_rows(tmp_path, text, encoding):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    assert cells(read_table(tmp_path / "t.csv", expect=["Name"])) == CLEAN


def test_rows_keep_their_numbers_and_a_title_is_reported(tmp_path):
    (tmp_path / "t.csv").write_text('My list\n\nName,Points\n"a\nb",1\n\nc,2\n')
    table = read_table(tmp_path / "t.csv")
    assert [row.number for row in table.rows] == [4, 6]
    assert table.column("weight", "points") == "Points"
    assert "row 1" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\nx,y,z\n", "row 3: has more cells"),
        ('a,b\n1,2\n"x,y\n3,4\n', "row 3: cannot be split"),
        ("a,a\n1,2\n", "two columns"),
        ("\n\n", "is empty"),
    ],
)
def test_a_broken_table_names_the_row_and_cause(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv")


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", ["=a", "b"], [["=1+1", -8], [" @x", -0.5], ["-2+3", "-7"]])
    with (tmp_path / "t.csv").open(newline="") as file:
        written = list(csv.reader(file))
    assert written == [["'=a", "b"], ["'=1+1", "-8"], ["' @x", "-0.5"], ["'-2+3", "-7"]]


CELL = st.text(st.sampled_from("'=+-@\t\r\n ,;|\"a1é"), max_size=6)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.integers(1, 3), st.lists(st.tuples(CELL, CELL, CELL)), st.sampled_from(["csv", "tsv"]))
def test_written_text_reads_back_the_same(tmp_path_factory, width, rows, suffix):
    path = tmp_path_factory.getbasetemp() / f"t.{suffix}"
    rows = [list(row[:width]) for row in rows if "".join(row[:width]).strip()]
    write_csv(path, ["a", "b", "c"][:width], rows)
    assert [list(row.values()) for row in cells(read_table(path))] == rows


def save(path, rows, merge=()):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    page = book.create_sheet("Data")
    for row in rows:
        page.append(row)
    for cells in merge:
        page.merge_cells(cells)
    book.save(path)
    return path


def test_a_workbook_is_read_past_titles_other_sheets_and_merged_cells(tmp_path):
    rows = [["Title"], [], ["id", "points"], ["007", 5.0], [None, 0.1 + 0.2]]
    table = read_table(save(tmp_path / "t.xlsx", rows, ["A1:B1", "A4:A5"]), expect=["id"])
    assert cells(table) == [{"id": "007", "points": "5"}, {"id": "007", "points": "0.3"}]
    assert table.where(table.rows[1]).endswith("sheet Data, row 5")
    assert "not 'Sheet'" in table.notes[-1]


def test_a_formula_with_no_saved_value_is_not_read_as_blank(tmp_path):
    with pytest.raises(InputError, match="cell B2: is a formula"):
        read_table(save(tmp_path / "t.xlsx", [["id", "points"], ["a", "=1+1"]]))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 1024**2)
    path = save(tmp_path / "t.xlsx", [["id"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2 * 1024**2))
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        read_table(path)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("−8", -8),
        (" +5 ", 5),
        ("2,5", 2.5),
        ("0,125", 0.125),
        ("(3)", -3),
        ("4 pts", 4),
        ("5%", 0.05),
    ],
)
def test_numbers_are_read_as_people_type_them(text, number):
    assert parse_number(text, "row 2") == number


@pytest.mark.parametrize("value", ["1,250", "high", "nan", "1e999", "", None, True, "1_0"])
def test_an_unreadable_or_ambiguous_number_is_refused(value):
    with pytest.raises(InputError, match="row 2"):
        parse_number(value, "row 2")
