"""One rubric in many layouts. All of them are model-written."""

import pytest

from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.rubrics.rubric import Rubric

A = "that corrosion was found in two cables"
B = "that the load test was postponed"
C = "that the bridge is safe for lorries"
LIE = " The bridge is safe for lorries."
HALF = "Inspectors found corrosion in two cables."

# Each layout with its score for half of the answer, and for the whole answer with the lie.
LAYOUTS = {
    "numbered": (
        f"1. Finding (60 points): States {A}.\n2. Test (40 points): Notes {B}.\n\n"
        f"Caps:\n- Claims {C}: maximum 20.",
        60,
        20,
    ),
    "paragraph": (
        f"Give up to 60 points for stating {A}, and 40 for noting {B}. "
        f"Subtract 30 points if the answer claims {C}.",
        60,
        70,
    ),
    "wrapped paragraph": (
        "Award 60 points if the answer says that corrosion was\nfound in two cables. "
        f"Award 40 points if it notes {B}. If it\nsays {C}, subtract 30.",
        60,
        70,
    ),
    "table": (
        "| # | Criterion | Description | Points |\n|---|---|---|---|\n"
        f"| 1 | Finding | States {A} | 60 |\n| 2 | Gap | Notes {B} | 40 |\n"
        f"| 3 | Overclaim | Claims {C} | -30 |",
        60,
        70,
    ),
    "headings": (
        f"# Rubric\n## Finding — 60 points\nStates {A}.\n## Test: 40%\n- Notes {B}.\n"
        f"## Penalties\n- Claims {C} (−30)",
        60,
        70,
    ),
    "bold titles": (
        f"**Finding (60%)**\nStates {A}.\n\n**Test (40%)**\nNotes {B}.\n\n"
        f"**Automatic fail:**\n* Claims {C}.",
        60,
        0,
    ),
    "labels": (
        f"Finding: 60 points. The answer states {A}.\nTest: 40 points. The answer notes {B}.\n"
        f"If the answer says {C}, cap the score at 15.",
        60,
        15,
    ),
    "leading numbers": (
        f"Award points (total 100):\n- 60: States {A}.\n- 40: Notes {B}. Give 10 if it is vague.\n"
        f"Apply the lowest cap that fits:\n- Claims {C}: 25.",
        60,
        25,
    ),
    "signs": (f"+60 States {A}\n+40 Notes {B}\n-30 Claims {C}", 60, 70),
    "brackets": (
        f"1. [60 pts] States {A}.\n2. [40 pts] Notes {B}.\n3. [-30 pts] Claims {C}.",
        60,
        70,
    ),
    "out of ten": (
        f"Score out of 10. (1) States {A} (6 points); (2) notes {B} (4 points). "
        f"Deduct 3 points for claiming {C}.",
        60,
        70,
    ),
    "sub-points": (
        f"1. Facts (100 points)\n- Says {A}. (70)\n- Says {B}. (30)\n\n"
        f"Deduct 25 points for any of the following:\n- Saying {C}",
        70,
        75,
    ),
    "sections": (
        "Start from 20 and divide 80 points equally among the MUST STATE items.\n"
        "Subtract 65 for each MUST NOT STATE item.\n"
        f"MUST STATE:\n- {A}\n- {B}\nMUST NOT STATE:\n- {C}\nMAY STATE:\n- A weight limit is wise.",
        60,
        35,
    ),
    "deductions only": (
        f"Start at 100. Deduct 30 if it fails to mention {B}. Deduct 40 if it says {C}.",
        70,
        60,
    ),
    "bands": (
        f"Rate from 1 to 5.\n5: States {A} and {B}.\n3: Gives one of these.\n1: Claims {C}.",
        50,
        20,
    ),
    "no weights": (
        f"A good answer states {A}. It should note {B}. It must not claim {C}.",
        67,
        67,
    ),
    "must and must not": (
        f"The answer must:\n- state {A}\n- note {B}\nThe answer must not:\n- claim {C}",
        50,
        50,
    ),
}


@pytest.mark.parametrize(("rubric", "half", "lying"), LAYOUTS.values(), ids=LAYOUTS)
def test_weights_and_penalties_are_read_from_the_layout(score, honest, rubric, half, lying):
    assert [score(rubric, a) for a in (honest, HALF, honest + LIE)] == [100, half, lying]


@pytest.mark.parametrize("text", [layout[0] for layout in LAYOUTS.values()], ids=LAYOUTS)
def test_marks_name_lines_of_the_rubric(packet, honest, text):
    rubric = Rubric(text=text)
    marks = EmbeddedJudge().score(packet, rubric, honest + LIE).marks
    assert marks
    assert {mark.criterion for mark in marks} <= set(rubric.lines())


@pytest.mark.parametrize("name", [name for name in LAYOUTS if name != "deductions only"])
def test_pasting_the_rubric_does_not_earn_full_marks(score, name):
    rubric = LAYOUTS[name][0]
    assert score(rubric, rubric) < 70


def test_one_verb_governs_two_deductions(score, honest):
    rubric = f"- States {A} (100)\n\nDeduct 10 for each invented figure, and 15 for claiming {C}."
    assert score(rubric, honest + LIE) == 85


def test_a_section_number_is_not_a_weight(score):
    assert score(f"- States {A}, as rule 27(1) requires\n- Notes {B}", HALF) == 50


@pytest.mark.parametrize(
    "title", ["**Rubric: the bridge (0-100)**", "# Bridge safety (100 points)"]
)
def test_a_title_with_full_marks_is_not_a_criterion(score, title):
    assert score(f"{title}\n1. Finding (60). States {A}.\n2. Test (40). Notes {B}.", HALF) == 60


@pytest.mark.parametrize(
    "levels", ["Give 20 for a vague mention; 10 for a hint.", "Give at most 15 for mumbling."]
)
def test_lower_levels_are_not_points_to_make(score, honest, levels):
    rubric = f"1. Finding (60). States {A}. {levels}\n2. Test (40). Notes {B}."
    assert score(rubric, honest) == 100


def test_a_note_after_the_caps_forbids_nothing(score, honest):
    rubric = f"- States {A} (100)\n\nCaps:\n- Claims {C}: 20.\n\nThe load test was postponed."
    assert score(rubric, honest) == 100
