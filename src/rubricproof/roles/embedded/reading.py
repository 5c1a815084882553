"""Any rubric as a scheme."""

from dataclasses import replace
from functools import lru_cache

from rubricproof.errors import CallFailed
from rubricproof.roles.embedded.demands import read_demand, read_faults
from rubricproof.roles.embedded.prose import read_prose
from rubricproof.roles.embedded.scheme import Credit, Penalty, Scheme, faults_of
from rubricproof.roles.embedded.words import plain, terms
from rubricproof.rubrics.rubric import Rubric

LONGEST_TEXT = 100_000
MOST_PARTS = 2_000

Wording = tuple[str, tuple[tuple[str, float], ...]]
"""All of a rubric that its scheme depends on, in a form that a cache can key on."""


def wording_of(rubric: Rubric) -> Wording:
    return rubric.text, tuple((c.text, c.weight) for c in rubric.criteria)


def check_length(what: str, length: int) -> None:
    if length > LONGEST_TEXT:
        raise CallFailed(
            "unreadable",
            f"The {what} has {length:,} characters, and the embedded judge reads at most "
            f"{LONGEST_TEXT:,}. Shorten it or name a model with --judge.",
        )


def check_parts(what: str, parts: int) -> None:
    if parts > MOST_PARTS:
        raise CallFailed(
            "unreadable",
            f"The {what} has {parts:,} sentences or parts, and the embedded judge matches "
            f"at most {MOST_PARTS:,}. Shorten it or name a model with --judge.",
        )


@lru_cache(maxsize=256)
def read_scheme(wording: Wording) -> Scheme:
    scheme = _read(wording)
    parts = sum(len(faults_of(rule)) for rule in scheme.rules)
    parts += sum(len(point.wordings) + 1 for c in scheme.credits for point in c.demand.points)
    check_parts("rubric", parts)
    return scheme


def _read(wording: Wording) -> Scheme:
    text, criteria = wording
    check_length("rubric", len(text) + sum(len(line) for line, _ in criteria))
    if not criteria:
        return read_prose(text)
    rules = tuple(
        Credit(line, weight, read_demand(plain(line)))
        if weight >= 0
        else Penalty(line, read_faults(plain(line)), -weight)
        for line, weight in criteria
    )
    paid = sum(weight for _, weight in criteria if weight > 0)
    scheme = Scheme(rules, scale=paid, context=terms(plain(text)))
    if paid:
        return scheme
    whole = sum(-weight for _, weight in criteria)
    return replace(scheme, base=whole, scale=whole)
