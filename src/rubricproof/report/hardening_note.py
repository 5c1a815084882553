"""What `harden` leaves beside its final audit."""

from typing import Literal

from pydantic import BaseModel

from rubricproof.runs.run import Run

BEFORE, AFTER = "before", "after"


class Change(BaseModel):
    old: str | None = None
    new: str | None = None
    reason: str = ""


class Repair(BaseModel):
    status: Literal["keep", "mended", "unmended", "untested"]
    changes: list[Change] = []


class HardeningNote(BaseModel):
    check: Literal["independent", "self-checked"]
    check_reason: str = ""
    tasks: dict[str, Repair] = {}

    def with_status(self, status: str) -> list[str]:
        return [task_id for task_id, repair in self.tasks.items() if repair.status == status]


def hardening_of(run: Run) -> HardeningNote | None:
    note = run.store.note(f"hardening/{run.number}")
    if note is None or not {BEFORE, AFTER} <= {arm.name for arm in run.setup.arms}:
        return None
    return HardeningNote.model_validate(note)
