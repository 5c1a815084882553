"""JSON, JSON Lines and YAML, read as plain data within stated limits."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.text import read_lines, read_text, writing

JSON_LINES = (".jsonl", ".ndjson")
YAML = (".yaml", ".yml")
SUFFIXES = (".json", *JSON_LINES, *YAML)
MAX_DEPTH = 64

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is given twice in one object")
            seen.add(key)
    return mapping


def check_depth(value: Any, where: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise InputError(f"{where}: is nested more than {MAX_DEPTH} levels deep.")


def parse_json(text: str, where: str) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_unique)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        raise InputError(
            f"{where}: is not valid JSON ({error.msg}: {line}column {error.colno})."
        ) from None
    except RecursionError:
        raise InputError(f"{where}: is nested more than {MAX_DEPTH} levels deep.") from None
    except UnicodeEncodeError:
        raise InputError(f"{where}: holds half of a \\u surrogate pair. Remove it.") from None
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        check_depth(value, where)
    return value


def _is_json_lines(path: Path) -> bool:
    """By name, or because a whole object fills the first line and more lines follow."""
    lines = read_lines(path)
    if path.suffix.lower() in JSON_LINES:
        # An array over several lines is often saved under such a name.
        start = next(lines, (0, ""))[1].strip()
        return not (start.startswith("[") and not start.endswith("]"))
    try:
        first, second = next(lines, None), next(lines, None)
        return bool(first and second and isinstance(parse_json(first[1], ""), dict))
    except InputError:
        return False


def read_documents(path: Path) -> Iterator[tuple[str, Any | InputError]]:
    """Yield each top-level value with its place: a JSON file's one, or each line or YAML document.

    A broken line is yielded as its error, so that a caller can report every fault at once.
    """
    if path.suffix.lower() in YAML:
        from rubricproof.files.plain_yaml import read_yaml

        yield from read_yaml(path)
    elif _is_json_lines(path):
        for number, line in read_lines(path):
            where = f"{path}, line {number}"
            try:
                yield where, parse_json(line, where)
            except InputError as error:
                yield where, error
    else:
        yield str(path), parse_json(read_text(path), str(path))


def read_value(path: Path) -> Any:
    """The one value that a JSON or YAML file holds."""
    values = [value for _, value in read_documents(path)]
    for value in values:
        if isinstance(value, InputError):
            raise value
    if len(values) != 1:
        raise InputError(f"{path}: should hold one JSON or YAML value, but holds {len(values)}.")
    return values[0]


def scan_records(path: Path, wrappers: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Yield each record or error with its place, opening lists and `{wrapper: [...]}`."""
    try:
        for where, value in read_documents(path):
            if isinstance(value, dict) and "task_id" not in value:
                value = next((value[k] for k in wrappers if isinstance(value.get(k), list)), value)
            if isinstance(value, list):
                for number, item in enumerate(value, 1):
                    yield f"{where}, item {number}", item
            else:
                yield where, value
    except InputError as error:
        yield str(path), error


def read_records(
    path: Path, wrappers: tuple[str, ...] = ()
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Like `scan_records`, but stops at the first fault."""
    for where, value in scan_records(path, wrappers):
        if isinstance(value, InputError):
            raise value
        if not isinstance(value, dict):
            raise InputError(f"{where}: should be an object with named fields.")
        yield where, value


def write_records(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """Write JSON Lines, YAML documents or a JSON array, as the file's name says."""
    suffix = path.suffix.lower()
    with writing(path) as file:
        if suffix in JSON_LINES:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        elif suffix in YAML:
            from rubricproof.files.plain_yaml import to_yaml

            file.writelines("---\n" + to_yaml(record) for record in records)
        else:
            file.write("[")
            for number, record in enumerate(records):
                file.write(",\n" if number else "\n")
                file.write(json.dumps(record, ensure_ascii=False, indent=2))
            file.write("\n]\n")
