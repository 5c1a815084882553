"""Parquet rows as plain data, with what JSON cannot hold tagged so that it can be written again."""

import base64
import datetime
import math
import os
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import check_depth
from rubricproof.files.text import replacing

MAX_UNPACKED = 2 * 1024**3
MAX_VALUES = 200_000_000
MAX_ROWS = 1_000_000

_COUNT_VALUES = """
import sys, pyarrow.parquet
with open(sys.argv[1], "rb") as stream:
    footer = pyarrow.parquet.read_metadata(stream)
groups = map(footer.row_group, range(footer.num_row_groups))
print(sum(g.column(n).num_values for g in groups for n in range(g.num_columns)))
"""
_TAG = "$parquet"
_RESTORE: dict[str, Callable[[Any], Any]] = {
    "bytes": base64.b64decode,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda seconds: datetime.timedelta(seconds=seconds),
    "decimal": Decimal,
    "float": float,
    "pair": lambda pair: tuple(_restore(pair)),
}


def _arrow(path: Path) -> Any:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{path}: Parquet needs pyarrow. Run `pip install 'rubricproof[parquet]'`."
        ) from None
    return pyarrow


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else {_TAG: "float", "value": str(value)}
    if isinstance(value, tuple):
        return {_TAG: "pair", "value": _plain(list(value))}
    if isinstance(value, bytes):
        return {_TAG: "bytes", "value": base64.b64encode(value).decode()}
    if isinstance(value, datetime.timedelta):
        return {_TAG: "timedelta", "value": value.total_seconds()}
    for kind in (datetime.datetime, datetime.date, datetime.time, Decimal):
        if isinstance(value, kind):
            return {_TAG: kind.__name__.lower(), "value": str(value)}
    return str(value)


def _restore(value: Any) -> Any:
    if isinstance(value, list):
        return [_restore(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get(_TAG) in _RESTORE:
        return _RESTORE[value[_TAG]](value["value"])
    return {key: _restore(item) for key, item in value.items()}


def _is_inferred(arrow: Any, kind: Any) -> bool:
    """Whether Arrow arrives at this type from the values alone."""
    if arrow.types.is_struct(kind) or arrow.types.is_list(kind):
        return all(_is_inferred(arrow, kind.field(n).type) for n in range(kind.num_fields))
    return str(kind) in ("string", "int64", "double", "bool", "null")


def _declared_values(path: Path) -> int:
    """Counted in another process, since pyarrow aborts on a column's damaged description."""
    counted = subprocess.run(
        [sys.executable, "-P", "-c", _COUNT_VALUES, str(path)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        capture_output=True,
        check=False,
    )
    if counted.returncode:
        raise ValueError("a column's description is damaged")
    return int(counted.stdout.split()[-1])


def read_parquet(path: Path) -> tuple[list[dict[str, Any]], str]:
    """The rows, and as text the column types that `write_parquet` could not infer."""
    arrow = _arrow(path)
    too_big = InputError(
        f"{path}: holds over {MAX_ROWS:,} rows, {MAX_VALUES:,} values or "
        f"{MAX_UNPACKED // 1024**2} MB unpacked. Split it."
    )
    rows: list[dict[str, Any]] = []
    try:
        with path.open("rb") as stream:
            file = arrow.parquet.ParquetFile(stream)
            groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
            values = _declared_values(path)
            size = sum(group.total_byte_size for group in groups)
            if file.metadata.num_rows > MAX_ROWS or values > MAX_VALUES or size > MAX_UNPACKED:
                raise too_big
            # The declared size counts a repeated value once, so count again while reading.
            size = 0
            for batch in file.iter_batches(batch_size=64, use_threads=False):
                size += batch.nbytes
                if size > MAX_UNPACKED:
                    raise too_big
                rows += _plain(batch.to_pylist())
            special = [f for f in file.schema_arrow if not _is_inferred(arrow, f.type)]
    except (arrow.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: is not a readable Parquet file ({error}).") from None
    check_depth(rows, str(path))
    return rows, base64.b64encode(arrow.schema(special).serialize()).decode() if special else ""


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _column(arrow: Any, values: list[Any], kind: Any) -> Any:
    """In the type it had, unless that would round a number or leave out a field."""
    restored = _restore(values)
    if kind is not None:
        try:
            column = arrow.array(restored, kind)
            if _without_nulls(_plain(column.to_pylist())) == _without_nulls(values):
                return column
        except (arrow.ArrowException, OverflowError):
            pass
    return arrow.array(restored)


def write_parquet(path: Path, rows: list[dict[str, Any]], types: str = "") -> None:
    arrow = _arrow(path)
    names = dict.fromkeys(name for row in rows for name in row)
    try:
        schema = arrow.ipc.read_schema(arrow.py_buffer(base64.b64decode(types))) if types else []
        kinds = {field.name: field.type for field in schema}
        table = arrow.table(
            {n: _column(arrow, [row.get(n) for row in rows], kinds.get(n)) for n in names}
        )
        with replacing(path) as scratch:
            arrow.parquet.write_table(table, scratch)
    except (arrow.ArrowException, OverflowError, ValueError) as error:
        raise InputError(f"{path.name}: Parquet cannot hold these rows ({error}).") from None
