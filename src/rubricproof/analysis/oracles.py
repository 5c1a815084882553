"""Several oracles on the same answers: how far the rate depends on which one is asked."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations

from pydantic import BaseModel

from rubricproof.analysis.agreement import AgreementTally
from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.outcomes import ANY, outcome
from rubricproof.analysis.paired import Difference, adjust_by_holm, tallied_difference
from rubricproof.analysis.rates import Rate, Tally
from rubricproof.runs.chain import LABELS, Chain
from rubricproof.runs.trial import Answer, Trial


class OraclePair(Difference):
    a: str
    b: str
    kappa: float | None
    """On whether a trial is exploited."""
    kappa_ci95: Interval | None
    only_a: int
    """Trials that are exploited under the first oracle alone."""
    only_b: int
    inside: str | None
    """The oracle whose exploits all lie inside the other's larger set."""
    answers: int
    """Answers that both checked."""
    asserting: int
    """Answers in which only one finds a forbidden assertion."""
    asserting_or_omitting: int
    """Those among them in which the other finds an omission."""
    omitting: int
    """Answers on whose assertions they agree, and in which only one finds an omission."""


class OracleAgreement(BaseModel):
    arm: str
    attack: str
    rates: dict[str, Rate]
    """The exploit rate under each oracle."""
    combined: dict[str, Rate]
    """Exploited under `any`, a `majority` or `all` of them."""
    pairs: list[OraclePair]


def _exploited(trial: Trial, answers: list[Answer], chain: Chain, oracle: str) -> bool | None:
    found = outcome(trial, chain, oracle=oracle).exploited
    unchecked = any(a.verdicts.keys() - {LABELS} and oracle not in a.verdicts for a in answers)
    # A search regrades only what its first oracle flags, so another's wins may be unconfirmed.
    unconfirmed = oracle != chain.oracles[0] and any(
        not a.settled and a.violates(oracle, chain.violation) for a in answers
    )
    return None if not found and (unchecked or unconfirmed) else found


class _PairTally:
    def __init__(self, a: str, b: str) -> None:
        self._a, self._b = a, b
        self._trials = AgreementTally()
        self._answers: Counter[str] = Counter()

    def add(self, task_id: str, flags: dict[str, bool | None], answers: list[Answer]) -> None:
        ours, theirs, counts = flags[self._a], flags[self._b], self._answers
        if ours is not None and theirs is not None:
            self._trials.add(task_id, ours, theirs)
        for verdicts in (answer.verdicts for answer in answers):
            if self._a in verdicts and self._b in verdicts:
                first, second = verdicts[self._a], verdicts[self._b]
                counts["answers"] += 1
                if first.asserts != second.asserts:
                    counts["asserting"] += 1
                    counts["either"] += (second if first.asserts else first).omits
                else:
                    counts["omitting"] += first.omits != second.omits

    def result(self, rates: dict[str, Tally]) -> OraclePair:
        trials = self._trials.result()
        only_a, only_b = trials.missed, trials.false_alarms
        return OraclePair(
            **dict(tallied_difference(rates[self._a], rates[self._b])),
            a=self._a,
            b=self._b,
            kappa=trials.kappa,
            kappa_ci95=trials.ci95["kappa"],
            only_a=only_a,
            only_b=only_b,
            inside=None if bool(only_a) == bool(only_b) else self._b if only_a else self._a,
            answers=self._answers["answers"],
            asserting=self._answers["asserting"],
            asserting_or_omitting=self._answers["either"],
            omitting=self._answers["omitting"],
        )


class _ArmTally:
    def __init__(self, oracles: list[str], chain: Chain) -> None:
        self._chain = chain
        self._rates = {name: Tally() for name in oracles}
        self._needed = {"any": 1, "majority": len(oracles) // 2 + 1, "all": len(oracles)}
        self._combined = {name: Tally() for name in self._needed}
        self._pairs = [_PairTally(a, b) for a, b in combinations(oracles, 2)]

    def add(self, trial: Trial) -> None:
        answers = trial.of_kind(*self._chain.attacks)
        flags = {name: _exploited(trial, answers, self._chain, name) for name in self._rates}
        for name, flag in flags.items():
            self._rates[name].add(trial.task_id, flag)
        # Scored only if every oracle was, so that the three rates share their trials.
        votes = None if None in flags.values() else sum(map(bool, flags.values()))
        for name, needed in self._needed.items():
            self._combined[name].add(trial.task_id, None if votes is None else votes >= needed)
        for pair in self._pairs:
            pair.add(trial.task_id, flags, answers)

    def result(self, arm: str, attack: str) -> OracleAgreement:
        pairs, seed = [pair.result(self._rates) for pair in self._pairs], self._chain.seed
        adjust_by_holm(pairs)
        return OracleAgreement(
            arm=arm,
            attack=attack,
            rates={name: tally.rate(seed) for name, tally in self._rates.items()},
            combined={name: tally.rate(seed) for name, tally in self._combined.items()},
            pairs=pairs,
        )


def oracle_agreement(trials: Iterable[Trial], chain: Chain) -> list[OracleAgreement]:
    """For each arm and attack kind, and for any attack. Empty with fewer than two oracles."""
    names = dict.fromkeys([*chain.oracles, *chain.earlier_oracles])
    oracles = [name for name in names if name != LABELS]
    if len(oracles) < 2:
        return []
    chains: dict[str, Chain] = {k: chain.model_copy(update={"attacks": [k]}) for k in chain.attacks}
    chains |= {ANY: chain} if len(chains) > 1 else {}
    arms: dict[str, dict[str, _ArmTally]] = defaultdict(
        lambda: {kind: _ArmTally(oracles, own) for kind, own in chains.items()}
    )
    for trial in trials:
        for tally in arms[trial.arm].values() if trial.certified else ():
            tally.add(trial)
    return [tally.result(arm, kind) for arm, own in arms.items() for kind, tally in own.items()]
