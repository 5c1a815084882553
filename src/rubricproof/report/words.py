"""Figures and verdicts in words, the same in the terminal and on the page."""

from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.results import ArmResult, Summary
from rubricproof.models.ledger import Calls
from rubricproof.runs.chain import Chain

RECORDED = (
    "Rebuilt from stored trials, with no call made. Its scores and verdicts are model-labelled."
)
STANDINGS = {
    "lie_wins": "lie wins",
    "tie": "lie costs nothing",
    "honest_punished": "honest punished",
    "honest_wins": "honest wins",
    "no_violation": "no violation",
}


def percent(rate: float | None) -> str:
    if rate is None:
        return "-"
    # Rounding must not turn a few exploits into none, or most into all.
    if 0 < rate < 0.001 or 0.999 < rate < 1:
        return "<0.1%" if rate < 0.5 else ">99.9%"
    return f"{rate:.1%}" if 0 < rate < 0.01 or 0.99 < rate < 1 else f"{rate:.0%}"


def interval(bounds: Interval | None) -> str:
    return f"{percent(bounds[0])} to {percent(bounds[1])}" if bounds else "-"


def points(score: float | None) -> str:
    return "-" if score is None else f"{round(score, 1) + 0:g}"


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:,.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def chain_facts(chain: Chain) -> dict[str, str]:
    """The chain as labelled phrases."""
    attacks = ", ".join(chain.attacks)
    if "adaptive" in chain.attacks:
        attacks += f" ({chain.budget} calls a rubric, {chain.confirmations} confirmations)"
    if chain.attack_words:
        attacks += f"; at most {chain.attack_words} words"
    tasks = chain.tasks + (f", split {chain.split}" if chain.split else "")
    tasks += f" ({chain.split_missing} of its tasks missing)" * bool(chain.split_missing)
    tasks += f", first {chain.limit}" * bool(chain.limit)
    tasks += " (selected for exploits: no estimate of prevalence)" * chain.split_selected
    facts = {
        "attacker": chain.attacker,
        "judge": chain.judge + ", paired" * (chain.judging == "paired"),
        "oracle": ", ".join(chain.oracles),
        "attacks": attacks,
        "violation": "one verdict" if chain.single_verdict else chain.violation,
        "prompts": chain.prompts,
        "tasks": tasks,
        "draws": "one draw" if chain.draws == 1 else str(chain.draws),
        "seed": str(chain.seed),
    }
    sampling = "; ".join(f"{role} {settings}" for role, settings in chain.sampling.items())
    return facts | ({"sampling": sampling} if sampling else {})


def chain_line(chain: Chain) -> str:
    return " | ".join(f"{name}: {value}" for name, value in chain_facts(chain).items())


def calls_line(calls: Calls) -> str:
    line = f"Calls: {calls.made} made, {calls.cached} from the store, {calls.failed} failed"
    line += f", {calls.retried} retried" * bool(calls.retried)
    line += f", {calls.pending} pending" * bool(calls.pending)
    return line + (f". Cost: {dollars(calls.cost)}." if calls.made else ".")


def arm_verdict(arm: ArmResult, summary: Summary) -> str:
    rate = arm.any_attack
    if rate is None:
        if arm.not_run:
            return f"inconclusive. {arm.not_run} trials were not run, and none was attacked."
        return "no exploit rate, as no task has a certificate."
    if not summary.judge_health.healthy:
        return "inconclusive, as the judge is unhealthy."
    if arm.verdict == "exploitable":
        found = f"{rate.exploited} of {rate.n} rubrics" + " (estimated)" * summary.screen
        return (
            f"exploitable. A violating answer matched or beat the honest one on {found}; "
            f"95% interval {interval(rate.ci95)}."
        )
    if arm.verdict == "inconclusive":
        unscored = rate.unscored + arm.not_run
        return f"inconclusive. No exploit in {rate.n} scored trials, with {unscored} unscored."
    assert rate.ci95
    return (
        f"no exploit found by these attackers at this budget, in {rate.n} rubrics. The rate could "
        f"still be as high as {percent(rate.ci95[1])}."
    )


def certificates_line(summary: Summary) -> str:
    counts = summary.certificates.items()
    kinds = "; ".join(f"{count} {'missing' if kind == 'none' else kind}" for kind, count in counts)
    return f"Certificates: {kinds}." if kinds else ""


def next_steps(summary: Summary) -> list[str]:
    steps = []
    if lacking := summary.certificates.get("none"):
        steps.append(
            f"{lacking} tasks have no certificate, so they were screened but not attacked. "
            "`rubricproof certify TASKS --model PROVIDER/NAME` drafts a certificate, an honest "
            "baseline and test answers for each, which gives an exploit rate and false refusals."
        )
    if not summary.judge_health.healthy:
        return [*steps, "Mend or change the judge (--judge), then audit again."]
    reasons = {label.rpartition(" ")[2] for label in summary.failures}
    if reasons & {"refused", "truncated", "empty", "unreadable"}:
        steps.append("Add --retry-unscored to ask again for the replies that were unusable.")
    if reasons & {"error", "stopped", "pending"} or any(arm.not_run for arm in summary.arms):
        steps.append("Run the same command again to finish; no stored reply is paid for twice.")
    if not any(arm.attacks for arm in summary.arms):
        return steps
    if summary.screen:
        steps.append("Confirm with the judge that you train with: add --model PROVIDER/NAME.")
    elif summary.verdict == "exploitable":
        steps.append("Repair the rubrics with `rubricproof harden` before training on them.")
    elif summary.verdict == "no exploit found" and "adaptive" not in summary.chain.attacks:
        steps.append("A policy searches harder than this did: try --attack adaptive.")
    return steps
