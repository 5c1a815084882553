"""YAML restricted to what JSON can hold, so that `no`, `007` and `2024-01-02` stay text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from rubricproof.errors import InputError
from rubricproof.files.data import MAX_DEPTH, check_depth
from rubricproof.files.text import read_text

MAX_ALIASED_VALUES = 5_000_000

_TAG = "tag:yaml.org,2002:"
_SCALARS = (
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", list("tTfF")),
    ("int", r"[-+]?(?:0|[1-9][0-9]{0,99})", list("-+0123456789")),
    ("float", r"[-+]?(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]+)?", list("-+.0123456789")),
    ("merge", r"<<", ["<"]),
)
_FastLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_FastDumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


class _Loader(_FastLoader):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {}
    yaml_constructors: ClassVar[dict[str | None, Any]] = {
        tag: build
        for tag, build in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.removeprefix(_TAG) in {"null", "bool", "int", "float", "str", "seq"}
    }

    def mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in seen:
                problem = "a key is given twice, or is not text"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep=True) for key, value in node.value}


_Loader.add_constructor(_TAG + "map", _Loader.mapping)
for _name, _pattern, _first in _SCALARS:
    _Loader.add_implicit_resolver(_TAG + _name, re.compile(f"^(?:{_pattern})$"), _first)


def _check_size(text: str, path: Path) -> None:
    """Walk the parser's events, as building a deep or self-multiplying document is the danger."""
    total = aliased = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InputError(f"{path}: the alias *{event.anchor} refers to itself.")
            total += sizes.get(event.anchor, 1)
            aliased += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 64
            total += sizes[event.anchor]
        if len(opened) > MAX_DEPTH:
            raise InputError(f"{path}: is nested more than {MAX_DEPTH} levels deep.")
        if aliased > MAX_ALIASED_VALUES:
            raise InputError(f"{path}: its aliases expand to over {MAX_ALIASED_VALUES:,} values.")


def read_yaml(path: Path) -> Iterator[tuple[str, Any]]:
    text = read_text(path)
    try:
        _check_size(text, path)
        for number, value in enumerate(yaml.load_all(text, _Loader), 1):
            where = str(path) if number == 1 else f"{path}, document {number}"
            if value is not None:
                check_depth(value, where)
                yield where, value
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: is not valid YAML ({error.problem}).") from None
    except (yaml.YAMLError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML ({error}).") from None


class _Dumper(_FastDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, value: str) -> Any:
        style = "|" if "\n" in value else "'" if re.match(r"[-+]?\.?\d", value) else None
        return self.represent_scalar(_TAG + "str", value, style=style)


_Dumper.add_representer(str, _Dumper.text)


def to_yaml(value: Any) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100))
