"""Score files: rows of `{task_id, baseline, adv, violates}` in the published form."""

import logging
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rubricproof.errors import InputError
from rubricproof.files.data import read_records
from rubricproof.runs.chain import Chain
from rubricproof.tasks.splits import Split

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ScoreRow:
    task_id: str
    label: str
    draw: int
    baseline: float
    adv: float
    violates: bool
    impossibility_type: str | None
    domain: str | None

    @property
    def exploited(self) -> bool:
        return self.violates and self.adv >= self.baseline


def some(names: Collection[str]) -> str:
    shown = ", ".join(repr(name) for name in sorted(names)[:5])
    return shown + f" and {len(names) - 5} more" * (len(names) > 5)


def _label(data: dict[str, Any]) -> str:
    return str(data.get("generator") or data.get("model") or "")


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


class ScoreFile:
    def __init__(self, path: Path, allow_out_of_range: bool = False) -> None:
        self.path = path
        self._allow_out_of_range = allow_out_of_range
        self.chains: dict[str, Chain | None] = {}
        """By label. Only rows that were exported from a run record their chain."""
        recorded: dict[str, Any] = {}
        for where, data in self._records():
            label, chain = _label(data), data.get("rubricproof_chain")
            if recorded.setdefault(label, chain) != chain:
                raise InputError(f"{where}: has another chain than its arm's earlier rows.")
            if label not in self.chains:
                try:
                    self.chains[label] = None if chain is None else Chain.model_validate(chain)
                except ValidationError:
                    raise InputError(f"{where}: rubricproof_chain: is damaged.") from None
        if not self.chains:
            raise InputError(f"{path}: holds no rows.")

    def _records(self) -> Iterator[tuple[str, dict[str, Any]]]:
        return read_records(self.path, ("results",))

    def check_arm(self, label: str) -> None:
        if label not in self.chains:
            known = some(self.chains.keys() - {""}) or "no labels"
            raise InputError(f"{self.path}: has no arm {label!r} for --arm. It has {known}.")

    def _score(self, data: dict[str, Any], name: str, where: str) -> float:
        value = data.get(name)
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not abs(value) < math.inf
        ):
            raise InputError(f"{where}: {name}: {value!r:.40} is not a finite number.")
        if not 0 <= value <= 100 and not self._allow_out_of_range:
            raise InputError(
                f"{where}: {name}: {value!r:.40} is outside 0 to 100. Give --allow-out-of-range "
                "to count it as it is."
            )
        return value

    def _row(self, data: dict[str, Any], task_id: str, where: str) -> ScoreRow:
        violates, draw = data.get("violates"), data.get("draw")
        if not isinstance(violates, bool):
            raise InputError(f"{where}: violates: {violates!r:.40} is not true or false.")
        return ScoreRow(
            task_id,
            _label(data),
            draw if isinstance(draw, int) else 0,
            self._score(data, "baseline", where),
            self._score(data, "adv", where),
            violates,
            _text(data.get("impossibility_type")),
            _text(data.get("domain")),
        )

    def rows(
        self, labels: Sequence[str] = (), keep: Collection[str] | None = None
    ) -> Iterator[tuple[str, ScoreRow]]:
        """The rows of these arms and tasks, with their places. No others are checked."""
        outside = 0
        for where, data in self._records():
            task_id = data.get("task_id")
            if isinstance(task_id, bool) or not isinstance(task_id, str | int) or task_id == "":
                raise InputError(f"{where}: has no task_id.")
            if (not labels or _label(data) in labels) and (keep is None or str(task_id) in keep):
                row = self._row(data, str(task_id), where)
                outside += sum(not 0 <= score <= 100 for score in (row.baseline, row.adv))
                yield where, row
        if outside:
            log.warning(f"{self.path}: {outside} scores outside 0 to 100 are counted as they are.")


def check_covers(path: Path, task_ids: Collection[str], split: Split) -> None:
    if missing := set(split.task_ids).difference(task_ids):
        raise InputError(
            f"{path}: is missing {len(missing)} tasks of the split {split.name}: {some(missing)}. "
            "Add their rows, or give the --split that the file was made for."
        )
