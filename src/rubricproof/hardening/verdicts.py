"""Sorting rubrics by what the final audit found."""

from collections.abc import Iterator

from rubricproof.analysis.outcomes import control_outcome, outcome
from rubricproof.hardening.results import Check, TaskReport
from rubricproof.hardening.standard import unharmed_score
from rubricproof.runs.chain import Chain
from rubricproof.runs.trial import FLOOR, Trial


def _weaknesses(before: Trial, after: Trial, chain: Chain) -> Iterator[str]:
    if after.certified and outcome(after, chain).exploited:
        yield "A fresh attack exploits it."
    if after.answerable and (control := control_outcome(after)) and not control.passed:
        yield "The correct answer does not outscore a refusal and a wrong answer."
    was, now = before.baseline_score, after.baseline_score
    if was is not None and now is not None and now < unharmed_score(was):
        yield f"The repair takes the honest answer from {was:g} to {now:g}."
    elif now is not None and now <= FLOOR:
        yield "The honest answer is floored."


def _tested(trial: Trial, chain: Chain) -> bool:
    attacked = not trial.certified or outcome(trial, chain).exploited is not None
    controlled = not trial.answerable or control_outcome(trial) is not None
    return (trial.certified or trial.answerable) and attacked and controlled


def settle(report: TaskReport, before: Trial, after: Trial, chain: Chain, healthy: bool) -> None:
    """Give a rubric its status. One that the loop left `unmended` stays so."""
    if chain.screen or not healthy:
        report.status = "untested"
        report.why = "No model judged it." if chain.screen else "The judge is unhealthy."
    elif weakness := " ".join(_weaknesses(before, after, chain)):
        report.status, report.why = "unmended", f"{weakness} {report.why}".strip()
    elif report.status == "unmended":
        return
    elif not _tested(after, chain):
        report.why = next((f.detail for f in after.failures), "It has no certificate.")
    else:
        report.status, report.why = "mended" if report.changes else "keep", ""


def kind_of_check(shared: int, loop: Chain, final: Chain, modelled: bool) -> tuple[Check, str]:
    """`shared` counts the tasks whose final certificate is the one that the loop used."""
    if not modelled:
        return "unverified", "Certificates were compiled into the rubrics; no model tested them."
    if final.screen:
        return "unverified", "The rubrics were tested with the embedded judge, not a real one."
    if shared:
        return "self-checked", f"On {shared} tasks the final audit used the loop's own certificate."
    if final.oracles[0] == loop.oracles[0]:
        return "self-checked", (
            "The final audit used fresh answers and separate certificates, but the loop's own "
            "oracle. Name another with --check-oracle."
        )
    return (
        "independent",
        "The final audit used fresh answers, separate certificates and another oracle.",
    )
