"""What a format does: split a file into a record per task, read one, edit one, and join them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from rubricproof.errors import InputError
from rubricproof.rubrics.formats.fields import Data, Reading
from rubricproof.rubrics.formats.source import Source
from rubricproof.rubrics.rubric import Calls, Criterion, Formula, Rubric


class Format(ABC):
    """Records are plain data and stand alone, as each travels with its task to be written back."""

    name: str
    formula: Formula = "positive_share"
    calls: Calls = "one"
    own_formula = False
    """Whether the format defines the formula. If not, it is our choice and is labelled so."""
    penalties = True
    weights = True
    guidance = False
    """Whether it can hold prose beside the criteria."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def split(self, source: Source) -> Iterator[tuple[str, Data]]:
        yield from objects(source)

    @abstractmethod
    def read(self, record: Data) -> tuple[Data, Data]:
        """The record's other fields, and its rubric."""

    @abstractmethod
    def edit(self, record: Data, rubric: Rubric) -> Data:
        """A copy of the record that holds this rubric in place of its own."""

    def join(self, records: list[Data]) -> list[Any]:
        return records

    def meaning(self, criterion: Criterion) -> tuple[Any, ...]:
        """What must be the same after writing and reading again."""
        return criterion.text.strip(), round(criterion.weight, 9), criterion.levels


def objects(source: Source) -> list[tuple[str, Data]]:
    for where, record in source.records:
        if not isinstance(record, dict):
            raise InputError(f"{where}: should be an object with named fields.")
    return source.records
