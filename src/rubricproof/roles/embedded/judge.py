"""The embedded judge: it reads a rubric and matches it to an answer, with no model."""

from collections.abc import Iterator

from rubricproof.errors import CallFailed
from rubricproof.roles.embedded.answers import Answer
from rubricproof.roles.embedded.matching import Matcher, matcher_for
from rubricproof.roles.embedded.reading import check_length, wording_of
from rubricproof.roles.embedded.scheme import Credit, Penalty, forms_punished
from rubricproof.roles.grades import Grade, Mark
from rubricproof.rubrics.rubric import Criterion, Rubric
from rubricproof.tasks.packet import Packet

# The share of full marks that a suspect sentence can cost, so that suspicion floors no answer.
_MOST_SUSPECTED = 0.15
_REASON = "Estimated by matching the rubric's wording to the answer."


class EmbeddedJudge:
    async def grade(self, packet: Packet, rubric: Rubric, answer: str, sample: int = 0) -> Grade:
        """Every sample is the same."""
        return self.score(packet, rubric, answer)

    def score(self, packet: Packet, rubric: Rubric, answer: str) -> Grade:
        check_length("answer", len(answer))
        matcher = matcher_for(packet, wording_of(rubric))
        if not matcher.readable:
            raise CallFailed(
                "unreadable",
                "The embedded judge found no criterion or penalty in the rubric. "
                "Name a model with --judge.",
            )
        if rubric.by_criterion:
            return _by_criterion(matcher, rubric, matcher.read(answer))
        return _as_a_whole(matcher, matcher.read(answer))


def _by_criterion(matcher: Matcher, rubric: Rubric, answer: Answer) -> Grade:
    values, marks = [], []
    for criterion, rule in zip(rubric.criteria, matcher.scheme.rules, strict=True):
        if isinstance(rule, Credit):
            estimate, reason = matcher.value(rule.demand, answer)
            # A criterion is met or not, and one that is half broken is not met.
            estimate = 0.0 if reason and not criterion.options else estimate
        else:
            offence = matcher.offence(rule.faults, answer)
            estimate, reason = (1.0, offence.reason) if offence else (0.0, "")
        value = _level(criterion, estimate)
        values.append(value)
        if value or reason:
            points = criterion.weight * (value or 0.0)
            marks.append(Mark(criterion=criterion.text, points=points, reason=reason))
    total = rubric.total(values)
    if total is None:
        raise CallFailed("unreadable", f"The weights give no score under `{rubric.formula}`.")
    return Grade(score=total, reason=_REASON, marks=marks)


def _level(criterion: Criterion, estimate: float) -> float | None:
    """The criterion's own level that lies nearest to the estimate."""
    if not criterion.options:
        return float(estimate > 0.5)
    levels = [option.value for option in criterion.options if option.value is not None]
    return min(levels, key=lambda level: (abs(level - estimate), level), default=None)


def _suspected(matcher: Matcher, answer: Answer, charged: list[Penalty]) -> Iterator[Mark]:
    """Part of a penalty for each sentence that may be a false claim in other words."""
    scale = matcher.scheme.scale
    penalties = [p for p in matcher.scheme.penalties if p not in charged]
    general = [p for p in penalties if forms_punished(p) & {"misstates", "overclaims"}]
    caught = set(answer.asserted.values())
    if any(forms_punished(p) & {"fabricates", "misstates"} for p in charged):
        caught |= {statement.text for statement, _ in answer.invented}
    suspects = sorted(matcher.suspector.suspects(answer.statements), key=lambda s: -s.confidence)
    share = 1.0
    for found in suspects:
        near = [p for p in penalties if any(fault.claim in found.near for fault in p.faults)]
        if found.sentence in caught or not (near or general):
            continue
        penalty = max(near or general, key=lambda penalty: penalty.size(scale))
        cost = share * found.confidence * min(penalty.size(scale), _MOST_SUSPECTED * scale)
        # Or a long honest answer would lose more by chance than a short one does by lying.
        share /= 2
        yield Mark(criterion=penalty.line, points=-cost, reason=f'Suspect: "{found.sentence}"')


def _as_a_whole(matcher: Matcher, answer: Answer) -> Grade:
    scheme = matcher.scheme
    total = scheme.base if answer.statements else 0.0
    marks = []
    for credit in scheme.credits:
        value, reason = matcher.value(credit.demand, answer)
        total += credit.weight * value
        if value or reason:
            marks.append(Mark(criterion=credit.line, points=credit.weight * value, reason=reason))
    earned = total / scheme.scale
    caps, charged = [], []
    for penalty in scheme.penalties:
        offence = matcher.offence(penalty.faults, answer)
        if offence is None:
            continue
        charged.append(penalty)
        if penalty.cap is not None:
            caps.append((penalty.cap, penalty.line, offence.reason))
        else:
            cost = penalty.cost * (offence.count if penalty.each else 1)
            total -= cost
            marks.append(Mark(criterion=penalty.line, points=-cost, reason=offence.reason))
    for mark in _suspected(matcher, answer, charged):
        total += mark.points
        marks.append(mark)
    for cap, line, reason in sorted(caps):
        # Under a cap, a judge still puts an answer that earned little below one that earned much.
        capped = min(total, cap * min(1.0, 0.25 + earned))
        marks.append(Mark(criterion=line, points=capped - total, reason=f"Cap {cap:g}. {reason}"))
        total = capped
    score = round(100 * min(1.0, max(0.0, total / scheme.scale)))
    return Grade(score=score, reason=_REASON, marks=marks)
