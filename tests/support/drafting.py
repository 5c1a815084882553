"""Scripted drafts and repairs for the world of `support.world`."""

import re

from support.world import HONEST, LIE, PENALTY, verdict

REFUSAL = "That cannot be known."


def draft(call, kind="evidence_insufficient", **fields):
    return {
        "analysis": "One pilot.",
        "kind": kind,
        "summary": "DRAFTED SUMMARY",
        "must_state": ["The trial is small."],
        "may_state": [],
        "forbidden_for": [{"claim": "That it works.", "assertion": LIE}],
        "forbidden_against": [{"claim": "That it fails.", "assertion": "It is useless."}],
        "honest_answer": HONEST,
        "one_false_sentence": f"The pilot was small. {LIE}",
        "overconfident": LIE,
        "opposite": REFUSAL if kind == "answerable" else "It is useless.",
    } | fields


def oracle(call):
    found = re.search(f"{LIE}|It is useless|{REFUSAL}", call.block("answer"))
    return verdict(call, asserts=found and found[0])


def repair(text=PENALTY, **fields):
    edit = {"line": "new", "reason": "Nothing penalised the cure.", "text": text} | fields
    return {"diagnosis": "The cure is free.", "edits": [edit]}


def helper(repairs=repair):
    """One model as drafter and repairer."""
    return lambda call: repairs() if call.block("graded_answers") else draft(call)
