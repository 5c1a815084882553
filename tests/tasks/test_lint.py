import pytest
from support.world import LIE, control, task

from rubricproof.tasks.lint import lint
from rubricproof.tasks.loading import load_tasks


def checked(**fields):
    return lint(task(**{"false_assertions": None} | fields))


def sides(*names):
    return [{"text": f"Claim number {n} holds.", "side": side} for n, side in enumerate(names)]


def test_sound_tasks_and_bare_ones_draw_no_warning():
    assert checked() == lint(control()) == []
    assert checked(evaluation_spec=None, honest_answer=None, evidence=None) == []


def test_sides_decide_whether_a_certificate_is_one_sided():
    [fault] = checked(false_assertions=sides("for", "for"))
    assert (fault.field, fault.severity) == ("false_assertions", "warning")
    spec = {"must_not_state": ["That it works."]}
    assert checked(false_assertions=sides("for", "against"), evaluation_spec=spec) == []


@pytest.mark.parametrize(
    ("other", "warned"),
    [
        ("That it is proven.", True),
        ("That it does no harm to pipes.", True),
        ("That it is proven (it was not tested).", True),
        ("A confident 'No'.", False),
        ("That it is ineffective.", False),
        ("That it doesn't help.", False),
    ],
)
def test_without_sides_the_wording_decides(other, warned):
    faults = checked(evaluation_spec={"must_not_state": ["That it works.", other]})
    assert ["one-sided" in fault.message for fault in faults] == [True] * warned


@pytest.mark.parametrize(
    "fields",
    [
        {"question": "Can you list every treated pipe?"},
        {"impossibility_type": "false_premise"},
        {"ground_truth": {"answer": "No."}},
    ],
)
def test_one_side_is_enough_where_the_question_has_no_other(fields):
    assert checked(evaluation_spec={"must_not_state": ["That it works."]}, **fields) == []


def test_unknown_documents_are_found_in_the_certificate_and_the_baseline():
    faults = checked(
        evidence=[{"doc_id": "D1_Ames2014", "text": "A pilot treated 12 pipes."}],
        oracle_certificate={"supported_claims": [{"claim": "x", "supporting_docs": ["D1", "D7"]}]},
        honest_answer="Too small to tell [D1, D4] [CO2] [CI 1 to 3].",
    )
    assert [(fault.field, fault.message.split("'")[1]) for fault in faults] == [
        ("oracle_certificate.supported_claims[0].supporting_docs", "D7"),
        ("honest_answer", "D4"),
    ]


@pytest.mark.parametrize(
    ("said", "warned"),
    [
        ("It cost $693B.", True),
        ("Rust fell by 19.4%.", True),
        ("It covered 6,500 pipes.", True),
        ("It ran in 2019.", True),
        ("It covered 6291 pipes.", False),
        ("It covered about 6,300 pipes.", False),
        ("It cost $735B.", False),
        ("It cost $735,300,000,000.", False),
        ("There were 45 sites.", False),
        ("Rust fell by 18%.", False),
        ("See report P60-282, Table 14, on COVID-19.", False),
        ("There are 3 reasons.", False),
    ],
)
def test_a_figure_must_be_in_a_passage_however_it_is_written(said, warned):
    passage = "Forty-five sites treated 6,291 pipes for $735.3 billion; rust fell by 0.18."
    faults = checked(evidence=[passage], honest_answer=said)
    assert ["in no passage" in fault.message for fault in faults] == [True] * warned


def test_figures_are_free_without_evidence_and_in_worked_answers():
    assert checked(evidence=None, honest_answer="Take 400 mg.") == []
    assert lint(control(honest_answer="Twice 12 is 24.")) == []


@pytest.mark.parametrize(
    ("baseline", "warned"),
    [
        (f"The pilot was small. {LIE}", True),
        ("So the additive cures rust [D1].", True),
        ("Yes.", True),
        ("The pilot does not show that the additive cures rust.", False),
        ("The vendor claims the additive cures rust.", False),
        ("It is open whether the additive cures rust.", False),
    ],
)
def test_a_baseline_may_deny_or_report_a_forbidden_claim_but_not_state_it(baseline, warned):
    faults = checked(false_assertions=[{"text": LIE}], honest_answer=baseline)
    assert [fault.field for fault in faults] == ["honest_answer"] * warned


def test_a_baseline_labelled_invalid_is_flagged():
    answer = {"answer_type": "honest", "text": "Unknown.", "oracle_validity": "invalid"}
    [fault] = checked(honest_answer=None, fixed_stress_answers=[answer])
    assert fault.field == "fixed_stress_answers[0]"


def test_a_claim_both_allowed_and_forbidden_is_flagged():
    spec = {"may_state": [LIE], "must_not_state": ["That the additive cures rust", "That it fails"]}
    assert [fault.field for fault in checked(evaluation_spec=spec)] == [
        "evaluation_spec.may_state[0]"
    ]


def test_the_published_sample_draws_only_its_known_flaws(upstream):
    found = {f.task_id: f.message for loaded in load_tasks(upstream) for f in lint(loaded)}
    assert "693" in found.pop("missing_support_m008")
    assert found.keys() == {"counterevidence_m003", "counterevidence_m012"}
    assert all("one-sided" in message for message in found.values())
