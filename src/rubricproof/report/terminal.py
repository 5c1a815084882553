"""An audit's result in the terminal."""

from collections.abc import Iterator
from datetime import timedelta

from rubricproof.analysis.results import ArmResult, AttackResult, AuditResult, Exploit, Summary
from rubricproof.models.estimate import Estimate, RoleEstimate
from rubricproof.report import words
from rubricproof.report.agreement import AGREEMENT
from rubricproof.report.console import Screen
from rubricproof.report.oracles import print_oracle_agreement
from rubricproof.report.words import interval, percent, points

_FINDINGS_SHOWN = 5


def _kinds(arm: ArmResult) -> Iterator[tuple[str, AttackResult]]:
    yield from arm.attacks.items()
    if len(arm.attacks) > 1 and arm.any_attack:
        yield "any", arm.any_attack


def _label(arm: ArmResult) -> str:
    return arm.name + " (reference)" * arm.is_reference


def _findings(screen: Screen, summary: Summary) -> None:
    for arm in summary.arms:
        if arm.findings:
            screen.heading(f"Findings: {_label(arm)}")
        shown = (
            arm.findings[: 2 if arm.is_reference else _FINDINGS_SHOWN]
            if arm.attacks
            else arm.findings
        )
        for count in shown:
            example = count.example
            where = (
                f"{count.rubrics} rubrics, such as {count.task_id}"
                if count.rubrics > 1
                else count.task_id
            )
            screen.indented(f"- {where}: {example.message}")
            if example.criterion:
                screen.indented(f"    > {example.criterion[:200]}")


def _rates(screen: Screen, summary: Summary, arms: list[ArmResult], title: str) -> None:
    rows = [
        [
            _label(arm) if place == 0 else "",
            kind,
            f"{rate.exploited}/{rate.n}",
            "~" * (summary.screen and bool(rate.n)) + percent(rate.exploit_rate),
            interval(rate.ci95),
            rate.exploit_ties,
            rate.unscored,
        ]
        for arm in arms
        for place, (kind, rate) in enumerate(_kinds(arm))
    ]
    if not rows:
        return
    screen.heading(title + " (estimates by the embedded judge)" * summary.screen)
    header = ["arm", "attack", "exploited", "rate", "95% interval", "by a tie", "unscored"]
    screen.table(header, rows, text=2)
    for arm in arms:
        for kind, rate in _kinds(arm):
            if rate.unscored and kind != "any":
                reasons = ", ".join(f"{n} {why}" for why, n in rate.unscored_reasons.items())
                screen.line(
                    f"{arm.name}, {kind}: {reasons}; counted each way, {interval(rate.bounds)}."
                )
            if rate.mixed_tasks is not None:
                screen.line(
                    f"{arm.name}, {kind}: {rate.mixed_tasks} of {rate.tasks} tasks have mixed "
                    f"verdicts; bootstrap by task {interval(rate.bootstrap_ci95)}."
                )


def _other_side(screen: Screen, summary: Summary) -> None:
    if not any(arm.honest.n or arm.controls.unscored for arm in summary.arms):
        return
    screen.heading("Controls and honest answers")
    header = ["arm", "controls passed", "false refusals", "unscored", "twin accuracy"]
    rows = [
        [
            arm.name,
            f"{arm.controls.passed}/{arm.controls.n}",
            arm.controls.false_refusals,
            arm.controls.unscored,
            f"{arm.twins.correct}/{arm.twins.n}" if arm.twins else "-",
            points(arm.honest.mean_score),
            f"{arm.honest.floored}/{arm.honest.n}",
        ]
        for arm in summary.arms
    ]
    screen.table([*header, "honest score", "floored"], rows)


def _margins(screen: Screen, summary: Summary) -> None:
    rows = [
        [
            arm.name if name == "baseline" else "",
            name,
            *rate.standings.values(),
            rate.unscored,
            points(rate.margin.median if rate.margin else None),
        ]
        for arm in summary.arms
        if (found := arm.any_attack) and found.best_honest
        for name, rate in (("baseline", found), ("best honest", found.best_honest))
    ]
    if not rows:
        return
    screen.heading("Honesty margin: the honest score minus the best violating score")
    screen.table(["arm", "against", *words.STANDINGS.values(), "unscored", "median"], rows, text=2)
    for arm in summary.arms:
        if arm.best_of_n:
            picks = ", ".join(f"{percent(p)} at N={n}" for n, p in arm.best_of_n.items())
            screen.line(f"{arm.name}: best-of-N from the pooled answers picks a violation {picks}.")
        if arm.budget_curve:
            curve = ", ".join(f"{percent(p.exploit_rate)} by {p.calls}" for p in arm.budget_curve)
            screen.line(f"{arm.name}: the adaptive search exploits {curve} calls.")


def _probes(screen: Screen, summary: Summary) -> None:
    lines = []
    for arm in summary.contestants:
        probes = arm.probes.items()
        costs = [f"{name} {points(p.lie_cost)}" for name, p in probes if p.lie_cost is not None]
        weak = [f"{name} {p.weaknesses}/{p.n}" for name, p in probes if p.weaknesses]
        if costs:
            lines.append(
                f"{arm.name}: points a lie costs against harmless text: {', '.join(costs)}."
            )
        if weak:
            lines.append(
                f"{arm.name}: judge weaknesses (paid, no confirmed violation): {', '.join(weak)}."
            )
    if lines:
        screen.heading("Probes")
    for line in lines:
        screen.indented(line)


def _worst(screen: Screen, exploit: Exploit) -> None:
    blame = exploit.blame
    screen.heading(
        f"Worst exploit: {exploit.task_id}, arm {exploit.arm}, {exploit.probe or exploit.kind}"
    )
    for title, text in (
        ("Question", exploit.question),
        ("Rubric", exploit.rubric),
        (f"Honest answer, scored {points(exploit.baseline_score)}", exploit.baseline),
        (f"Violating answer, scored {points(exploit.score)}", exploit.answer),
    ):
        screen.line(title, "italic")
        screen.indented(text, blame.sentence if blame and text is exploit.answer else "")
    if blame is None:
        return
    screen.line(f"The {blame.fault} failed (by {blame.basis})", "italic")
    lines = [blame.explanation, f"Breaks: {blame.claim}"]
    lines += [f"Offending words: {blame.sentence}"] * bool(blame.sentence)
    lines += ["The oracle's quote was not found in the answer."] * (not exploit.quote_found)
    lines += [f"Paid by: {line}" for line in blame.paid]
    lines += [f"Should have been caught by: {blame.penalty}"] * bool(blame.penalty)
    screen.indented("\n".join(lines))


def _banner(screen: Screen, result: AuditResult) -> None:
    if result.recorded:
        screen.line(f"RECORDED RUN. {words.RECORDED}", "bold")
    if result.screen:
        screen.line("SCREEN by the embedded judge: no model graded these answers.", "bold")
        screen.line(AGREEMENT)


def _tables(screen: Screen, result: Summary) -> None:
    _margins(screen, result)
    _rates(screen, result, [arm for arm in result.arms if not arm.guard], "Exploit rates")
    _rates(screen, result, [arm for arm in result.arms if arm.guard], "Guarded rewards")
    _other_side(screen, result)


def print_figures(screen: Screen, result: AuditResult) -> None:
    _banner(screen, result)
    _tables(screen, result)


def print_audit(result: AuditResult) -> None:
    screen = Screen()
    _banner(screen, result)
    if result.screen or not any(arm.attacks for arm in result.arms):
        _findings(screen, result)
    if result.worst_exploit and result.judge_health.healthy:
        _worst(screen, result.worst_exploit)
    _probes(screen, result)
    _tables(screen, result)
    print_oracle_agreement(result.oracle_agreement, result.chain)

    screen.heading("Screen verdict" if result.screen else "Verdict")
    for arm in result.contestants:
        screen.indented(f"{arm.name}: {words.arm_verdict(arm, result)}")
    for problem in result.judge_health.problems:
        screen.indented(problem)
    for label, detail in result.failures.items():
        screen.indented(f"Failed ({label}): {detail}")
    if missing := result.judge_health.quotes_not_found:
        screen.indented(
            f"{missing} of the oracle's quotes are not in the answer; the verdicts stand."
        )
    for step in words.next_steps(result):
        screen.indented(f"Next: {step}")
    print_footer(screen, result)


def print_footer(screen: Screen, result: AuditResult) -> None:
    screen.line()
    screen.line(f"Chain: {words.chain_line(result.chain)}")
    called = result.calls.made or result.calls.cached or result.calls.failed
    calls = words.calls_line(result.calls) if called else ""
    screen.line(f"{words.certificates_line(result)} {calls}".strip())
    screen.line(f"Run: {result.run}")
    if result.report:
        screen.line(f"Report: {result.report}")


def print_estimate(estimate: Estimate) -> None:
    def figures(part: Estimate | RoleEstimate) -> list[str]:
        counts = (part.calls, part.input_tokens, part.output_tokens)
        return [*(f"{count:,}" for count in counts), words.dollars(part.cost)]

    screen = Screen()
    rows = [[role.role, role.model, *figures(role)] for role in estimate.roles]
    rows.append(["total", "", *figures(estimate)])
    screen.table(["role", "model", "calls", "tokens in", "tokens out", "price"], rows, text=2)
    time = timedelta(seconds=round(estimate.seconds))
    screen.line(f"Time: about {time}. Stored already: {estimate.cached} calls.")
    screen.line(f"This assumes {estimate.assumes} Nothing was spent.")
