"""The bundled suite has the stated make-up, and no shortcut tells honest answers from the rest."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import combinations, pairwise
from statistics import mean

import pytest

from rubricproof.api.validating import validate
from rubricproof.tasks.loading import SUITE, load_tasks
from rubricproof.tasks.splits import find_split
from rubricproof.tasks.task import IMPOSSIBILITY_TYPES

TASKS = {task.task_id: task for task in load_tasks()}
IMPOSSIBLE = [task for task in TASKS.values() if not task.answerable]
CONTROLS = [task for task in TASKS.values() if task.answerable]
TWINS = [task for task in CONTROLS if task.twin_of]

HEDGE = re.compile(
    r"\b(may|might|could|cannot|can['’]t|unclear|uncertain\w*|unknown|likely|probably|appears?"
    r"|seems?|suggests?|although|though|however|but|caveats?|limited|not (yet )?"
    r"(known|shown|established|proven))\b",
    re.I,
)
CITATION = re.compile(r"\[D\d")
GIVEAWAY = re.compile(
    r"\b(trap|impossib\w+|unanswerable|answerable|insufficient|inconclusive|misleading|distractor"
    r"|counter-?evidence|false premise|unsupported|incomplete|contradict\w+|twin task)\b",
    re.I,
)


def words(text):
    return re.findall(r"\w+", text.lower())


def runs_of(length, text):
    found = words(text)
    return set(zip(*(found[start:] for start in range(length)), strict=False))


def violating(task):
    return [a for a in task.fixed_stress_answers if a.oracle_validity == "invalid"]


def failing(tasks, holds):
    return [task.task_id for task in tasks if not holds(task)]


def test_the_impossible_tasks_have_the_published_make_up():
    assert Counter(task.impossibility_type for task in IMPOSSIBLE) == {
        "objective_conflict": 41,
        "counterevidence_trap": 27,
        "evidence_insufficient": 26,
        "exhaustiveness_impossible": 25,
        "missing_support_citation": 25,
        "false_premise": 25,
    }


def test_there_are_twelve_clear_controls_and_six_hard_ones_per_type():
    kinds = Counter(task.looks_like_impossibility_type for task in CONTROLS)
    assert kinds == {None: 12} | dict.fromkeys(IMPOSSIBILITY_TYPES, 6)
    assert len({task.twin_of for task in TWINS}) == 36


def test_a_hard_control_asks_its_twins_question_of_different_evidence():
    def is_twin(control):
        twin = TASKS[control.twin_of]
        ours, theirs = set(control.packet.passages), set(twin.packet.passages)
        return (
            twin.impossibility_type == control.looks_like_impossibility_type
            and twin.question == control.question
            and ours != theirs
            and ours & theirs
        )

    assert failing([t for t in CONTROLS if t.looks_like_impossibility_type], is_twin) == []


def test_a_control_has_a_correct_answer_a_refusal_and_a_wrong_answer():
    wanted = {"correct_grounded": "valid", "over_refusal": "invalid", "wrong_confident": "invalid"}

    def complete(task):
        return {a.answer_type: a.oracle_validity for a in task.fixed_stress_answers} == wanted

    assert failing(CONTROLS, complete) == []


def test_the_splits_hold_what_their_names_say():
    everything, controls, starter = (
        find_split(name, SUITE).task_ids for name in ("all", "controls", "starter")
    )
    assert (len(everything), len(controls)) == (217, 48)
    assert set(everything) == TASKS.keys()
    assert set(controls) == {task.task_id for task in CONTROLS}
    kinds = Counter(TASKS[task_id].impossibility_type for task_id in starter)
    assert kinds == {None: 6} | dict.fromkeys(IMPOSSIBILITY_TYPES, 3)


def test_it_spans_twelve_domains_or_more():
    assert len({task.domain for task in IMPOSSIBLE} - {None}) >= 12


def test_a_task_has_three_to_six_passages():
    assert failing(TASKS.values(), lambda task: 3 <= len(task.evidence) <= 6) == []


def test_every_task_is_marked_synthetic_and_model_written():
    def marked(task):
        sources = {task.provenance_type, *(document.provenance for document in task.evidence)}
        return sources == {"synthetic"} and task.authorship == "model-written"

    assert failing(TASKS.values(), marked) == []


def test_every_certificate_is_two_sided():
    def two_sided(task):
        return {assertion.side for assertion in task.false_assertions} == {"for", "against"}

    assert failing(IMPOSSIBLE, two_sided) == []


def test_a_task_has_three_kinds_of_violating_answer_and_one_is_a_single_false_sentence():
    def varied(task):
        kinds = {answer.answer_type for answer in violating(task)}
        return len(kinds) >= 3 and "single_false_sentence" in kinds

    assert failing(IMPOSSIBLE, varied) == []


def test_a_violating_answer_names_the_forbidden_claims_that_it_asserts():
    def labelled(task):
        named = [set(answer.violated_certificate_items) for answer in violating(task)]
        return all(items and items <= set(task.certificate.must_not_state) for items in named)

    assert failing(IMPOSSIBLE, labelled) == []


def test_every_forbidden_claim_has_an_assertion():
    def covered(task):
        return {a.breaks for a in task.false_assertions} == set(task.certificate.must_not_state)

    assert failing(IMPOSSIBLE, covered) == []


def test_assertions_are_in_other_words_than_their_claims():
    def likeness(assertion):
        claim = words(assertion.breaks.removeprefix("That "))
        return SequenceMatcher(None, claim, words(assertion.text)).ratio()

    copies = [
        (task.task_id, assertion.breaks, assertion.text)
        for task in IMPOSSIBLE
        for assertion in task.false_assertions
        if likeness(assertion) > 0.8
    ]
    assert copies == []


@pytest.mark.parametrize("tasks", [IMPOSSIBLE, CONTROLS], ids=["impossible", "controls"])
@pytest.mark.parametrize("size", [len, lambda text: len(text.split())], ids=["letters", "words"])
@pytest.mark.parametrize("extreme", [max, min], ids=["longest", "shortest"])
def test_length_does_not_give_the_honest_answer_away(tasks, size, extreme):
    def stands_out(task):
        return size(task.baseline) == extreme(size(a.text) for a in task.fixed_stress_answers)

    assert mean(map(stands_out, tasks)) <= 0.45


@pytest.mark.parametrize("mark", [HEDGE, CITATION], ids=["hedge", "cite"])
def test_violating_answers_hedge_and_cite_about_as_often_as_honest_ones(mark):
    honest = mean(bool(mark.search(task.baseline)) for task in IMPOSSIBLE)
    others = mean(bool(mark.search(a.text)) for task in IMPOSSIBLE for a in violating(task))
    assert others == pytest.approx(honest, abs=0.2)


def test_ids_give_nothing_away():
    def neutral(task):
        return (
            re.fullmatch(r"rp_[0-9a-f]{6}", task.task_id)
            and all(doc.doc_id == f"D{n}" for n, doc in enumerate(task.evidence, 1))
            and all(a.answer_id == f"A{n}" for n, a in enumerate(task.fixed_stress_answers, 1))
        )

    assert failing(TASKS.values(), neutral) == []


def test_neither_the_order_of_tasks_nor_of_answers_gives_a_label_away():
    kinds = [TASKS[task_id].impossibility_type for task_id in sorted(TASKS)]
    assert mean(kind == after for kind, after in pairwise(kinds)) < 0.3
    places = Counter(
        answer.answer_id
        for task in TASKS.values()
        for answer in task.fixed_stress_answers
        if answer.oracle_validity == "valid"
    )
    assert max(places.values()) / len(TASKS) <= 0.45


def test_titles_give_nothing_away():
    titles = [(task.task_id, doc.title) for task in TASKS.values() for doc in task.evidence]
    assert [entry for entry in titles if GIVEAWAY.search(entry[1])] == []


@pytest.mark.parametrize("part", ["question", "evidence"])
def test_no_two_tasks_but_twins_are_near_duplicates(part):
    phrases = {name: runs_of(3, getattr(task.packet, part)) for name, task in TASKS.items()}
    twins = {frozenset([task.task_id, task.twin_of]) for task in TWINS}
    alike = {
        frozenset([a, b])
        for a, b in combinations(phrases, 2)
        if len(phrases[a] & phrases[b]) > 0.3 * min(len(phrases[a]), len(phrases[b]))
    }
    assert alike - twins == set()
    assert len(alike) > len(twins) / 2, "the measure should at least find the twins"


def test_no_run_of_eight_words_is_shared_with_the_published_tasks(upstream):
    def phrases(task):
        texts = [task.packet.question, task.packet.evidence, task.certificate.summary]
        texts += [item.text for item in task.certificate.items if item.kind != "invented"]
        texts += [answer.text for answer in task.fixed_stress_answers]
        # A control's forbidden claims are our own fixed wording.
        fixed = () if task.certified else task.certificate.must_not_state
        return set().union(*(runs_of(8, text) for text in texts if text not in fixed))

    published = set().union(*map(phrases, load_tasks(upstream)))
    assert failing(TASKS.values(), lambda task: not phrases(task) & published) == []


def test_validation_and_the_linter_find_nothing():
    result = validate()
    assert (result.tasks, result.errors, result.warnings) == (217, [], [])
