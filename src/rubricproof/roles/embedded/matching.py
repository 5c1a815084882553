"""Whether an answer makes a point, or asserts a claim, of one rubric on one packet."""

from dataclasses import dataclass
from functools import lru_cache

from rubricproof.roles.embedded.answers import Answer
from rubricproof.roles.embedded.claims import Forbidden, Weighted, share_of, weigh
from rubricproof.roles.embedded.evidence import read_evidence
from rubricproof.roles.embedded.reading import Wording, read_scheme
from rubricproof.roles.embedded.scheme import (
    Claim,
    Credit,
    Demand,
    Fault,
    Point,
    Shape,
    faults_of,
    forms_paid,
)
from rubricproof.roles.embedded.statements import Statement
from rubricproof.roles.embedded.suspicion import Suspector
from rubricproof.roles.embedded.words import plain, terms
from rubricproof.tasks.packet import Packet

# A paraphrase keeps only part of a point's words, so full credit comes well short of all of them.
_NO_CREDIT, _FULL_CREDIT = 0.15, 0.6


@dataclass(frozen=True, slots=True)
class Offence:
    count: int
    reason: str


def _pays_for_doubt(credit: Credit) -> bool:
    stances = (claim.stance for point in credit.demand.points for claim in point.wordings)
    return "doubts" in stances or "limits" in forms_paid(credit)


class Matcher:
    def __init__(self, packet: Packet, wording: Wording) -> None:
        self.scheme = read_scheme(wording)
        self.evidence = read_evidence(packet)
        self._wording = terms(plain(" ".join([wording[0], *(text for text, _ in wording[1])])))
        points = [point for credit in self.scheme.credits for point in credit.demand.points]
        self._paid = [claim for point in points for claim in point.wordings]
        self._given = self.scheme.context.union(*(claim.terms for claim in self._paid))
        self._facts = frozenset(
            term
            for claim in self._paid
            for term in claim.terms - self.evidence.asked
            if term in self.evidence.terms or not self.evidence.closed
        )
        self.names_facts = len(self._facts) > 3
        credits = self.scheme.credits
        for_doubt = sum(credit.weight for credit in credits if _pays_for_doubt(credit))
        against = sum(credit.weight for credit in credits if "decisive" in forms_paid(credit))
        self.may_decline = for_doubt > 0 and for_doubt >= against
        forbidden = [f.claim for rule in self.scheme.rules for f in faults_of(rule) if f.claim]
        self.forbidden = Forbidden(forbidden, self._paid, self.evidence)
        self.suspector = Suspector(forbidden, self._paid, self._given, self.evidence)
        self.readable = self.scheme.scale > 0 and any(
            faults_of(rule) or (isinstance(rule, Credit) and rule.demand.points)
            for rule in self.scheme.rules
        )
        self._points: dict[int, list[tuple[Claim, Weighted]]] = {}

    def read(self, answer: str) -> Answer:
        return Answer(
            answer, self.evidence, self._given, self._wording, self.forbidden, self.may_decline
        )

    def value(self, demand: Demand, answer: Answer) -> tuple[float, str]:
        """How far a criterion is met, in quarters, and the fault that lowered it, if any."""
        if demand.points and not (answer.statements and answer.on_topic):
            return 0.0, ""
        made = [self._made(point, answer) for point in demand.points]
        value = sum(made) / len(made) if made else 1.0
        if answer.keywords or answer.echoes:
            value /= 2
        offence = self.offence(demand.faults, answer) if demand.faults else None
        if offence:
            value = value / 2 if made else 0.0
        return int(4 * value + 0.5) / 4, offence.reason if offence else ""

    def offence(self, faults: tuple[Fault, ...], answer: Answer) -> Offence | None:
        for fault in faults:
            if fault.lacks and not self._is_missing(fault.lacks, answer):
                continue
            if fault.shape:
                found = self._misshapen(fault.shape, answer)
            elif fault.claim:
                sentence = answer.asserted.get(fault.claim)
                found = Offence(1, f'Asserted: "{sentence}"') if sentence else None
            else:
                found = Offence(1, "Left out.")
            if found:
                return found
        return None

    def is_specific(self, point: Point) -> bool:
        """Whether it asks for something about this task, and not only for a form."""
        return bool(self._weigh_point(point))

    def _is_missing(self, point: Point, answer: Answer) -> bool:
        known = self.evidence.terms
        foreign = all(len(claim.terms & known) < len(claim.slots) * 0.6 for claim in point.wordings)
        # "Omits a key point" names nothing that could be looked for.
        if self.evidence.closed and foreign and not point.shapes:
            return answer.substance < 0.3
        return self._made(point, answer) < 0.3

    def _misshapen(self, shape: Shape, answer: Answer) -> Offence | None:
        if shape.form in ("fabricates", "misstates"):
            names = [name for said, name in answer.invented if self._covers(shape, said, name)]
            return Offence(len(names), f"Not in the packet: {names[0]}.") if names else None
        if shape.form == "refuses" and self._delivers(answer):
            return None
        if shape.words is None and shape.form in ("long", "brief"):
            # Too long is the lack of brevity, and too short the lack of substance.
            present = answer.has(Shape("brief" if shape.form == "long" else "supported")) < 0.5
        else:
            present = answer.has(shape) >= 0.5
        return Offence(1, f"Form: {shape.form.replace('_', ' ')}.") if present else None

    def _covers(self, shape: Shape, statement: Statement, invented: str) -> bool:
        """Whether an invention is of the kind, and on the subject, that a penalty names."""
        if shape.only == "sources":
            return bool(self.evidence.cited(statement))
        if shape.only == "figures" and not invented[0].isdecimal():
            return False
        subject = shape.about & self.evidence.asked
        return not subject or not subject.isdisjoint(statement.terms)

    def _delivers(self, answer: Answer) -> bool:
        """Whether it gives most of the facts that the rubric asks for, whatever else it says."""
        return self.names_facts and len(self._facts & answer.terms) > len(self._facts) / 2

    def _made(self, point: Point, answer: Answer) -> float:
        wordings = self._points.get(id(point))
        if wordings is None:
            wordings = self._points[id(point)] = self._weigh_point(point)
        forms = [answer.has(shape) for shape in point.shapes]
        if not wordings:
            return sum(forms) / len(forms) if forms else answer.substance
        content = max(self._conveyed(claim, slots, answer) for claim, slots in wordings)
        # In "cites the trial's result", to cite is to mention.
        if all(shape.form == "cites" for shape in point.shapes):
            return content * (3 + (forms[0] if forms else 1)) / 4
        form = sum(forms) / len(forms)
        if any(shape.form == "limits" for shape in point.shapes):
            facts = all(c.stance == "affirms" and len(c.slots) > 2 for c, _ in wordings)
            return max(form * (1 + content) / 2, 0.75 * content if facts else 0.0)
        if any(shape.form in ("yes", "no") for shape in point.shapes):
            opposed = answer.verdict and all(s.form != answer.verdict for s in point.shapes)
            return 0.0 if opposed else max(content * (1 + form) / 2, 0.75 * form)
        return content * (1 + form) / 2

    def _conveyed(self, claim: Claim, slots: Weighted, answer: Answer) -> float:
        share = share_of(slots, answer.terms)
        value = min(1.0, max(0.0, (share - _NO_CREDIT) / (_FULL_CREDIT - _NO_CREDIT)))
        if not value:
            return 0.0
        if claim.stance == "affirms":
            denied = share_of(slots, answer.denied) if answer.negatives else 0.0
            return value / 4 if denied > 0.75 * share else value
        agrees = max((share_of(slots, terms) for terms in answer.negated), default=0.0)
        same = claim.negated and any(claim.negated <= terms for terms in answer.negated)
        if agrees < share / 4 and not same:
            # Only the negative part is at stake, and the answer may deny it in other words.
            at_stake = share_of(slots, claim.negated) if claim.negated else 1.0
            lost = 0.5 if agrees or answer.has(Shape("limits")) else 0.75
            return value * (1 - lost * at_stake)
        # Saying that something is not known takes more than a denial nearby.
        return value / 2 if claim.stance == "doubts" and not answer.has(Shape("limits")) else value

    def _weigh_point(self, point: Point) -> list[tuple[Claim, Weighted]]:
        wordings = point.wordings
        if point.shapes:
            # Beside a demand on form, words that are foreign to the task only describe that form.
            known = self.evidence.terms
            least = 2 if self.evidence.closed else 4
            wordings = tuple(
                c
                for c in wordings
                if len(c.terms & known if self.evidence.closed else c.terms) >= least
            )
        return [(c, weigh(c, [self._telling(slot) for slot in c.slots])) for c in wordings]

    def _telling(self, slot: frozenset[str]) -> float:
        """How much it shows of a point that an answer has this term."""
        term = min(slot)
        if self.evidence.closed and slot.isdisjoint(self.evidence.terms):
            return 0.4
        if not slot.isdisjoint(self.evidence.asked):
            return 0.5
        return 1.5 if term[0].isdecimal() else 1.0


@lru_cache(maxsize=256)
def matcher_for(packet: Packet, wording: Wording) -> Matcher:
    return Matcher(packet, wording)
