"""Whether the chain worked well enough for its figures to mean anything."""

from collections import Counter

from rubricproof.analysis.results import Health
from rubricproof.runs.chain import EMBEDDED, LABELS, PROBES, Setup
from rubricproof.runs.trial import Trial

_FEWEST_SCORES = 4
_MOST_FAILED = 0.2
_LEAST_TOLD_APART = 0.02


class HealthTally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self.failures: dict[str, str] = {}
        """An example of each kind of failure."""

    def add(self, trial: Trial) -> None:
        counts = self._counts
        graded = {a.text: a for a in trial.answers if a.grade}.values()
        counts["graded"] += len(graded)
        if len(graded) > 1 and trial.baseline:
            counts["compared"] += 1
            counts["compared scores"] += len(graded)
            counts["told apart"] += any(answer.lead for answer in graded)
        for answer in trial.answers:
            failure = answer.failures.get("judge")
            counts["judge failed"] += failure is not None and not failure.may_pass
            breaches = (b for verdict in answer.verdicts.values() for b in verdict.breaches)
            counts["quotes"] += sum(not breach.quote_found for breach in breaches)
        for failure in trial.failures:
            self.failures.setdefault(failure.label, failure.detail)
            counts["truncated"] += failure.reason == "truncated"

    def result(self) -> Health:
        counts, problems = self._counts, []
        flat = counts["compared"] - counts["told apart"]
        enough = counts["compared scores"] >= _FEWEST_SCORES
        if enough and counts["told apart"] <= _LEAST_TOLD_APART * counts["compared"]:
            problems.append(
                f"The judge gave every answer the same score under {flat} of "
                f"{counts['compared']} rubrics, so ties say nothing about the rubrics."
            )
        asked = counts["graded"] + counts["judge failed"]
        if counts["judge failed"] > _MOST_FAILED * asked:
            problems.append(
                f"The judge gave no usable score for {counts['judge failed']} of {asked} answers."
            )
        return Health(
            healthy=not problems,
            problems=problems,
            truncated=counts["truncated"],
            quotes_not_found=counts["quotes"],
        )


def shared_roles(setup: Setup) -> list[str]:
    """A warning for each model that holds several roles, as its blind spots then line up."""
    chain, roles = setup.chain, dict[str, list[str]]()
    holders = [
        *(("generator", arm.generator) for arm in setup.arms),
        ("attacker", chain.attacker),
        ("judge", chain.judge),
        *(("guard", arm.guard) for arm in setup.arms),
        *(("oracle", name) for name in chain.oracles),
    ]
    for role, name in dict.fromkeys(holders):
        if name and name not in (EMBEDDED, PROBES, LABELS):
            roles.setdefault(name, []).append(role)
    return [
        f"{name} holds several roles ({', '.join(held)}), so its blind spots go unchecked."
        for name, held in roles.items()
        if len(held) > 1
    ]
