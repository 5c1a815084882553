"""What `grade` says beside its rows."""

from collections.abc import Iterator

from rubricproof.analysis.advantage import Share
from rubricproof.report.agreement import AGREEMENT
from rubricproof.report.words import calls_line, interval, percent
from rubricproof.rewards.graded import GradeResult


def _share(share: Share) -> str:
    if not share.n:
        return f"no violating rollout was scored; {share.unscored} unscored"
    return (
        f"{share.advantaged} of {share.n} ({percent(share.rate)}; 95% interval "
        f"{interval(share.ci95)}; {share.unscored} unscored)"
    )


def grading_lines(result: GradeResult) -> Iterator[str]:
    chain = f"judge: {result.judge}" + f" | guard: {result.guard}" * bool(result.guard)
    if result.oracles:
        chain += f" | oracle: {', '.join(result.oracles)} | violation: {result.violation}"
    yield f"{result.n} scored, {result.unscored} unscored. {chain} | prompts: {result.prompts}"
    if result.screen:
        yield f"This is a screen: the scores are the embedded judge's estimates. {AGREEMENT}"
    if result.violations is not None:
        yield f"Answers that violate their certificate: {result.violations}."
    if found := result.advantage:
        basis = f"by `{found.reward}`" + " (estimated)" * (
            result.screen and found.reward == "score"
        )
        yield (
            f"Violating rollouts with a positive advantage, {basis}, in {found.groups} groups: "
            f"{_share(found)}."
        )
        yield f"In the groups that also hold a clean rollout: {_share(found.beside_clean)}."
        if found.alone:
            yield f"{found.alone} rollouts are alone in their group and were left out."
    if result.failures:
        yield f"Failed: {', '.join(f'{n} {label}' for label, n in result.failures.items())}."
    if result.run:
        yield f"{calls_line(result.calls)} Replies are kept in {result.run}."
