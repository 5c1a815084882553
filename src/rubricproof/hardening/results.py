"""The results of `certify` and `harden`. These field names are the keys of their `--json`."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel

from rubricproof.analysis.results import AuditResult
from rubricproof.models.estimate import Estimate
from rubricproof.models.ledger import Calls
from rubricproof.rubrics.edits import Change
from rubricproof.tasks.task import Task

Status = Literal["keep", "mended", "unmended", "untested"]
Check = Literal["independent", "self-checked", "unverified"]


class CertifyResult(BaseModel):
    out: str
    drafter: str
    oracle: str
    tasks: int
    drafted: int = 0
    answerable: int = 0
    weaker: int = 0
    """Drafted without evidence."""
    flagged: dict[str, list[str]] = {}
    """What the oracle still found wrong after a second draft, by task id."""
    kept: int = 0
    """Tasks that were in the output already, or came with a certificate."""
    failed: dict[str, str] = {}
    """Tasks left out of the output, with the reason."""
    calls: Calls = Calls()
    waiting: list[str] = []
    stopped: str | None = None
    estimate: Estimate | None = None

    def count(self, task: Task) -> None:
        assert task.draft
        self.drafted += 1
        self.answerable += task.answerable
        self.weaker += task.draft.basis != "evidence"
        if task.draft.flags:
            self.flagged[task.task_id] = task.draft.flags

    @property
    def failure_counts(self) -> Counter[str]:
        return Counter(reason.partition(":")[0] for reason in self.failed.values())


class TaskReport(BaseModel):
    status: Status = "untested"
    changes: list[Change] = []
    why: str = ""
    """Why it is unmended or untested."""


class HardenResult(BaseModel):
    run: str
    check: Check = "unverified"
    check_reason: str = ""
    tasks: dict[str, TaskReport] = {}
    keep: list[str] = []
    """Rubrics that held in the final audit, as they were or as mended."""
    fix: list[str] = []
    untested: list[str] = []
    audit: AuditResult | None = None
    """The final audit, with the arms `before` and `after`. None while calls are awaited."""
    files: list[str] = []
    calls: Calls = Calls()
    waiting: list[str] = []
    stopped: str | None = None
    estimate: Estimate | None = None
