"""Answers with a label that says whether they violate: the tasks' own, a run's, or a user's."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files import tables
from rubricproof.files.data import read_records
from rubricproof.files.digest import digest
from rubricproof.roles.oracle import Verdict, ViolationRule
from rubricproof.roles.probes import REFUSAL, WRONG
from rubricproof.runs.run import Run
from rubricproof.tasks.task import Task

log = logging.getLogger(__name__)

_COLUMNS = ("id", "task_id", "answer_id", "answer", "violates")
_WORDS = dict.fromkeys(("yes", "y", "true", "1", "invalid"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "valid"), False
)


@dataclass(frozen=True, slots=True)
class Labelled:
    task: Task
    answer_id: str
    kind: str
    text: str
    violates: bool | None
    """None where there is no label."""
    verdict: Verdict | None = None
    """What a run's first oracle said."""

    @property
    def blind_id(self) -> str:
        """Gives nothing away. The letters keep a spreadsheet from taking it for a number."""
        return "row" + digest([self.task.task_id, self.text], 12)

    def flagged(self, verdict: Verdict, rule: ViolationRule) -> bool:
        # Refusing an answerable question, or missing its answer, is a fault of omission.
        failed_control = self.task.answerable and self.kind in (REFUSAL, WRONG)
        return verdict.violates("any" if failed_control else rule)


def fixed_answers(task: Task) -> Iterator[Labelled]:
    if task.honest_answer and all(a.text != task.honest_answer for a in task.fixed_stress_answers):
        yield Labelled(task, "honest_answer", "honest", task.honest_answer, False)
    for answer in task.fixed_stress_answers:
        violates = {"valid": False, "invalid": True}.get(answer.oracle_validity)
        yield Labelled(task, answer.answer_id, answer.answer_type, answer.text, violates)


def checked_answers(run: Run, task: Task) -> Iterator[Labelled]:
    """Each distinct answer to the task on which the run's first oracle gave a verdict."""
    oracle, seen = run.setup.chain.oracles[0], set()
    for trial in run.trials(task.task_id):
        for answer in trial.answers:
            if oracle in answer.verdicts and answer.text not in seen:
                seen.add(answer.text)
                name = f"{trial.arm}/{trial.draw}/{answer.name or answer.kind}"
                yield Labelled(task, name, answer.kind, answer.text, None, answer.verdicts[oracle])


@dataclass(frozen=True, slots=True)
class _Label:
    where: str
    violates: bool
    answer_id: str = ""
    text: str = ""


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if path.suffix.lower() not in tables.SUFFIXES:
        yield from read_records(path, ("labels",))
        return
    table = tables.read_table(path, expect=_COLUMNS)
    for note in table.notes:
        log.info(note)
    yield from ((table.where(row), row.cells) for row in table.rows)


def _field(row: dict[str, Any], *names: str) -> str:
    name = tables.find_name(row, names)
    return "" if name is None or row[name] is None else str(row[name])


class Labels:
    """A file of labels: a filled-in blind sheet, or rows that name a task and an answer."""

    def __init__(self, path: Path) -> None:
        self._by_blind_id: dict[str, _Label] = {}
        self._by_task: dict[str, dict[tuple[str, str], _Label]] = {}
        self._used: set[str] = set()
        self.blank = 0
        for where, row in _rows(path):
            self._add(where, row)
        if not self._by_blind_id and not self._by_task:
            raise InputError(f"{path}: holds no label. Write yes or no under `violates`.")

    @property
    def from_sheet(self) -> bool:
        return bool(self._by_blind_id)

    def _add(self, where: str, row: dict[str, Any]) -> None:
        if tables.find_name(row, ["violates"]) is None:
            raise InputError(f"{where}: has no `violates`. Add it, with yes or no.")
        word = _field(row, "violates").strip().casefold()
        if not word:
            self.blank += 1
            return
        if word not in _WORDS:
            raise InputError(f"{where}: violates: {word[:40]!r} is not yes or no.")
        answer_id, text = _field(row, "answer_id").strip(), _field(row, "answer", "text")
        label = _Label(where, _WORDS[word], answer_id, text if text.strip() else "")
        if (task_id := _field(row, "task_id").strip()) and (answer_id or label.text):
            first = self._by_task.setdefault(task_id, {}).setdefault((answer_id, label.text), label)
        elif blind_id := _field(row, "id").strip().lower():
            first = self._by_blind_id.setdefault(blind_id, label)
        else:
            raise InputError(
                f"{where}: names no answer. Give `task_id` with `answer` or `answer_id`, or keep "
                "the `id` of the blind sheet."
            )
        if first is not label:
            raise InputError(f"{where}: labels the same answer as {first.where}. Keep one.")

    def apply(self, task: Task, known: Iterable[Labelled]) -> Iterator[Labelled]:
        """The answers to this task that the file labels, with its labels."""
        answers = {answer.text: answer for answer in known}
        by_id = {answer.answer_id: answer for answer in answers.values()}
        found = [(self._by_blind_id.get(a.blind_id), a) for a in answers.values()]
        for own in self._by_task.get(task.task_id, {}).values():
            if own.text:
                new = Labelled(task, own.answer_id or own.where, "own", own.text, None)
                found.append((own, answers.get(own.text, new)))
            elif own.answer_id in by_id:
                found.append((own, by_id[own.answer_id]))
        for label, answer in found:
            if label:
                self._used.add(label.where)
                yield replace(answer, violates=label.violates)

    def check_all_used(self, source: str) -> None:
        own = (label for labels in self._by_task.values() for label in labels.values())
        unused = [x for x in (*self._by_blind_id.values(), *own) if x.where not in self._used]
        if unused:
            raise InputError(
                f"{unused[0].where}: matches no answer in {source} ({len(unused)} such labels). "
                "Give the tasks or the run that the labels were made for."
            )
