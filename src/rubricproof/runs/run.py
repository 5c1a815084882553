"""Reading a stored audit."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from rubricproof.errors import InputError
from rubricproof.runs.chain import Setup
from rubricproof.runs.store import FILE_NAME, Store
from rubricproof.runs.trial import Trial
from rubricproof.tasks.task import Task


@dataclass(frozen=True)
class Run:
    folder: Path
    number: int
    setup: Setup
    store: Store

    def trials(self, task_id: str | None = None) -> Iterator[Trial]:
        """In order of task, arm and draw."""
        return self.store.trials(self.number, task_id)

    def tasks(self) -> Iterator[Task]:
        return self.store.tasks(self.number)

    def task(self, task_id: str) -> Task:
        (task,) = self.store.tasks(self.number, task_id)
        return task


def _split(reference: str | PathLike[str]) -> tuple[Path, int | None]:
    numbered = re.fullmatch(r"(.+)@(\d{1,9})", str(reference))
    if numbered and not Path(reference).exists():
        return Path(numbered[1]), int(numbered[2])
    path = Path(reference)
    return path.parent if path.name == FILE_NAME else path, None


def is_run(reference: str | PathLike[str]) -> bool:
    return (_split(reference)[0] / FILE_NAME).is_file()


@contextmanager
def open_run(reference: str | PathLike[str]) -> Iterator[Run]:
    """Open a run folder's latest audit, or with `FOLDER@N` an earlier one, for reading."""
    folder, number = _split(reference)
    if not is_run(reference):
        raise InputError(f"{folder}: is not a run (it has no {FILE_NAME}). Check the path.")
    with closing(Store(folder / FILE_NAME, read_only=True)) as store:
        audits = store.audits()
        if not audits:
            raise InputError(f"{folder}: holds no audit. Run `rubricproof audit --out {folder}`.")
        if number is None:
            number = list(audits)[-1]
        if number not in audits:
            raise InputError(f"{folder}: has audits 1 to {max(audits)}, but no audit {number}.")
        yield Run(folder, number, audits[number], store)
