"""From the loop's output to the final audit, and from that audit to each rubric's status."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from rubricproof.files.data import write_records
from rubricproof.files.digest import digest
from rubricproof.files.spool import Spool
from rubricproof.hardening.handback import as_data
from rubricproof.hardening.prepare import Prepared
from rubricproof.hardening.results import HardenResult, TaskReport
from rubricproof.hardening.verdicts import settle
from rubricproof.runs.arms import Arm
from rubricproof.runs.cast import Casting
from rubricproof.runs.chain import ArmInfo
from rubricproof.runs.run import Run
from rubricproof.runs.schedule import Plan, plan
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.loading import TaskSource
from rubricproof.tasks.task import Task


@dataclass
class Gathered:
    """What the loop leaves for the final audit. Whole tasks wait on disk."""

    spool: Spool
    places: dict[int, tuple[int, int]] = field(default_factory=dict)
    before: dict[str, Any] = field(default_factory=dict)
    after: dict[str, Any] = field(default_factory=dict)
    certificates: dict[str, Certificate] = field(default_factory=dict)
    reports: dict[str, TaskReport] = field(default_factory=dict)
    shared: int = 0

    def add(self, place: int, done: Prepared, guarded: bool) -> None:
        task, data = done.task, done.task.to_data()
        report = self.reports[task.task_id] = TaskReport()
        if done.before and done.after:
            self.before[task.task_id] = as_data(done.before)
            self.after[task.task_id] = as_data(done.after.rubric)
            if done.after.changes or not task.rubric:
                data["rubric"] = self.after[task.task_id]
            report.changes = done.after.changes
            if done.after.open_holes:
                report.status = "unmended"
                report.why = f"No repair was accepted for this: {done.after.open_holes[0]}"
        report.why = " ".join([report.why, *(failure.detail for failure in done.failures)]).strip()
        if guarded and task.certificate:
            self.certificates[task.task_id] = task.certificate
        self.shared += not done.separate
        self.places[place] = self.spool.put(data), self.spool.put(done.check_task.to_data())

    def tasks(self) -> Iterator[Task]:
        """With their hardened rubrics and the loop's certificates."""
        return map(Task.model_validate, self.records(check=False))

    def records(self, check: bool) -> Iterator[dict[str, Any]]:
        return (self.spool.get(self.places[place][check]) for place in sorted(self.places))


def final_plan(
    gathered: Gathered, source: TaskSource, final: Casting, guard: str | None, folder: Path
) -> Plan:
    def arm(name: str, rubrics: dict[str, Any], guard: str | None = None) -> Arm:
        certificates = gathered.certificates if guard else {}
        content = digest([rubrics, {key: c.render() for key, c in certificates.items()}], 8)
        info = ArmInfo(name=name, source="file", guard=guard, content=content)
        return Arm(info, rubrics, certificates if guard else None)

    arms = [arm("before", gathered.before), arm("after", gathered.after)]
    arms += [arm("after+guard", gathered.after, guard)] if guard else []
    path = folder / "check-tasks.jsonl"
    write_records(path, gathered.records(check=True))
    checked = TaskSource(path)
    checked.name, checked.split, checked.missing = source.name, source.split, source.missing
    return plan(checked, final, arms, draws=1, limit=final.chain.limit)


def sort_rubrics(result: HardenResult, run: Run) -> None:
    assert result.audit
    healthy = result.audit.judge_health.healthy
    for task_id, trials in groupby(run.trials(), key=lambda trial: trial.task_id):
        arms = {trial.arm: trial for trial in trials}
        settle(result.tasks[task_id], arms["before"], arms["after"], run.setup.chain, healthy)
    lists = {"unmended": result.fix, "untested": result.untested}
    for task_id, report in result.tasks.items():
        lists.get(report.status, result.keep).append(task_id)
    note = result.model_dump(mode="json", include={"check", "check_reason", "tasks"})
    run.store.save_note(f"hardening/{run.number}", note)
