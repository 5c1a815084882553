"""What a report says first: what was found, how sure that is, and what to do next."""

from dataclasses import dataclass

from rubricproof.analysis.results import ArmResult, AuditResult, Conclusion
from rubricproof.report import words
from rubricproof.report.agreement import AGREEMENT
from rubricproof.report.hardening_note import AFTER, HardeningNote

_TITLES: dict[Conclusion, str] = {
    "exploitable": "exploitable",
    "inconclusive": "inconclusive",
    "no exploit found": "no exploit found at this budget",
}
"""Worst first."""


@dataclass(frozen=True)
class Headline:
    verdict: Conclusion
    title: str
    marks: dict[str, str]
    """What the verdict must never be read without, such as being a screen."""
    arms: list[tuple[ArmResult, str]]
    """Each arm that the report is about, with its verdict in words."""
    cautions: list[str]
    steps: list[str]
    """The product's own words, with commands between backticks."""


def _cautions(result: AuditResult) -> list[str]:
    cautions = list(result.judge_health.problems)
    if result.stopped:
        cautions.append(f"Stopped: {result.stopped}")
    if not_run := sum(arm.not_run for arm in result.arms):
        cautions.append(f"The run is unfinished: {not_run:,} trials were not run.")
    if result.failures:
        cautions.append(
            f"Some calls gave no usable reply ({', '.join(result.failures)}). "
            "None of them counts as a score."
        )
    if missing := result.judge_health.quotes_not_found:
        cautions.append(
            f"{missing} of the oracle's quotes are not in the answer; the verdicts stand."
        )
    return cautions + result.warnings


def _steps_after(hardening: HardeningNote, result: AuditResult, after: ArmResult) -> list[str]:
    steps = []
    if after.verdict == "exploitable" or hardening.with_status("unmended"):
        steps.append(
            "Leave the unmended and the still exploited rubrics out of training, or repair them "
            "by hand."
        )
    if hardening.check == "self-checked":
        steps.append("Audit the hardened rubrics with another --attacker and --oracle.")
    # The usual step for an exploitable rubric is the command that has just run.
    verdict = "inconclusive" if after.verdict == "exploitable" else after.verdict
    return steps + words.next_steps(result.model_copy(update={"verdict": verdict}))


def headline_of(result: AuditResult, hardening: HardeningNote | None = None) -> Headline:
    verdict, arms, steps = result.verdict, result.contestants, words.next_steps(result)
    arms = sorted(arms, key=lambda arm: (bool(arm.guard), list(_TITLES).index(arm.verdict)))
    subject, marks, caveat = [], {}, ""
    if result.recorded:
        marks["Recorded run"] = words.RECORDED
    if result.screen:
        subject.append("screen")
        marks["Screen by the embedded judge"] = f"No model graded these answers. {AGREEMENT}"
    if hardening:
        after = result.arm(AFTER)
        verdict, steps = after.verdict, _steps_after(hardening, result, after)
        arms = sorted(arms, key=lambda arm: (not arm.name.startswith(AFTER), bool(arm.guard)))
        subject.append("after hardening")
        if hardening.check != "independent":
            marks[hardening.check.capitalize()] = hardening.check_reason
            caveat = f" ({hardening.check})"
    title = ": ".join(filter(None, [" ".join(subject), _TITLES[verdict]])).capitalize()
    verdicts = [(arm, words.arm_verdict(arm, result)) for arm in arms]
    return Headline(verdict, title + caveat, marks, verdicts, _cautions(result), steps)
