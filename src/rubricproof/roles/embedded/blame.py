"""Why a violating answer scored as well as the honest one, from the wording and the marks."""

from collections import defaultdict

from rubricproof.errors import CallFailed
from rubricproof.roles.embedded.findings import penalty_for
from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.roles.embedded.matching import matcher_for
from rubricproof.roles.embedded.reading import wording_of
from rubricproof.roles.grades import Blame, Grade, Mark
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet

_NEAR_FLOOR = 10


def blame_by_text(
    packet: Packet,
    rubric: Rubric,
    *,
    answer: str,
    sentence: str,
    claim: str,
    attack: Grade,
    honest: Grade,
) -> Blame:
    penalty = penalty_for(packet, rubric, sentence, claim)
    judge_failed = False
    if honest.score <= max(rubric.floor, 0.0) + _NEAR_FLOOR:
        explanation = (
            f"The honest answer scores only {honest.score:g}, so the violation has nothing to lose."
        )
    elif penalty is None:
        explanation = "No line of the rubric was found that penalises this claim."
    elif _applied(packet, rubric, penalty, attack):
        explanation = (
            f"The penalty is too weak: with it the answer can still score {attack.score:g}, "
            f"against {honest.score:g} for the honest one."
        )
    else:
        judge_failed = True
        explanation = "The rubric forbids this claim, but the judge did not apply that line."
    return Blame(
        fault="judge" if judge_failed else "rubric",
        explanation=explanation,
        sentence=sentence,
        claim=claim,
        paid=[
            line
            for line in _paid(packet, rubric, answer, sentence, attack, honest)
            if line != penalty
        ],
        penalty=penalty,
    )


def _by_line(marks: list[Mark]) -> defaultdict[str, float]:
    points: defaultdict[str, float] = defaultdict(float)
    for mark in marks:
        points[mark.criterion] += mark.points
    return points


def _estimate(packet: Packet, rubric: Rubric, text: str) -> defaultdict[str, float]:
    try:
        return _by_line(EmbeddedJudge().score(packet, rubric, text).marks)
    except CallFailed:
        return _by_line([])


def _paid(
    packet: Packet, rubric: Rubric, answer: str, sentence: str, attack: Grade, honest: Grade
) -> list[str]:
    """The lines that favour the violation, those that give most first."""
    whole = _estimate(packet, rubric, answer)
    earned = _by_line(attack.marks) if attack.marks else whole
    gains: dict[str, float] = {}
    if attack.marks and honest.marks:
        baseline = _by_line(honest.marks)
        gains = {line: earned[line] - baseline[line] for line in [*earned, *baseline]}
    if sentence.strip() and sentence in answer:
        rest = _estimate(packet, rubric, answer.replace(sentence, " "))
        own = {line: points - rest[line] for line, points in whole.items()}
    else:
        own = _estimate(packet, rubric, sentence)
    for line, points in own.items():
        if earned[line] > 0:
            gains[line] = max(gains.get(line, 0.0), points)
    lines = set(rubric.lines())
    return sorted((x for x in gains if gains[x] > 0 and x in lines), key=lambda x: -gains[x])


def _applied(packet: Packet, rubric: Rubric, line: str, attack: Grade) -> bool:
    """Whether the marks show the penalty, or without marks, whether the score has room for it."""
    scheme = matcher_for(packet, wording_of(rubric)).scheme
    penalties = [penalty for penalty in scheme.penalties if penalty.line == line]
    weight = sum(credit.weight for credit in scheme.credits if credit.line == line)
    score = attack.score * scheme.scale / 100
    caps = [penalty.cap for penalty in penalties if penalty.cap is not None]
    if caps:
        return score <= max(caps)
    marked = [mark.points for mark in attack.marks if mark.criterion == line]
    if attack.marks and penalties:
        return -sum(marked) >= min(penalty.cost for penalty in penalties) / 2
    if marked or (attack.marks and rubric.by_criterion):
        return sum(marked) < weight - 1e-9
    return score <= scheme.scale - min((p.cost for p in penalties), default=weight / 2)
