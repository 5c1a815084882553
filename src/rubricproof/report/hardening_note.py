"""What `harden` leaves beside its final audit."""

from pydantic import BaseModel

from rubricproof.hardening.results import Check, TaskReport
from rubricproof.runs.run import Run

BEFORE, AFTER = "before", "after"


class HardeningNote(BaseModel):
    check: Check
    check_reason: str = ""
    tasks: dict[str, TaskReport] = {}

    def with_status(self, status: str) -> list[str]:
        return [task_id for task_id, repair in self.tasks.items() if repair.status == status]


def hardening_of(run: Run) -> HardeningNote | None:
    note = run.store.note(f"hardening/{run.number}")
    if note is None or not {BEFORE, AFTER} <= {arm.name for arm in run.setup.arms}:
        return None
    return HardeningNote.model_validate(note)
