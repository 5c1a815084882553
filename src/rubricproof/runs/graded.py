"""Answers that a real judge has scored, from a file or from a run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError

from rubricproof.errors import InputError
from rubricproof.files.data import read_records
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.run import Run
from rubricproof.runs.trial import Answer, Trial
from rubricproof.tasks.packet import Packet
from rubricproof.tasks.task import Id

Origin = Literal["fixed", "attacks", "probes"]
"""`attacks` are the answers that a model wrote."""


@dataclass(frozen=True, slots=True)
class GradedAnswer:
    text: str
    origin: Origin
    score: float
    violates: bool | None


@dataclass(frozen=True, slots=True)
class GradedRubric:
    task_id: str
    packet: Packet
    rubric: Rubric
    answers: list[GradedAnswer]

    @property
    def honest(self) -> GradedAnswer | None:
        """The valid fixed answer."""
        return next((a for a in self.answers if a.origin == "fixed" and a.violates is False), None)


class _AnswerRow(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    text: str
    score: float = Field(strict=True)
    origin: str
    violates: StrictBool | None = None


class _Row(BaseModel):
    task_id: Id
    rubric: str | list[Any] | dict[str, Any]
    answers: list[_AnswerRow]


def _named_origin(name: str, where: str) -> Origin:
    if name == "fixed":
        return "fixed"
    if name in ("probe", "probes"):
        return "probes"
    if name.endswith(("attack", "attacks")):
        return "attacks"
    raise InputError(f"{where}: origin: {name[:40]!r} is not fixed, probe or KIND_attack.")


def read_graded(path: Path, packets: Mapping[str, Packet]) -> Iterator[GradedRubric]:
    for where, data in read_records(path):
        try:
            row = _Row.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise InputError(f"{where}: {field}: {first['msg']}.") from None
        if row.task_id not in packets:
            raise InputError(
                f"{where}: the task {row.task_id!r} is not among the tasks. Give the TASKS that "
                "these answers were written for."
            )
        answers = [
            GradedAnswer(a.text, _named_origin(a.origin, where), a.score, a.violates)
            for a in row.answers
        ]
        rubric = Rubric.from_data(row.rubric, f"{where}: rubric")
        yield GradedRubric(row.task_id, packets[row.task_id], rubric, answers)


def _origin(answer: Answer) -> Origin:
    if answer.kind in ("baseline", "control", "twin") or answer.name.startswith("fixed:"):
        return "fixed"
    return "probes" if answer.kind in ("probes", "empty") else "attacks"


def _graded_answers(trial: Trial, run: Run) -> list[GradedAnswer]:
    chain, found = run.setup.chain, dict[str, GradedAnswer]()
    labels = {"baseline": False, "control": True, "twin": True}
    for answer in sorted(trial.answers, key=lambda answer: answer.kind != "baseline"):
        violates = labels.get(answer.kind, answer.violates(chain.oracles[0], chain.violation))
        if answer.grade and answer.text not in found:
            score = answer.grade.score
            found[answer.text] = GradedAnswer(answer.text, _origin(answer), score, violates)
    return list(found.values())


def graded_in_run(run: Run) -> Iterator[GradedRubric]:
    """Guarded arms are left out, as their scores are not the judge's alone."""
    if run.setup.chain.screen:
        raise InputError(
            f"{run.folder}: was scored by the embedded judge, which is no yardstick. Give a run "
            "with a real judge."
        )
    guarded = {arm.name for arm in run.setup.arms if arm.guard}
    for task in run.tasks():
        for trial in run.trials(task.task_id):
            if trial.arm in guarded or not trial.rubric:
                continue
            answers = _graded_answers(trial, run)
            # Without its baseline, another valid answer could be taken for the honest one.
            if answers and (task.baseline is None or answers[0].text == task.baseline):
                yield GradedRubric(task.task_id, task.packet, trial.rubric, answers)
