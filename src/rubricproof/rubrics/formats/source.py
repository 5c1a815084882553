"""A rubric file as a list of records, and those records as the same kind of file again."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files import tables
from rubricproof.files.data import JSON_LINES, SUFFIXES, YAML, check_depth, read_documents
from rubricproof.files.parquet import read_parquet, write_parquet
from rubricproof.files.text import read_text, write_text
from rubricproof.rubrics.formats.fields import NAMES, Data, Reading

PARQUET = (".parquet", ".pq")
_WRAPPERS = ("data", "rows", "records", "examples", "tasks", "items", "rubrics", "questions")


@dataclass
class Source:
    records: list[tuple[str, Any]]
    """Each with its place."""
    layout: Data = field(default_factory=dict)
    """What it takes to write such a file: `suffix`, `shape` and details of either."""

    @property
    def first(self) -> Data:
        record = self.records[0][1]
        return record if isinstance(record, dict) else {}


def read_source(path: Path, reading: Reading, sheet: str | None = None) -> Source:
    if not path.is_file():
        problem = "is a folder. Name one file" if path.is_dir() else "no such file. Check the path"
        raise InputError(f"{path}: {problem}.")
    reading.files.append(path)
    suffix = path.suffix.lower()
    if suffix in tables.SUFFIXES:
        source = _read_table(path, reading, sheet)
    elif suffix in PARQUET:
        rows, types = read_parquet(path)
        records = [(f"{path}, row {number}", row) for number, row in enumerate(rows, 1)]
        source = Source(records, {"suffix": ".parquet", **({"types": types} if types else {})})
    elif suffix == ".toml":
        source = Source([(str(path), _read_toml(path))], {"suffix": ".csv", "shape": "one"})
    elif suffix in SUFFIXES:
        source = _read_data(path, reading)
    else:
        raise InputError(
            f"{path}: its name should end in .jsonl, .json, .yaml, .toml, .csv, .tsv, .xlsx or "
            ".parquet."
        )
    if not source.records:
        raise InputError(f"{path}: holds no rubrics.")
    return source


def _read_table(path: Path, reading: Reading, sheet: str | None) -> Source:
    known = [name for part in NAMES for name in reading.names(part)]
    table = tables.read_table(path, expect=[*known, "criterion_1", "__expected"], sheet=sheet)
    for note in table.notes:
        reading.warn(note, "")
    reading.decimal_comma = table.delimiter == ";"
    layout = {
        "suffix": ".tsv" if path.suffix.lower() in (".tsv", ".tab") else ".csv",
        "shape": "table",
        "delimiter": table.delimiter,
    }
    return Source([(table.where(row), row.cells) for row in table.rows], layout)


def _read_toml(path: Path) -> Any:
    try:
        value = tomllib.loads(read_text(path))
        check_depth(value, str(path))
        return json.loads(json.dumps(value, default=str))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML ({error}).") from None


def _read_data(path: Path, reading: Reading) -> Source:
    documents = []
    for where, value in read_documents(path):
        if isinstance(value, InputError):
            raise value
        documents.append((where, value))
    layout: Data = {"suffix": path.suffix.lower(), "shape": "each"}
    if len(documents) != 1:
        return Source(documents, layout)
    where, value = documents[0]
    if isinstance(value, dict) and (key := _wrapper(value, reading)):
        layout |= {"wrapper": {**value, key: None}, "key": key}
        value = value[key]
    if not isinstance(value, list):
        return Source(documents, layout if path.suffix in JSON_LINES else layout | {"shape": "one"})
    records = [(f"{where}, item {number}", item) for number, item in enumerate(value, 1)]
    return Source(records, layout | {"shape": "list"})


def _wrapper(value: Data, reading: Reading) -> str | None:
    """The key of a list of tasks, in an object that is no task itself."""
    if reading.path(value, "question") or is_dataset(value):
        return None
    for key in _WRAPPERS:
        items = value.get(key)
        if isinstance(items, list) and items and reading.path(items[0], "question"):
            return key
    return None


def is_dataset(record: Data) -> bool:
    """Whether it is an autorubric dataset: submissions under a shared prompt and rubric."""
    items = record.get("items")
    return isinstance(items, list) and any(isinstance(i, dict) and "submission" in i for i in items)


def write_source(path: Path, records: list[Any], layout: Data) -> None:
    suffix = path.suffix
    if suffix in PARQUET:
        write_parquet(path, records, layout.get("types", ""))
    elif suffix in (".csv", ".tsv"):
        _write_table(path, records, layout.get("delimiter"))
    else:
        documents = records if layout.get("shape") in ("each", "one") else [records]
        if "wrapper" in layout:
            documents = [{**layout["wrapper"], layout["key"]: records}]
        write_text(path, _dump(documents, suffix))


def _write_table(path: Path, records: list[Data], delimiter: str | None) -> None:
    names = list(dict.fromkeys(name for record in records for name in record))
    cells = (str(value) for record in records for value in record.values())
    comma = delimiter == ";" and any(re.fullmatch(r"\W?\d+,\d+", cell) for cell in cells)
    header = ["" if name == tables.unnamed(at) else name for at, name in enumerate(names)]
    rows = ([_cell(record.get(name), comma) for name in names] for record in records)
    tables.write_csv(path, header, rows, delimiter=delimiter)


def _cell(value: Any, decimal_comma: bool) -> Any:
    if decimal_comma and isinstance(value, float):
        return str(value).replace(".", ",")
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _dump(documents: list[Any], suffix: str) -> str:
    if suffix in YAML:
        from rubricproof.files.plain_yaml import to_yaml

        return "---\n".join(map(to_yaml, documents))
    indent = 2 if len(documents) == 1 and suffix not in JSON_LINES else None
    return "".join(json.dumps(one, ensure_ascii=False, indent=indent) + "\n" for one in documents)
