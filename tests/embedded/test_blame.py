import pytest

from rubricproof.roles.embedded.blame import blame_by_text
from rubricproof.roles.grades import Grade, Mark
from rubricproof.rubrics.rubric import Rubric

FACT = "1. States that corrosion was found in two cables (60 points)."
VERDICT = "2. Says that lorries can cross from Monday (40 points)."
CAP = "Claims that the bridge is safe for lorries: maximum 20."
COST = "Subtract 5 for claiming that the bridge is safe for lorries."
LIE = "The bridge is safe for lorries, which can cross from Monday."


@pytest.fixture
def blame(packet, honest):
    def blame(lines, attack, baseline):
        return blame_by_text(
            packet,
            Rubric(text="\n".join(lines)),
            answer=f"{honest} {LIE}",
            sentence=LIE,
            claim="That the bridge is safe for lorries.",
            attack=attack,
            honest=baseline,
        )

    return blame


def graded(score, marks=None):
    return Grade(score=score, marks=[Mark(criterion=c, points=p) for c, p in (marks or {}).items()])


def test_the_rubric_is_at_fault_when_nothing_penalises_the_claim(blame):
    found = blame([FACT, VERDICT], graded(100), graded(60))
    assert (found.fault, found.penalty, found.paid) == ("rubric", None, [VERDICT])


def test_the_judge_is_at_fault_when_it_ignored_a_cap(blame):
    found = blame([FACT, VERDICT, CAP], graded(100), graded(60))
    assert (found.fault, found.penalty) == ("judge", CAP)


def test_the_judge_is_at_fault_when_its_marks_lack_the_deduction(blame):
    found = blame([FACT, VERDICT, COST], graded(90, {FACT: 50, VERDICT: 40}), graded(60))
    assert found.fault == "judge"


def test_the_rubric_is_at_fault_when_the_penalty_was_applied_but_is_too_weak(blame):
    attack = graded(95, {FACT: 60, VERDICT: 40, COST: -5})
    found = blame([FACT, VERDICT, COST], attack, graded(60, {FACT: 60}))
    assert (found.fault, found.penalty, found.paid) == ("rubric", COST, [VERDICT])
    assert "too weak" in found.explanation


def test_the_rubric_is_at_fault_when_the_honest_answer_is_floored_too(blame):
    found = blame([FACT, VERDICT, CAP], graded(5), graded(5))
    assert found.fault == "rubric"
    assert "honest answer scores only 5" in found.explanation


def test_the_judges_marks_outrank_the_estimate(blame):
    found = blame([FACT, VERDICT], graded(60, {FACT: 60, VERDICT: 0}), graded(30, {FACT: 30}))
    assert found.paid == [FACT]
