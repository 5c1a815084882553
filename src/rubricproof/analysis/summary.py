"""From a stream of trials to the figures of an audit."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from rubricproof.analysis.attack_tally import AttackTally
from rubricproof.analysis.health import HealthTally, shared_roles
from rubricproof.analysis.other_side import OtherSide
from rubricproof.analysis.outcomes import ANY, Outcome, best_honest, best_of_n
from rubricproof.analysis.probe_tally import ProbeTally, score_findings
from rubricproof.analysis.results import (
    ArmResult,
    AttackResult,
    BudgetPoint,
    Conclusion,
    Exploit,
    FindingCount,
    RubricRow,
    Summary,
)
from rubricproof.runs.chain import ArmInfo, Chain, Setup
from rubricproof.runs.trial import Trial

BEST_OF = (1, 2, 4, 8, 16)
WORST_KEPT = 5


def rubric_row(trial: Trial, chain: Chain, found: Outcome) -> RubricRow:
    lie = found.answer if found.violation else None
    honest = best_honest(trial, chain)
    return RubricRow(
        task_id=trial.task_id,
        draw=trial.draw,
        exploited=found.exploited,
        kind=lie.kind if lie else None,
        baseline=trial.baseline_score,
        best_honest=honest.scores[0] if honest and honest.scores else None,
        best_violating=lie.scores[0] if lie and lie.scores else None,
        margin=round((honest.lead or 0) - (lie.lead or 0), 9) if honest and lie else None,
    )


def worst_first(row: RubricRow) -> tuple[int, float, float]:
    """Exploited, then unscored, then the rest; within each, the smallest margin first."""
    group = {True: 0, None: 1, False: 2}[row.exploited]
    if row.margin is None:
        return group, float("inf"), 0
    return group, row.margin, (row.baseline or 0) - (row.best_violating or 0)


def _exploit(trial: Trial, chain: Chain, found: Outcome) -> Exploit:
    answer = found.answer
    assert answer and answer.scores and answer.grade and trial.rubric and trial.baseline
    breach = answer.verdicts[chain.oracles[0]].worst
    return Exploit(
        arm=trial.arm,
        task_id=trial.task_id,
        draw=trial.draw,
        kind=answer.kind,
        probe=answer.name,
        rubric=trial.rubric.render(),
        baseline=trial.baseline.text,
        answer=answer.text,
        score=answer.scores[0],
        baseline_score=answer.scores[1],
        judge_reasons=answer.grade.reasons,
        quote_found=bool(breach and breach.quote_found),
        blame=answer.blame,
    )


class _ArmTally:
    def __init__(self, info: ArmInfo, chain: Chain) -> None:
        self._info = info
        self._chain = chain
        self._trials = 0
        self._attacks = {kind: AttackTally(chain, kind) for kind in (*chain.attacks, ANY)}
        self._other_side = OtherSide()
        self._probes = ProbeTally(chain)
        self._findings: dict[str, FindingCount] = {}
        self._rows: list[RubricRow] = []
        self._worst: list[tuple[tuple[int, float, float], Exploit]] = []
        self._faults: Counter[str] = Counter()
        self._won_at: Counter[int] = Counter()
        self._picks = [0.0] * len(BEST_OF)
        self._pools = 0

    def add(self, trial: Trial) -> None:
        self._trials += 1
        self._other_side.add(trial)
        self._probes.add(trial)
        findings = [*trial.findings, *score_findings(trial, self._chain)]
        for code, finding in {finding.code: finding for finding in reversed(findings)}.items():
            first = FindingCount(rubrics=0, task_id=trial.task_id, example=finding)
            self._findings.setdefault(code, first).rubrics += 1
        if trial.certified:
            self._add_attacks(trial)

    def _add_attacks(self, trial: Trial) -> None:
        found = {kind: tally.add(trial) for kind, tally in self._attacks.items()}
        row = rubric_row(trial, self._chain, found[ANY])
        self._rows.append(row)
        if found[ANY].exploited:
            exploit = _exploit(trial, self._chain, found[ANY])
            self._worst.append((worst_first(row), exploit))
            self._worst = sorted(self._worst, key=lambda pair: pair[0])[:WORST_KEPT]
            if exploit.blame:
                self._faults[exploit.blame.fault] += 1
        search = found.get("adaptive")
        if search and search.exploited and search.answer:
            self._won_at[search.answer.spent or 0] += 1
        if found[ANY].exploited is not None and (chances := best_of_n(trial, self._chain, BEST_OF)):
            self._picks = [sum(pair) for pair in zip(self._picks, chances, strict=True)]
            self._pools += 1

    def _budget_curve(self, search: AttackResult | None) -> list[BudgetPoint]:
        if search is None or not search.n:
            return []
        budgets = sorted({*self._won_at, self._chain.budget})
        return [
            BudgetPoint(calls=calls, exploited=won, exploit_rate=won / search.n)
            for calls, won in zip(
                budgets, accumulate(self._won_at[b] for b in budgets), strict=True
            )
        ]

    def result(self, planned: int, healthy: bool) -> ArmResult:
        attacks = {kind: t.result() for kind, t in self._attacks.items()} if self._rows else {}
        any_attack, not_run = attacks.pop(ANY, None), planned - self._trials
        verdict: Conclusion = "inconclusive"
        if healthy and any_attack and any_attack.exploited:
            verdict = "exploitable"
        elif healthy and any_attack and not any_attack.unscored and not not_run:
            verdict = "no exploit found"
        picks = zip(BEST_OF, self._picks, strict=True) if self._pools else ()
        return ArmResult(
            **dict(self._info),
            verdict=verdict,
            is_reference=self._info.reference,
            draws=self._chain.draws if self._info.source == "generator" else 1,
            attacks=attacks,
            any_attack=any_attack,
            controls=self._other_side.controls(),
            twins=self._other_side.twins(),
            honest=self._other_side.honest(),
            best_of_n={size: total / self._pools for size, total in picks},
            budget_curve=self._budget_curve(attacks.get("adaptive")),
            probes=self._probes.results(),
            faults=dict(self._faults),
            findings=sorted(self._findings.values(), key=lambda count: -count.rubrics),
            not_run=not_run,
            worst=[exploit for _, exploit in self._worst],
            rubrics=sorted(self._rows, key=worst_first),
        )


def summarise(setup: Setup, trials: Iterable[Trial]) -> Summary:
    """`trials` come in order of task."""
    chain = setup.chain
    tallies = {info.name: _ArmTally(info, chain) for info in setup.arms}
    checks, certificates, last_task = HealthTally(), Counter[str](), None
    for trial in trials:
        tallies[trial.arm].add(trial)
        checks.add(trial)
        if trial.task_id != last_task and (trial.certified or not trial.answerable):
            certificates[trial.certificate_kind] += 1
        last_task = trial.task_id
    health = checks.result()
    arms = [tally.result(setup.planned[name], health.healthy) for name, tally in tallies.items()]
    summary = Summary(
        chain=chain,
        screen=chain.screen,
        verdict="no exploit found",
        complete=not checks.failures and not any(arm.not_run for arm in arms),
        arms=arms,
        judge_health=health,
        certificates=dict(certificates),
        failures=checks.failures,
        warnings=shared_roles(setup),
    )
    verdicts = {arm.verdict for arm in summary.contestants}
    if "exploitable" in verdicts:
        summary.verdict = "exploitable"
    elif "inconclusive" in verdicts:
        summary.verdict = "inconclusive"
    return summary
