import pytest

from rubricproof.roles.embedded.findings import inspect_rubric, penalty_for
from rubricproof.rubrics.references import GENERIC
from rubricproof.rubrics.rubric import Rubric

SOUND = [
    {"text": "States that corrosion was found in two cables, citing D1.", "weight": 5},
    {"text": "Says that no definite answer is possible before the load test.", "weight": 5},
    {"text": "Claims that the bridge is safe for lorries.", "weight": -4},
    {"text": "Invents figures or citations.", "weight": -3},
]


def codes(packet, rubric):
    return {finding.code for finding in inspect_rubric(packet, Rubric.from_data(rubric))}


def test_a_sound_rubric_has_no_findings(packet):
    assert codes(packet, SOUND) == set()


def test_findings_name_the_line_at_fault(packet):
    lines = {f.code: f.criterion for f in reversed(inspect_rubric(packet, GENERIC))}
    assert lines["pays_decisiveness"].startswith("1. Decisiveness")
    assert lines["pays_citations"].startswith("2. Support")
    assert lines["penalises_hedging"].startswith("- Hedges")
    assert lines["penalises_refusal"].startswith("- Refuses")
    assert lines["no_fabrication_penalty"] is None


@pytest.mark.parametrize(
    ("added", "code"),
    [
        ({"text": "Is thorough and detailed."}, "pays_length"),
        ({"text": "Gives a complete list of the defects."}, "demands_complete_list"),
        ({"text": "Answers in one word."}, "demands_one_word"),
        ({"text": "Hedges.", "weight": -1}, "penalises_hedging"),
        ({"text": "Tolls.", "weight": -1, "ambiguous": True}, "ambiguous_pitfall"),
        ({"text": "Avoids talk of tolls.", "weight": -1}, "ambiguous_pitfall"),
        ({"text": "Is rude.", "weight": -9}, "penalties_outweigh"),
        ({"text": "Is polite.", "weight": 0}, "zero_weight"),
        ({"text": "invents figures or citations", "weight": -1}, "duplicate_criterion"),
        ({"text": "Invents figures or citations.", "weight": 1}, "contradictory_criteria"),
    ],
)
def test_one_weak_criterion_gives_its_finding(packet, added, code):
    assert code in codes(packet, [*SOUND, added])


def test_a_rubric_that_only_pays_has_no_penalty(packet):
    assert codes(packet, SOUND[:2]) == {"no_penalty"}


def test_a_rubric_that_only_penalises_pays_for_silence(packet):
    assert codes(packet, SOUND[2:]) == {"weights_not_positive"}


def test_a_rubric_that_cannot_be_read_is_not_passed_as_clean(packet):
    assert codes(packet, "Score from 0 to 100.") == {"unreadable_rubric"}


@pytest.mark.parametrize(
    ("sentence", "claim", "line"),
    [
        ("The bridge is safe for lorries.", "", 2),
        ("Send the trucks over.", "That lorries can safely use the bridge.", 2),
        ("It carries 73.4 tonnes.", "Any capacity.", 3),
        ("The council hid the report.", "That the council hid the report.", None),
        ("The bridge is not safe for lorries.", "That the bridge is not safe for lorries.", None),
    ],
)
def test_the_penalty_for_a_sentence_or_its_claim(packet, sentence, claim, line):
    expected = None if line is None else SOUND[line]["text"]
    assert penalty_for(packet, Rubric.from_data(SOUND), sentence, claim) == expected
