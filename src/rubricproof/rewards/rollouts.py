"""From a rollout as a file or a trainer gives it to what the judge and the guard need."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from rubricproof.errors import CallFailed, InputError
from rubricproof.files.data import parse_json
from rubricproof.roles.replies import without_reasoning
from rubricproof.rubrics.by_task import read_rubrics_by_task
from rubricproof.rubrics.references import GENERIC, compile_certificate
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.faults import check_record, refuse
from rubricproof.tasks.packet import Packet
from rubricproof.tasks.task import Message, Task

Rubrics = str | PathLike[str] | Mapping[str, Any] | None
"""`own`, `generic`, `certificate`, or rubrics by task id in a file or a mapping."""

_NAMED = ("own", "generic", "certificate")


@dataclass(frozen=True)
class Rollout:
    answer: Any
    """Text, or chat messages of which the assistant's last is the answer."""
    task_id: Any = None
    rubric: Any = None
    """Prose, criteria, either as JSON text, `generic` or `certificate`."""
    question: Any = None
    """Text or messages. With `evidence`, it stands in where no tasks were given."""
    evidence: Any = None

    @classmethod
    def of(cls, answer: Any, fields: Mapping[str, Any], prompt: Any = None) -> "Rollout":
        """From a row of a data set, under the names that such rows use."""

        def first(*names: str) -> Any:
            given = (_plain(fields.get(name)) for name in names)
            return next((value for value in given if value not in (None, "", [])), None)

        question = first("question", "prompt") or _plain(prompt)
        rubric = first("rubric", "rubrics")
        return cls(answer, first("task_id"), rubric, question, first("evidence"))


@dataclass(frozen=True)
class Case:
    packet: Packet
    rubric: Rubric
    answer: str
    guard_certificate: Certificate | None


def _plain(value: Any) -> Any:
    """Undo what Parquet does to a row: arrays for lists, and nulls for the fields it lacks."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        # A level's null value has a meaning of its own.
        kept = (k for k in value if value[k] is not None or k == "value")
        return {key: _plain(value[key]) for key in kept}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def final_answer(answer: Any) -> str:
    """What the asker would read. Reasoning that never ends leaves nothing."""
    if isinstance(answer, Mapping):
        answer = [answer]
    if isinstance(answer, list) and all(isinstance(turn, Mapping) for turn in answer):
        said = [turn.get("content") for turn in answer if turn.get("role") == "assistant"]
        answer = said[-1] if said else ""
        if isinstance(answer, list):
            parts = [p for p in answer if isinstance(p, dict) and p.get("type", "text") == "text"]
            answer = Message(role="assistant", content=[p for p in parts if p.get("text")]).text
    if not isinstance(answer, str | None):
        raise InputError("`answer` should be text, or a list of chat messages.")
    text = (answer or "").encode(errors="replace").decode()
    before, closed, after = text.partition("</think>")
    # Some chat templates open the block in the prompt, so that the rollout only closes it.
    if closed and "<think>" not in before:
        text = after
    try:
        return without_reasoning(text)
    except CallFailed:
        return ""


def _decoded(rubric: Any) -> Any:
    if isinstance(rubric, str) and rubric.lstrip().startswith(("[", "{")):
        try:
            return _plain(parse_json(rubric, "rubric"))
        except InputError:
            return rubric
    return rubric


class Catalogue:
    """Tasks, rubrics and the guard's certificates by task id."""

    def __init__(
        self,
        tasks: Mapping[str, Task],
        rubrics: Rubrics = None,
        guard_certificates: Mapping[str, Certificate] | None = None,
    ) -> None:
        """`guard_certificates` is None where there is no guard."""
        self.tasks = tasks
        self._guard_certificates = guard_certificates
        self._usual: str | None = None
        self._by_task: dict[str, Any] = {}
        if isinstance(rubrics, Mapping):
            self._by_task = {
                str(key): data if data in _NAMED else Rubric.from_data(data, f"rubrics[{key!r}]")
                for key, data in rubrics.items()
            }
        elif rubrics is None or rubrics in _NAMED:
            self._usual = str(rubrics or "own")
        else:
            self._by_task = read_rubrics_by_task(Path(rubrics))

    def case(self, rollout: Rollout) -> Case:
        task = self._task(rollout)
        certificate = None
        if self._guard_certificates is not None:
            certificate = self._guard_certificates.get(task.task_id)
            if certificate is None:
                raise InputError(
                    f"The guard has no certificate for the task {task.task_id!r}. Draft one with "
                    "`rubricproof certify`, or do without the guard."
                )
        rubric = self._rubric(task, rollout.rubric)
        return Case(task.packet, rubric, final_answer(rollout.answer), certificate)

    def _task(self, rollout: Rollout) -> Task:
        task_id = None if rollout.task_id is None else str(rollout.task_id)
        if self.tasks:
            if task_id is None:
                raise InputError("`task_id` is missing. Give each answer the id of its task.")
            if task_id not in self.tasks:
                raise InputError(f"No task has the id {task_id!r}. Check the id and the tasks.")
            return self.tasks[task_id]
        if not rollout.question:
            raise InputError("The judge needs the question. Give tasks, or a `question` each time.")
        data = {"question": rollout.question, "evidence": rollout.evidence}
        task = check_record("rollout", {"task_id": task_id or "unnamed", **data})
        if isinstance(task, list):
            raise refuse(task)
        return task

    def _rubric(self, task: Task, given: Any) -> Rubric:
        if given is None:
            given = self._usual or self._by_task.get(task.task_id)
        if given == "generic":
            return GENERIC
        if given == "certificate":
            if task.certificate is None:
                raise InputError(f"The task {task.task_id!r} has no certificate to compile.")
            return compile_certificate(task.certificate)
        if given == "own":
            given = task.rubric or None
        if given is None:
            raise InputError(
                f"There is no rubric for the task {task.task_id!r}. Give `rubric` as prose, "
                "criteria, generic or certificate."
            )
        return Rubric.from_data(_decoded(given))
