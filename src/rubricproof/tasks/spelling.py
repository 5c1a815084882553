"""Unknown fields are kept, so a misspelt one would otherwise be ignored without a word."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, get_args

from pydantic import AliasChoices, BaseModel

_CLOSE = 0.82


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if parts := get_args(annotation):
        return next(filter(None, map(_model_in, parts)), None)
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_model else None


@cache
def _fields(model: type[BaseModel]) -> dict[str, tuple[str, type[BaseModel] | None]]:
    """By each accepted spelling: the field's name, and the model that it holds."""
    fields = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        for spelling in [name, *(alias.choices if isinstance(alias, AliasChoices) else [])]:
            fields[str(spelling)] = name, _model_in(field.annotation)
    return fields


@lru_cache(maxsize=4096)
def _meant(key: str, known: tuple[str, ...]) -> str | None:
    plain = key.strip().lower().replace("-", "_").replace(" ", "_")
    shuffled = [name for name in known if sorted(name) == sorted(plain)]
    return next(iter(shuffled or get_close_matches(plain, known, 1, _CLOSE)), None)


def misspelt(data: Any, model: type[BaseModel], field: str = "") -> Iterator[tuple[str, str]]:
    """Yield each unknown field that resembles a known one that is absent, with that one."""
    if isinstance(data, list):
        for number, item in enumerate(data):
            yield from misspelt(item, model, f"{field}[{number}]")
    elif isinstance(data, dict):
        fields = _fields(model)
        given = {fields[key][0] for key in data if key in fields}
        for key, value in data.items():
            path = f"{field}.{key}" if field else key
            if key not in fields:
                meant = _meant(key, tuple(fields))
                if meant and fields[meant][0] not in given:
                    yield path, meant
            elif inner := fields[key][1]:
                yield from misspelt(value, inner, path)
