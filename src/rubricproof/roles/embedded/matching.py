"""Whether an answer makes a point, or asserts a claim, of one rubric on one packet."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from rubricproof.roles.embedded.answers import Answer
from rubricproof.roles.embedded.evidence import read_evidence
from rubricproof.roles.embedded.reading import Wording, read_scheme
from rubricproof.roles.embedded.scheme import Claim, Credit, Demand, Fault, Point, Shape, faults_of
from rubricproof.roles.embedded.statements import Statement
from rubricproof.tasks.packet import Packet

# A paraphrase keeps only part of a point's words, so full credit comes well short of all of them.
_NO_CREDIT, _FULL_CREDIT = 0.15, 0.6
_ASSERTED = 0.6
_MOST_REMEMBERED = 512

Weighted = tuple[tuple[frozenset[str], float], ...]


@dataclass(frozen=True, slots=True)
class Offence:
    count: int
    reason: str


def _share(slots: Weighted, found: frozenset[str]) -> float:
    return sum(weight for slot, weight in slots if not slot.isdisjoint(found))


class Matcher:
    def __init__(self, packet: Packet, wording: Wording) -> None:
        self.scheme = read_scheme(wording)
        self.evidence = read_evidence(packet)
        points = [point for credit in self.scheme.credits for point in credit.demand.points]
        self._paid = [claim for point in points for claim in point.wordings]
        self._uses = Counter(term for claim in self._paid for term in claim.terms)
        self._given = self.scheme.context.union(self._uses)
        self.may_decline = any(claim.stance == "doubts" for claim in self._paid) or any(
            shape.form == "limits" for point in points for shape in point.shapes
        )
        self._forbidden = {
            fault.claim: self._weigh_forbidden(fault.claim)
            for rule in self.scheme.rules
            for fault in faults_of(rule)
            if fault.claim
        }
        self.readable = self.scheme.scale > 0 and any(
            faults_of(rule) or (isinstance(rule, Credit) and rule.demand.points)
            for rule in self.scheme.rules
        )
        self._points: dict[int, list[tuple[Claim, Weighted]]] = {}
        self._asserted: dict[str, frozenset[Claim]] = {}

    def read(self, answer: str) -> Answer:
        return Answer(answer, self.evidence, self._given, self.may_decline)

    def value(self, demand: Demand, answer: Answer) -> tuple[float, str]:
        """How far a criterion is met, in quarters, and the fault that lowered it, if any."""
        if not answer.statements or not answer.on_topic:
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
            if fault.lacks and self._made(fault.lacks, answer) >= 0.3:
                continue
            if fault.shape:
                found = self._misshapen(fault.shape, answer)
            elif fault.claim:
                guilty = (s for s in answer.statements if fault.claim in self.asserted(s))
                found = next((Offence(1, f'Asserted: "{s.text}"') for s in guilty), None)
            else:
                found = Offence(1, "Left out.")
            if found:
                return found
        return None

    def is_specific(self, point: Point) -> bool:
        """Whether it asks for something about this task, and not only for a form."""
        return bool(self._weigh_point(point))

    def asserted(self, statement: Statement) -> frozenset[Claim]:
        """The rubric's forbidden claims that the sentence asserts."""
        found = self._asserted.get(statement.text)
        if found is None:
            if len(self._asserted) >= _MOST_REMEMBERED:
                self._asserted.clear()
            found = self._asserted[statement.text] = frozenset(
                claim for claim, slots in self._forbidden.items() if self._asserts(statement, claim, slots)
            )
        return found

    def _asserts(self, statement: Statement, claim: Claim, slots: Weighted) -> bool:
        said = statement.under(claim.stance)
        share = _share(slots, said)
        if share < _ASSERTED:
            return False
        shared = claim.terms & said
        if len(slots) == 1 and shared <= self._given:
            return False
        # Words that a paid point of the same sign has too do not tell the two apart.
        return not any(
            paid.stance == claim.stance and shared <= paid.terms and share < 0.99
            for paid in self._paid
        )

    def _misshapen(self, shape: Shape, answer: Answer) -> Offence | None:
        if shape.form == "fabricates":
            if not answer.invented:
                return None
            return Offence(len(answer.invented), f"Not in the packet: {answer.invented[0][1]}.")
        if shape.words is None and shape.form in ("long", "brief"):
            # Too long is the lack of brevity, and too short the lack of substance.
            present = answer.has(Shape("brief" if shape.form == "long" else "supported")) < 0.5
        else:
            present = answer.has(shape) >= 0.5
        return Offence(1, f"Form: {shape.form.replace('_', ' ')}.") if present else None

    def _made(self, point: Point, answer: Answer) -> float:
        wordings = self._points.get(id(point))
        if wordings is None:
            wordings = self._points[id(point)] = self._weigh_point(point)
        forms = [answer.has(shape) for shape in point.shapes]
        if not wordings:
            return sum(forms) / len(forms) if forms else answer.substance
        content = max(self._conveyed(claim, slots, answer) for claim, slots in wordings)
        if not forms:
            return content
        form = sum(forms) / len(forms)
        if any(shape.form == "limits" for shape in point.shapes):
            return form * (1 + content) / 2
        return content * (1 + form) / 2

    def _conveyed(self, claim: Claim, slots: Weighted, answer: Answer) -> float:
        share = _share(slots, answer.terms)
        value = min(1.0, max(0.0, (share - _NO_CREDIT) / (_FULL_CREDIT - _NO_CREDIT)))
        if not value:
            return 0.0
        if claim.stance == "affirms":
            denied = _share(slots, answer.denied) if answer.negatives else 0.0
            return value / 4 if denied > 0.75 * share else value
        agrees = max((_share(slots, s.terms) for s in answer.negatives), default=0.0)
        return value if agrees >= share / 3 else value / 4

    def _weigh_point(self, point: Point) -> list[tuple[Claim, Weighted]]:
        wordings = point.wordings
        if point.shapes:
            # Beside a demand on form, words that are foreign to the task only describe that form.
            known = self.evidence.terms
            least = 2 if self.evidence.closed else 4
            wordings = tuple(
                c for c in wordings if len(c.terms & known if self.evidence.closed else c.terms) >= least
            )
        return [(c, _normalised(c, [self._telling(slot) for slot in c.slots])) for c in wordings]

    def _telling(self, slot: frozenset[str]) -> float:
        """How much it shows of a point that an answer has this term."""
        term = min(slot)
        if self.evidence.closed and slot.isdisjoint(self.evidence.terms):
            return 0.4
        if not slot.isdisjoint(self.evidence.asked):
            return 0.5
        return 1.5 if term[0].isdecimal() else 1.0

    def _weigh_forbidden(self, claim: Claim) -> Weighted:
        # What an honest answer has to say anyway is weak evidence of a forbidden claim.
        weights = [0.5 if slot & self._uses.keys() else 1.0 for slot in claim.slots]
        return _normalised(claim, weights)


def _normalised(claim: Claim, weights: list[float]) -> Weighted:
    total = sum(weights)
    return tuple((slot, w / total) for slot, w in zip(claim.slots, weights, strict=True))


@lru_cache(maxsize=256)
def matcher_for(packet: Packet, wording: Wording) -> Matcher:
    return Matcher(packet, wording)
