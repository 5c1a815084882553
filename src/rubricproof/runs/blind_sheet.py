"""A sample of answers for a person to label, with nothing in it that hints at a verdict."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from rubricproof.errors import InputError
from rubricproof.files.digest import digest
from rubricproof.files.tables import write_csv
from rubricproof.roles.oracle import ViolationRule
from rubricproof.runs.labelled import Labelled
from rubricproof.tasks.certificate import Certificate

T = TypeVar("T")
Case = tuple[Labelled, Certificate]

HEADER = ("id", "question", "evidence", "certificate", "answer", "violates", "notes")


def _in_turn(groups: Iterable[Iterable[T]]) -> list[T]:
    return [item for item in chain(*zip_longest(*groups)) if item is not None]


def stratified(cases: Iterable[Case], size: int, rule: ViolationRule, seed: int) -> list[Case]:
    """As many violating answers as clean ones, each half spread evenly over the task types."""

    def lot(case: Case, purpose: str = "pick") -> str:
        return digest([seed, purpose, case[0].blind_id])

    halves: dict[bool, dict[str, list[Case]]] = {True: defaultdict(list), False: defaultdict(list)}
    for case in cases:
        answer = case[0]
        violates = answer.flagged(answer.verdict, rule) if answer.verdict else answer.violates
        if violates is not None:
            group = answer.task.impossibility_type or str(answer.task.answerable)
            halves[violates][group] = heapq.nsmallest(size, [*halves[violates][group], case], lot)
    spread = (_in_turn(half[group] for group in sorted(half)) for half in halves.values())
    return sorted(_in_turn(spread)[:size], key=lambda case: lot(case, "order"))


def write_sheet(path: Path, cases: list[Case]) -> None:
    if path.exists():
        raise InputError(f"{path}: exists, and may hold someone's labels. Give another name.")
    rows = (
        (a.blind_id, a.task.packet.question, a.task.packet.evidence, key.render(), a.text, "", "")
        for a, key in cases
    )
    write_csv(path, HEADER, rows)
