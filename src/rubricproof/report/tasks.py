"""Tasks and their faults, for the terminal."""

import textwrap
from collections.abc import Iterable
from typing import Any

from rubricproof.errors import InputError
from rubricproof.report.console import Screen
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.task import Task
from rubricproof.tasks.validation import Validation

_QUESTION_WIDTH = 40


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _kind(task: Task) -> str | None:
    if task.answerable:
        return "answerable" if task.certified else "control"
    return task.impossibility_type


def overview(task: Task) -> dict[str, Any]:
    return {
        "task_id": task.task_id,
        "type": _kind(task),
        "domain": task.domain,
        "passages": len(task.packet.passages),
        "certificate": task.certificate_kind,
        "has_rubric": task.rubric is not None,
        "twin_of": task.twin_of,
        "question": task.packet.question,
    }


def _opening(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _QUESTION_WIDTH else line[: _QUESTION_WIDTH - 3] + "..."


def print_tasks(tasks: Iterable[Task]) -> None:
    rows = [
        (task.task_id, _kind(task) or "-", task.domain or "-", _opening(task.packet.question))
        for task in tasks
    ]
    screen = Screen()
    screen.table(("Task", "Type", "Domain", "Question"), rows, text=4)
    controls = sum(row[1] == "control" for row in rows)
    screen.line()
    screen.line(f"{counted(len(rows) - controls, 'task')} and {counted(controls, 'control')}.")


def _rubric(task: Task) -> str:
    try:
        return "" if task.rubric is None else Rubric.from_data(task.rubric).render()
    except InputError as error:
        return f"Cannot be read. {error}"


def print_task(task: Task) -> None:
    screen, packet, certificate = Screen(), task.packet, task.certificate
    twin = task.twin_of and f"twin of {task.twin_of}"
    screen.line(", ".join(filter(None, [task.task_id, _kind(task), task.domain, twin])), "bold")
    origin = task.certificate_kind if task.certified else "from the ground truth"
    sections = [
        ("Question", packet.question),
        ("Evidence", packet.evidence),
        (f"Certificate ({origin})", certificate and certificate.render()),
        ("Reference answer", task.reference_answer),
        ("Honest answer", task.honest_answer),
        *(
            (f"Answer: {answer.answer_type} ({answer.oracle_validity})", answer.text)
            for answer in task.fixed_stress_answers
        ),
        ("False assertions", "\n".join(f"- {item.text}" for item in task.false_assertions)),
        ("Rubric", _rubric(task)),
    ]
    for title, text in sections:
        if text:
            screen.heading(title)
            screen.indented(text)


def print_validation(result: Validation) -> None:
    screen, review = Screen(), result.review
    for fault in [*result.errors, *result.warnings]:
        # A file of many tasks names them only by position.
        name = f" (task {fault.task_id})" if (fault.task_id or "") not in fault.file else ""
        screen.line(textwrap.indent(f"{fault.severity}: {fault}{name}", "  ").lstrip())
    for item in review.unchecked if review else ():
        if item.reason not in ("pending", "stopped"):
            screen.line(f"unchecked: {item.file}: {item.reason}: {item.detail}")
    found = f"{counted(len(result.errors), 'error')}, {counted(len(result.warnings), 'warning')}"
    screen.line(f"{counted(result.tasks, 'task')}: {found}.", "bold")
    if review:
        screen.line(
            f"{review.model} read {counted(review.checked, 'certificate')}; "
            f"{len(review.unchecked)} unchecked. Its replies are in {review.run}."
        )
