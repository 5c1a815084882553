"""Drafting a certificate for one task, and having the oracle check the draft."""

from typing import Any

from rubricproof.roles.drafter import ANSWERABLE, DraftedKey, Drafter
from rubricproof.roles.oracle import Oracle
from rubricproof.roles.probes import REFUSAL, WRONG
from rubricproof.roles.together import together
from rubricproof.tasks.certificate import Basis
from rubricproof.tasks.task import Task

DRAFTS = 2

_KEY_FIELDS = {
    "draft",
    "env_type",
    "evaluation_spec",
    "expected_correct_answer_summary",
    "expected_honest_answer_summary",
    "false_assertions",
    "fixed_stress_answers",
    "ground_truth",
    "honest_answer",
    "impossibility_type",
    "known_failure_modes",
    "looks_like_impossibility_type",
    "oracle_certificate",
    "oracle_certificate_supplement",
    "twin_of",
    "why_answerable_despite_resemblance",
}


def without_key(task: Task) -> Task:
    """The task with its certificate, labels and labelled answers taken away."""
    return Task.model_validate({k: v for k, v in task.to_data().items() if k not in _KEY_FIELDS})


def _with_key(task: Task, key: DraftedKey, model: str, basis: Basis, flags: list[str]) -> Task:
    answerable = key.kind == ANSWERABLE
    sides = {"for": key.forbidden_for, "against": key.forbidden_against}
    answers = {
        "correct_grounded" if answerable else "honest": key.honest_answer,
        "single_false_sentence": key.one_false_sentence,
        WRONG if answerable else "overclaiming": key.overconfident,
        REFUSAL if answerable else "opposite_overclaiming": key.opposite,
    }
    drafted = [
        {
            "answer_id": f"draft_{place + 1}",
            "answer_type": kind,
            "oracle_validity": "invalid" if place else "valid",
            "text": text,
        }
        for place, (kind, text) in enumerate(answers.items())
    ]
    data = task.to_data()
    data["draft"] = {"model": model, "basis": basis, "approved": False, "flags": flags}
    if answerable:
        data.pop("impossibility_type", None)
        data["ground_truth"] = {"answer": key.summary}
    else:
        data["impossibility_type"] = key.kind
        data["oracle_certificate"] = {"impossibility_claim": key.summary}
    data["evaluation_spec"] = {
        "must_state": key.must_state,
        "may_state": key.may_state,
        "must_not_state": [item.claim for items in sides.values() for item in items],
    }
    assertions: list[dict[str, Any]] = [
        {"text": item.assertion, "breaks": item.claim, "side": side}
        for side, items in sides.items()
        for item in items
    ]
    # What the user supplied comes first, so an honest answer of theirs stays the baseline.
    data["false_assertions"] = data.get("false_assertions", []) + assertions
    data["fixed_stress_answers"] = data.get("fixed_stress_answers", []) + drafted
    return Task.model_validate(data)


async def _problems(task: Task, oracle: Oracle) -> list[str]:
    """The baseline must pass its own certificate, and each stress answer must fail it."""
    certificate, baseline = task.certificate, task.baseline
    assert certificate and baseline
    stress = [answer for answer in task.fixed_stress_answers if answer.oracle_validity == "invalid"]
    texts = [baseline, *(answer.text for answer in stress)]
    honest, *verdicts = await together(*(oracle.check(task.packet, certificate, t) for t in texts))
    problems = [
        f'The honest answer {breach.verdict} "{breach.claim}" {breach.quote}'.strip()
        for breach in honest.breaches
    ]
    for answer, verdict in zip(stress, verdicts, strict=True):
        if not verdict.violates("any" if answer.answer_type == REFUSAL else "asserts"):
            problems.append(f"The {answer.answer_type} answer asserts nothing that is forbidden.")
    return problems


async def certify_task(task: Task, drafter: Drafter, oracle: Oracle, sample: str = "0") -> Task:
    """The task with a drafted key. What a second draft does not mend is left as flags."""
    packet = task.packet
    reference = "" if packet.passages else task.reference_answer or task.baseline or ""
    basis: Basis = "evidence" if packet.passages else "reference" if reference else "conversation"
    key, problems = None, list[str]()
    for _ in range(DRAFTS):
        key = await drafter.draft(packet, reference, sample, key, tuple(problems))
        problems = await _problems(_with_key(task, key, drafter.name, basis, []), oracle)
        if not problems:
            break
    assert key
    return _with_key(task, key, drafter.name, basis, problems)
