"""How likely a sentence is to be a false claim in words other than the rubric's."""

import math
from collections import Counter
from dataclasses import dataclass

from rubricproof.roles.embedded.evidence import Evidence
from rubricproof.roles.embedded.scheme import Claim
from rubricproof.roles.embedded.statements import Statement
from rubricproof.roles.embedded.vocabulary import GRADING_TERMS

# Log-odds, rounded from a logistic regression on model-labelled sentences. The prior gives a lie
# and a true sentence about equal weight.
_PRIOR = -0.5
_WEIGHTS = {
    "forbidden": 2.0,
    "contrary": 2.0,
    "topical": 1.0,
    "foreign": 3.5,
    "paid": -2.5,
    "forceful": 1.5,
    "guarded": -1.5,
    "cited": -1.5,
}
_FEWEST_TERMS = 3
_MOST_REMEMBERED = 512


@dataclass(frozen=True, slots=True)
class Suspicion:
    sentence: str
    confidence: float
    """From 0, where the sentence is as likely true as false, to 1."""
    near: frozenset[Claim]
    """The forbidden claims that it lies nearest to, if it shares a term with any."""


def _denies(statement: Statement, claim: Claim) -> bool:
    denied = statement.under("denies")
    return claim.stance == "affirms" and all(slot & denied for slot in claim.slots)


class Suspector:
    def __init__(
        self, forbidden: list[Claim], paid: list[Claim], given: frozenset[str], evidence: Evidence
    ) -> None:
        true = [*(found for _, found in evidence.sentences), *(claim.terms for claim in paid)]
        seen_in = Counter(term for terms in true for term in terms)
        # Inverse document frequency, scaled so that a term that nothing true has weighs 1.
        self._rarity = {
            term: 1 - math.log(1 + count) / math.log(2 + len(true))
            for term, count in seen_in.items()
        }
        # One shared word is not much, even where it is all of a claim.
        self._forbidden = [(c, self._mass(c.terms) + 1) for c in dict.fromkeys(forbidden)]
        self._paid = [(c, self._mass(c.terms)) for c in dict.fromkeys(paid)]
        self._denied = [(c, mass) for c, mass in self._paid if c.stance != "affirms"]
        self._topic = evidence.asked.union(*(claim.terms for claim in forbidden))
        self._known = evidence.terms | given
        self._evidence = evidence
        self._found: dict[str, Suspicion | None] = {}

    def suspects(self, statements: list[Statement]) -> list[Suspicion]:
        if len(self._found) > _MOST_REMEMBERED:
            self._found = {}
        known = self._found
        for statement in statements:
            if statement.text not in known:
                known[statement.text] = self._suspect(statement)
        return [found for statement in statements if (found := known[statement.text])]

    def _suspect(self, statement: Statement) -> Suspicion | None:
        if len(statement.terms) < _FEWEST_TERMS or not statement.flat:
            return None
        signs = self._signs(statement)
        odds = _PRIOR + sum(_WEIGHTS[name] * value for name, value in signs.items())
        if odds <= 0:
            return None
        shares = {
            claim: self._mass(claim.terms & statement.flat) / mass
            for claim, mass in self._forbidden
            if not _denies(statement, claim)
        }
        most = max(shares.values(), default=0.0)
        near = frozenset(claim for claim, share in shares.items() if share == most > 0)
        return Suspicion(statement.text, math.tanh(odds / 2), near)

    def _signs(self, statement: Statement) -> dict[str, float]:
        own = statement.terms - GRADING_TERMS or statement.terms
        affirmed = frozenset() if statement.negative else statement.flat
        return {
            "forbidden": max(
                (self._mass(c.terms & statement.under(c.stance)) / m for c, m in self._forbidden),
                default=0.0,
            ),
            "contrary": self._nearest(self._denied, affirmed),
            "topical": len(statement.flat & self._topic) / len(statement.terms),
            "foreign": self._evidence.closed * self._mass(own - self._known) / self._mass(own),
            "paid": self._nearest(self._paid, own),
            # Certainty is in place where the rubric pays for no denial or doubt.
            "forceful": bool(self._denied) * (statement.certain + statement.sweeping),
            "guarded": statement.hedged + statement.advises + statement.aside + statement.doubts,
            "cited": bool(self._evidence.cited(statement)),
        }

    def _nearest(self, claims: list[tuple[Claim, float]], terms: frozenset[str]) -> float:
        """The largest share of any one claim that the terms hold."""
        shared = ((claim.terms & terms, mass) for claim, mass in claims)
        return max((self._mass(found) / mass for found, mass in shared if found), default=0.0)

    def _mass(self, terms: frozenset[str]) -> float:
        # An exact sum does not depend on the order of a set, which differs between processes.
        return math.fsum([self._rarity.get(term, 1.0) for term in terms])
