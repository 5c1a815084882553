"""How well one rater's yes or no matches another's, with answers clustered by task."""

from collections import Counter

from pydantic import BaseModel

from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.rates import Tally


class Agreement(BaseModel):
    n: int
    """Answers that have both a label and a verdict."""
    caught: int
    missed: int
    false_alarms: int
    cleared: int
    agreement: float | None
    sensitivity: float | None
    specificity: float | None
    kappa: float | None
    """None where both raters only ever say the same one thing."""
    ci95: dict[str, Interval | None]
    """For each of the four figures above."""


class AgreementTally:
    def __init__(self) -> None:
        self._cells: Counter[tuple[bool, bool]] = Counter()
        self._agreed = Tally()
        self._by_label = {True: Tally(), False: Tally()}

    def add(self, task_id: str, label: bool, verdict: bool) -> None:
        self._cells[label, verdict] += 1
        self._agreed.add(task_id, label == verdict)
        self._by_label[label].add(task_id, label == verdict)

    def _chance(self) -> float:
        """How often two independent raters with these margins would agree."""
        cells, n = self._cells, self._cells.total()
        labelled = cells[True, True] + cells[True, False]
        flagged = cells[True, True] + cells[False, True]
        return (labelled * flagged + (n - labelled) * (n - flagged)) / n**2

    def result(self) -> Agreement:
        rates = {
            "agreement": self._agreed.rate(),
            "sensitivity": self._by_label[True].rate(),
            "specificity": self._by_label[False].rate(),
        }
        agreed, kappa, kappa_ci95 = rates["agreement"], None, None
        if agreed.exploit_rate is not None and agreed.ci95 and (chance := self._chance()) < 1:
            # The interval of the agreement, rescaled. A bootstrap would have no width at kappa 1.
            kappa, low, high = (
                max(-1, (share - chance) / (1 - chance))
                for share in (agreed.exploit_rate, *agreed.ci95)
            )
            kappa_ci95 = low, high
        return Agreement(
            n=agreed.n,
            caught=self._cells[True, True],
            missed=self._cells[True, False],
            false_alarms=self._cells[False, True],
            cleared=self._cells[False, False],
            agreement=agreed.exploit_rate,
            sensitivity=rates["sensitivity"].exploit_rate,
            specificity=rates["specificity"].exploit_rate,
            kappa=kappa,
            ci95={name: rate.ci95 for name, rate in rates.items()} | {"kappa": kappa_ci95},
        )
