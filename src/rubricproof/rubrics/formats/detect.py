"""The formats by name, and telling which one a file is in."""

from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.tables import find_name, fold
from rubricproof.rubrics.formats import datasets, libraries
from rubricproof.rubrics.formats.cells import read_bullets, unpack_if_sound
from rubricproof.rubrics.formats.fields import Data, Reading, value_at
from rubricproof.rubrics.formats.format import Format
from rubricproof.rubrics.formats.long import Grid, Long, RowSpelling, level_columns
from rubricproof.rubrics.formats.promptfoo import Promptfoo, PromptfooTable
from rubricproof.rubrics.formats.promptfoo_files import EXPECTED
from rubricproof.rubrics.formats.records import Records, is_bare_list, items_in
from rubricproof.rubrics.formats.source import Source, is_dataset
from rubricproof.rubrics.formats.wide import Wide, numbered_columns

_ALL: tuple[type[Format], ...] = (
    datasets.HealthBench,
    datasets.RubricsAsRewards,
    datasets.OpenRubrics,
    datasets.ResearchRubrics,
    datasets.RubricHub,
    libraries.RubricLibrary,
    libraries.AutoRubric,
    libraries.Verifiers,
    libraries.RewardLens,
    Promptfoo,
    PromptfooTable,
    Long,
    Wide,
    Grid,
    Records,
)
FORMATS = {kind.name: kind for kind in _ALL}
_SPELLINGS = {fold(name): kind for name, kind in FORMATS.items()} | {
    "verl": datasets.RubricHub,
    "rubricsasrewards": datasets.RubricsAsRewards,
}


def choose(name: str | None, source: Source, reading: Reading) -> type[Format]:
    if name is None or fold(name) in ("csv", "tsv", "xlsx"):
        return _detect(source, reading)
    if fold(name) not in _SPELLINGS:
        raise InputError(f"--format {name}: is not known. Use one of {', '.join(FORMATS)}.")
    kind = _SPELLINGS[fold(name)]
    return PromptfooTable if kind is Promptfoo and _has_expected(source.first) else kind


def _has_expected(record: Data) -> bool:
    return any(EXPECTED.fullmatch(column.lower()) for column in record)


def _detect(source: Source, reading: Reading) -> type[Format]:
    first = source.first
    path = reading.path(first, "rubric")
    if _has_expected(first):
        return PromptfooTable
    if path is None and first.keys() & {"tests", "defaultTest", "assert", "vars"}:
        return Promptfoo
    if is_dataset(first):
        return libraries.AutoRubric
    if is_bare_list(source, reading):
        return _by_criteria({}, items_in([item for _, item in source.records]))
    value = unpack_if_sound(value_at(first, path))
    if isinstance(value, list | dict):
        wrapper = value if isinstance(value, dict) else {}
        return _by_criteria({**wrapper, **first}, items_in(value))
    if "rubric" not in reading.mapping and (layout := _by_columns(source, reading, path)):
        return layout
    is_numbered = isinstance(value, str) and datasets.NUMBERED.search(value)
    if is_numbered and (
        any(datasets.KIND.search(line.strip()) for line in value.splitlines())
        or (first.keys() >= {"instruction", "source"} and datasets.NUMBERED.match(value))
    ):
        return datasets.OpenRubrics
    return Records


def _by_columns(source: Source, reading: Reading, path: list[str] | None) -> type[Format] | None:
    first = source.first
    text, weight = RowSpelling(reading).keys(first)
    if numbered_columns(first, reading) and fold(text or "") != "criterion":
        return Wide
    if text is None:
        return None
    if level_columns(first):
        return Grid
    if path is None:
        return Long if weight or fold(text) not in ("text", "description") else None
    # `rubric` and `criteria` head a column of whole rubrics as often as one of single criteria.
    if read_bullets(str(value_at(first, path))):
        return None
    if "criterion" in reading.mapping or fold(text) in ("criterion", "requirement"):
        return Long
    signs = [weight is not None, _repeats(source, reading)]
    return Long if (any if fold(text) == "criteria" else all)(signs) else None


def _repeats(source: Source, reading: Reading) -> bool:
    """Whether rows share a question, or have none of their own."""
    column = reading.key(source.first, "question")
    asked = [str(row.get(column) or "") for _, row in source.records if isinstance(row, dict)]
    return len(set(asked) - {""}) < len(asked)


def _by_criteria(record: Data, items: list[Any]) -> type[Format]:
    objects = [item for item in items if isinstance(item, dict)]
    keys = {key.lower() for item in objects for key in item}

    def has(*names: str) -> bool:
        return find_name(record, names) is not None

    if "requirement" in keys:
        plain = all({key.lower() for key in i} == {"requirement", "weight"} for i in objects)
        return libraries.RubricLibrary if plain and not has("guidelines") else libraries.AutoRubric
    if any(datasets.category(item.get("description")) for item in objects):
        return datasets.RubricsAsRewards
    if has("reward_model", "data_source"):
        return datasets.RubricHub
    if keys >= {"criterion", "points"} and has("rubrics"):
        if has("prompt", "prompt_id"):
            return datasets.HealthBench
        return datasets.RubricHub if has("question", "query") else Records
    if keys >= {"criterion", "weight"} and (has("sample_id") or "axis" in keys):
        return datasets.ResearchRubrics
    if keys >= {"title", "description", "weight"} and has("question_source", "rubric_list"):
        return datasets.RubricsAsRewards
    if "text" in keys and has("criteria") and not has("formula"):
        if "polarity" in keys:
            return libraries.RewardLens
        if keys & {"name", "choices"} and "points" not in keys:
            return libraries.Verifiers
    return Records
