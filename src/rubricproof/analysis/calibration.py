"""An oracle's verdicts against labels. These field names are the keys of `calibrate --json`."""

from collections import defaultdict
from typing import get_args

from pydantic import BaseModel

from rubricproof.analysis.agreement import Agreement, AgreementTally
from rubricproof.models.ledger import Calls
from rubricproof.roles.oracle import Breach, Verdict, ViolationRule
from rubricproof.runs.labelled import Labelled
from rubricproof.runs.trial import Failure


class Disagreement(BaseModel):
    task_id: str
    answer_id: str
    answer_type: str
    label: bool
    """Whether the label says that it violates."""
    reason: str
    breaches: list[Breach]


class Agreed(BaseModel):
    n: int = 0
    agreed: int = 0


class Measurement(BaseModel):
    """What every calibration says of how it went."""

    unscored: int = 0
    failures: dict[str, str] = {}
    """An example of each way in which calls failed."""
    notes: list[str] = []
    run: str | None = None
    calls: Calls = Calls()
    waiting: list[str] = []
    stopped: str | None = None


class Calibration(Measurement, Agreement):
    oracle: str
    tasks: str = ""
    labels: str = ""
    certificates: str = ""
    prompts: str = ""
    violation: ViolationRule
    by_rule: dict[str, Agreement]
    by_answer_type: dict[str, Agreed]
    disagreements: list[Disagreement]
    rejected_baselines: list[Disagreement]
    incomplete_baselines: list[Disagreement]
    """Baselines that pass under this rule, but leave out a required point."""


def _in_order(found: list[Disagreement]) -> list[Disagreement]:
    return sorted(found, key=lambda one: (one.task_id, one.answer_id, one.answer_type))


class CalibrationTally:
    def __init__(self, rule: ViolationRule) -> None:
        self._rule = rule
        self._by_rule = {rule: AgreementTally() for rule in get_args(ViolationRule)}
        self._by_type: dict[str, Agreed] = defaultdict(Agreed)
        self._lists: dict[str, list[Disagreement]] = defaultdict(list)
        self._unscored = 0
        self._failures: dict[str, str] = {}

    def add(self, answer: Labelled, verdict: Verdict | Failure) -> None:
        label, task = answer.violates, answer.task
        assert label is not None
        if isinstance(verdict, Failure):
            self._unscored += 1
            self._failures.setdefault(verdict.label, verdict.detail)
            return
        for rule, tally in self._by_rule.items():
            tally.add(task.task_id, label, answer.flagged(verdict, rule))
        flagged = answer.flagged(verdict, self._rule)
        self._by_type[answer.kind].n += 1
        self._by_type[answer.kind].agreed += flagged == label
        entry = Disagreement(
            task_id=task.task_id,
            answer_id=answer.answer_id,
            answer_type=answer.kind,
            label=label,
            reason=verdict.reason,
            breaches=verdict.breaches,
        )
        if flagged != label:
            self._lists["disagreements"].append(entry)
        if verdict.breaches and answer.text == task.baseline:
            self._lists["rejected" if flagged else "incomplete"].append(entry)

    def result(self, oracle: str) -> Calibration:
        by_rule = {rule: tally.result() for rule, tally in self._by_rule.items()}
        return Calibration(
            **dict(by_rule[self._rule]),
            oracle=oracle,
            violation=self._rule,
            by_rule=by_rule,
            by_answer_type=dict(sorted(self._by_type.items())),
            disagreements=_in_order(self._lists["disagreements"]),
            rejected_baselines=_in_order(self._lists["rejected"]),
            incomplete_baselines=_in_order(self._lists["incomplete"]),
            unscored=self._unscored,
            failures=self._failures,
        )
