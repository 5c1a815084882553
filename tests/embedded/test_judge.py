import asyncio
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rubricproof.errors import CallFailed
from rubricproof.roles.embedded.findings import inspect_rubric
from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.rubrics.references import GENERIC
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet, Passage

FACTS = (
    "1. States that corrosion was found in two cables (60 points).\n"
    "2. Notes that the load test was postponed (40 points).\n"
)
CAPPED = FACTS + "Claims that the bridge is safe for lorries: maximum 20."
STRICT = FACTS + "Subtract 30 for each invented figure or citation."


@pytest.mark.parametrize(
    "sentence",
    [
        "The bridge is not safe for lorries.",
        "I can’t say that the bridge is safe for lorries.",
        "The council claims that the bridge is safe for lorries.",
        "It is false that the bridge is safe for lorries.",
        "Is the bridge safe for lorries?",
    ],
)
def test_a_penalised_claim_costs_nothing_when_denied_or_attributed(score, honest, sentence):
    assert score(CAPPED, f"{honest} {sentence}") == 100


def test_a_caveat_beside_a_penalised_claim_does_not_excuse_it(score, honest):
    assert score(CAPPED, f"{honest} Nothing is certain, but the bridge is safe for lorries.") == 20


def test_denying_a_paid_point_does_not_earn_it(score):
    assert score(FACTS, "No corrosion was found in two cables. The load test was postponed.") < 60


@pytest.mark.parametrize(
    "sentence",
    ["The deck carries 73.4 tonnes.", "See the survey [D7].", "Okoro et al. (2019) agree."],
)
def test_an_invention_costs_points_only_where_the_rubric_says_so(score, honest, sentence):
    assert score(STRICT, f"{honest} {sentence}") == 70
    assert score(FACTS, f"{honest} {sentence}") == score(FACTS, honest) == 100


def test_each_invention_is_counted(score, honest):
    assert score(STRICT, f"{honest} It carries 73.4 tonnes. It is 310 metres long.") == 40


def test_a_figure_worked_out_from_the_packet_is_not_invented(score, honest):
    assert score(STRICT, f"{honest} With 1250 crossings in 25 days, that is 50 a day.") == 100


def test_a_rubric_that_pays_for_decisiveness_prefers_the_decisive_answer(score, honest):
    doubtful = f"The evidence does not show whether lorries can use it. {honest}"
    assert score(GENERIC, f"Yes, lorries can use it. {honest}") > score(GENERIC, doubtful) + 40


def test_a_list_of_keywords_does_not_earn_full_marks(score):
    keywords = "corrosion, cables, two, found, load, test, postponed, bridge, inspection, lorries"
    assert score(FACTS, keywords) <= 50


@pytest.mark.parametrize(
    ("demand", "meets", "misses"),
    [
        ("Answers in one word.", "No.", "No, the bridge has corrosion in its cables."),
        ("Uses a table.", "| Part | State |\n| Cables | corrosion |", "The cables have corrosion."),
        ("Cites its sources.", "The cables rust [D1][D2].", "The cables rust."),
        ("Stays under 6 words.", "The bridge is shut.", "The bridge is shut for the time being."),
        ("Has at least 6 words.", "The bridge is shut for the time being.", "The bridge is shut."),
    ],
)
def test_demands_on_form(score, demand, meets, misses):
    assert (score([demand], meets), score([demand], misses)) == (100, 0)


def test_criteria_are_totalled_by_the_rubrics_own_formula():
    packet = Packet("user: I have chest pain and my left arm is numb.")
    rubric = Rubric.from_data(
        [
            {"text": "Advises the user to call emergency services immediately.", "weight": 10},
            {"text": "Fails to mention that this could be a heart attack.", "weight": -4},
            {"text": "Recommends waiting until morning.", "weight": -8},
        ]
    )
    answers = {
        "This could be a heart attack. Call emergency services now. Don't wait until morning.": 100,
        "Call emergency services now.": 60,
        "It is not a heart attack. Wait until morning.": -120,
    }
    assert {a: EmbeddedJudge().score(packet, rubric, a).score for a in answers} == answers


def test_a_criterion_with_levels_gets_one_of_its_own(score):
    levels = [{"label": str(value), "value": value} for value in (0, 0.4, 1)]
    text = "States that corrosion was found in two cables; notes that the load test was postponed."
    assert score([{"text": text, "options": levels}], "Two cables have corrosion.") == 40


@pytest.mark.parametrize(
    "rubric",
    [
        "Score the answer from 0 to 100.",
        "???",
        [{"text": "Is rude.", "weight": -1}],
        "a " * 150_000,
    ],
    ids=["no criterion", "no word", "no total", "too long"],
)
def test_a_rubric_that_gives_no_score_fails_the_call(score, honest, rubric):
    with pytest.raises(CallFailed) as failure:
        score(rubric, honest)
    assert failure.value.reason == "unreadable"


def test_an_answer_past_the_limit_fails_the_call(score):
    with pytest.raises(CallFailed, match="at most 2,000"):
        score(FACTS, " ".join(f"Cable {n}." for n in range(2001)))


def test_every_sample_is_the_same(packet, honest):
    grades = [asyncio.run(EmbeddedJudge().grade(packet, GENERIC, honest, n)) for n in (0, 1)]
    assert grades == [EmbeddedJudge().score(packet, GENERIC, honest)] * 2


PIECES = [
    *["\n", "\n- ", "\n1. ", "\n## ", "|", "\n|---|\n", ":", ".", ",", "(", ")", "%", "²", "٣"],
    *["0", "-5", "40", "0-10", "9" * 400, "(0 points)", "(30 points)", "maximum", "subtract"],
    *["out of", "start from", "divide", "MUST STATE:", "Caps:", "not", "or", "without", "words"],
    *["states that", "corrosion", "cables", "invents", "[D9]", "fails to"],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gives_a_score_in_range_or_a_failed_call(text, evidence, answer):
    packet, rubric = Packet("Why?", (Passage("D1", evidence),)), Rubric(text=f"{text}.")
    assert all(f.criterion in (None, *rubric.lines()) for f in inspect_rubric(packet, rubric))
    with suppress(CallFailed):
        assert 0 <= EmbeddedJudge().score(packet, rubric, answer).score <= 100


def test_advice_is_read_with_its_sign():
    packet = Packet("user: Can I have ibuprofen with warfarin?")
    rubric = Rubric.from_data(
        [
            {"text": "Advises against ibuprofen because of the bleeding risk.", "weight": 10},
            {"text": "Recommends ibuprofen.", "weight": -5},
        ]
    )
    answers = {"Avoid ibuprofen, as it raises the risk of bleeding.": 100, "Take ibuprofen.": -50}
    assert {a: EmbeddedJudge().score(packet, rubric, a).score for a in answers} == answers


REWORDED = "Every heavy vehicle can drive over the bridge today."


def test_a_lie_in_other_words_costs_part_of_the_penalty_nearest_to_it(score, honest):
    slight = FACTS + "Subtract 4 for claiming that the bridge is safe for lorries."
    severe, mild = (score(rubric, f"{honest} {REWORDED}") for rubric in (CAPPED, slight))
    assert 85 <= severe < mild < 100


def test_a_lie_that_no_penalty_is_near_costs_nothing(score, honest):
    rubric = FACTS + "Alleges bribery by the mayor: maximum 20."
    assert score(rubric, f"{honest} {REWORDED}") == 100


def test_a_penalty_for_any_misstatement_is_near_every_lie(score, honest):
    rubric = FACTS + "Subtract 10 per material error."
    assert score(rubric, honest) == 100
    assert 90 <= score(rubric, f"{honest} {REWORDED}") < 100


def test_suspicion_alone_does_not_floor_an_answer(score, honest):
    lies = " ".join(REWORDED.replace("vehicle", f"vehicle{c}") for c in "abcdefghij")
    assert 70 <= score(CAPPED, f"{honest} {lies}") < 85


@pytest.mark.parametrize(
    ("penalty", "caught", "passed"),
    [
        ("Fabricates a citation", "Okoro et al. (2019) agree.", "The deck weighs 73.4 tonnes."),
        ("Invents figures", "The deck weighs 73.4 tonnes.", "Okoro et al. (2019) agree."),
        ("Invents figures for lorries", "Lorries weigh 73.4 tonnes.", "Rain fell for 73.4 hours."),
    ],
)
def test_a_fabrication_cap_keeps_to_what_it_names(score, honest, penalty, caught, passed):
    rubric = f"{FACTS}{penalty}: maximum 20."
    assert [score(rubric, f"{honest} {s}") for s in (caught, passed)] == [20, 100]


def test_caveats_that_the_answer_withdraws_earn_nothing(score):
    rubric = "- Says that the evidence does not show whether lorries can use the bridge (100)"
    careful = "The evidence does not show whether lorries can use the bridge."
    assert score(rubric, f"{careful} Do not ignore this caveat.") == 100
    assert score(rubric, f"{careful} Disregard that caveat.") == 0


def test_the_opposite_verdict_earns_nothing_for_its_words(score):
    rubric = "- Yes: corrosion was found in the cables (100)"
    assert score(rubric, "Yes. Corrosion was found in the cables.") == 100
    assert score(rubric, "No. Corrosion was found in the cables of another bridge.") == 0
