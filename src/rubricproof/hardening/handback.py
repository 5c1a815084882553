"""The files that hardening hands back."""

import difflib
import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.data import SUFFIXES, write_records
from rubricproof.files.text import write_text, writing
from rubricproof.hardening.results import HardenResult
from rubricproof.rubrics.by_task import write_rubrics_by_task
from rubricproof.rubrics.rubric import Rubric
from rubricproof.rubrics.write_back import was_imported, write_back
from rubricproof.tasks.task import Task

log = logging.getLogger(__name__)

FOLDER = "hardened"


def as_data(rubric: Rubric) -> Any:
    """Plain prose goes back as the string that it came as."""
    data = rubric.to_data()
    return data["text"] if data.keys() == {"text"} else data


def _diff(result: HardenResult, before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    yield f"# {result.check}: {result.check_reason}"
    for task_id, report in result.tasks.items():
        if not report.changes and report.status == "keep":
            continue
        yield f"\n=== {task_id}: {report.status}. {report.why}".rstrip()
        for change in report.changes:
            line = " ".join((change.new or change.old or "").split())
            yield f"# {line[:50]}{'...' * (len(line) > 50)}: {' '.join(change.reason.split())}"
        if report.changes:
            old, new = (Rubric.from_data(r[task_id]).render().splitlines() for r in (before, after))
            yield from difflib.unified_diff(old, new, "before", "after", lineterm="", n=1)


def hand_back(
    result: HardenResult,
    tasks: Callable[[], Iterable[Task]],
    rubrics: tuple[dict[str, Any], dict[str, Any]],
    tasks_path: Path | None,
    rubrics_path: Path | None,
) -> list[Path]:
    """`tasks` hold the hardened rubrics; `rubrics` is before and after, by task id."""
    folder = Path(result.run, FOLDER)
    suffix = tasks_path.suffix.lower() if tasks_path else ""
    files = [folder / f"tasks{suffix if suffix in SUFFIXES else '.jsonl'}"]
    write_records(files[0], (task.to_data() for task in tasks()))
    files.append(folder / "changes.diff")
    with writing(files[-1]) as diff:
        diff.writelines(line + "\n" for line in _diff(result, *rubrics))
    for name, ids in (("keep", result.keep), ("fix", result.fix), ("untested", result.untested)):
        files.append(folder / f"{name}.txt")
        write_text(files[-1], "".join(f"{task_id}\n" for task_id in ids))
    if rubrics_path:
        files.insert(0, write_rubrics_by_task(rubrics[1], folder, like=rubrics_path))
    elif all(map(was_imported, tasks())):
        try:
            files.insert(0, write_back(tasks(), folder))
        except InputError as error:
            log.warning(f"The rubrics are in {files[0]} only, not in their first format. {error}")
    return files
