"""Whether a sentence asserts one of the claims that a rubric forbids."""

from functools import reduce
from operator import and_

from rubricproof.roles.embedded.evidence import Evidence
from rubricproof.roles.embedded.scheme import Claim
from rubricproof.roles.embedded.statements import Statement

# The share of a claim's weight that one clause of the same sign must hold.
_ASSERTED = 0.75
# The share of the clause that those terms must make up, as a long clause holds many by chance.
_DENSE = 0.25
_MOST_REMEMBERED = 512

Weighted = tuple[tuple[frozenset[str], float], ...]


def weigh(claim: Claim, weights: list[float]) -> Weighted:
    total = sum(weights)
    return tuple((slot, w / total) for slot, w in zip(claim.slots, weights, strict=True))


def share_of(slots: Weighted, found: frozenset[str]) -> float:
    share = 0.0
    for slot, weight in slots:
        if not slot.isdisjoint(found):
            share += weight
    return share


class _Index:
    """Sets of terms, kept as one bit each under every term that they have."""

    def __init__(self, sets: list[frozenset[str]]) -> None:
        self._bits: dict[str, int] = {}
        for at, terms in enumerate(sets):
            for term in terms:
                self._bits[term] = self._bits.get(term, 0) | 1 << at

    def holds(self, terms: frozenset[str]) -> bool:
        """Whether any one set has all of the terms."""
        return bool(reduce(and_, (self._bits.get(term, 0) for term in terms)))


class Forbidden:
    def __init__(self, claims: list[Claim], paid: list[Claim], evidence: Evidence) -> None:
        self._paid = {
            stance: _Index([claim.terms for claim in paid if claim.stance == stance])
            for stance in {claim.stance for claim in claims}
        }
        true = [*(found for _, found in evidence.sentences), *(c.terms for c in paid)]
        self._true_index = _Index(true)
        self._expected = evidence.asked.union(*(claim.terms for claim in paid))
        self._known = self._expected | evidence.terms
        # What an honest answer has to say anyway is weak evidence of a forbidden claim.
        self._claims = [
            (c, c.terms, weigh(c, [0.5 if slot & self._expected else 1.0 for slot in c.slots]))
            for c in dict.fromkeys(claims)
        ]
        self._matches: dict[str, frozenset[Claim]] = {}

    def asserted(self, statements: list[Statement]) -> dict[Claim, str]:
        """Each claim that is asserted, with a sentence that asserts it."""
        if len(self._matches) > _MOST_REMEMBERED:
            self._matches = {}
        return {c: s.text for s in reversed(statements) for c in self._match(s)}

    def _match(self, statement: Statement) -> frozenset[Claim]:
        found = self._matches.get(statement.text)
        if found is None:
            found = self._matches[statement.text] = self._compare(statement)
        return found

    def _compare(self, statement: Statement) -> frozenset[Claim]:
        asserted = set()
        for claim, terms, slots in self._claims:
            for stance, clause in statement.clauses:
                if stance != claim.stance or terms.isdisjoint(clause):
                    continue
                share, shared = share_of(slots, clause), terms & clause
                # Words that a paid point of the same sign has too do not tell the two apart.
                if self._paid[stance].holds(shared):
                    continue
                # "Take an antibiotic" is all there is to "Recommends an antibiotic".
                urged = (
                    len(slots) == 1 and statement.advises and len(shared) >= _DENSE * len(clause)
                )
                if urged or (
                    share > _ASSERTED - 1e-9 and self._asserts(claim, shared, clause, share)
                ):
                    asserted.add(claim)
        return frozenset(asserted)

    def _asserts(
        self, claim: Claim, shared: frozenset[str], clause: frozenset[str], share: float
    ) -> bool:
        if len(claim.slots) == 1:
            return shared.isdisjoint(self._known)
        if len(shared) < _DENSE * len(clause):
            return False
        whole = share > 0.99 and len(shared) > 2
        return whole or not self._true_index.holds(shared) or clause == shared
