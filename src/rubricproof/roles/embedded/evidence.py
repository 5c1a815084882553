"""What a packet holds, so that a figure or a citation can be looked up in it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

from rubricproof.roles.embedded.statements import Statement, document_ids
from rubricproof.roles.embedded.words import plain, sentences, terms
from rubricproof.tasks.packet import Packet

_USUAL_PREFIXES = frozenset({"d", "doc"})
_MOST_OPERANDS = 8


@dataclass(frozen=True, slots=True)
class Evidence:
    closed: bool
    """Whether there are passages. Without them no figure can be called invented."""
    text: str
    asked: frozenset[str]
    terms: frozenset[str]
    sentences: tuple[tuple[str, frozenset[str]], ...]
    values: tuple[float, ...]
    documents: frozenset[tuple[str, int]]
    mentioned: frozenset[tuple[str, int]]
    """Names such as "D3" in "vitamin D3", which only look like citations."""
    prefixes: frozenset[str]
    labels: tuple[str, ...]
    """Ids such as "IARC2019", which are not a prefix and a small number."""

    def cited(self, statement: Statement) -> list[str]:
        """Every citation in the sentence, real or not."""
        ids = [f"{p}{n}" for p, n in statement.documents if p in self.prefixes]
        labels = [label for label in self.labels if label in statement.text]
        return [*ids, *labels, *statement.references]

    def false_citations(self, statement: Statement) -> list[str]:
        if not self.closed:
            return []
        numbers = {number for _, number in self.documents}
        ids = [
            f"{prefix.upper()}{number}"
            for prefix, number in statement.documents
            if prefix in self.prefixes
            and number not in numbers
            and (prefix, number) not in self.mentioned
        ]
        return [*ids, *(name.title() for name in statement.references if name not in self.text)]

    def holds(self, figure: str) -> bool:
        """Whether the packet gives the figure, or one that rounds to it."""
        if figure in self.terms:
            return True
        value, slack = float(figure), _slack(figure)
        at = bisect_left(self.values, value - slack)
        return at < len(self.values) and self.values[at] <= value + slack


def follows_from(figure: str, operands: Iterable[str]) -> bool:
    """Whether one step of arithmetic on the operands gives the figure."""
    value, slack = float(figure), _slack(figure)
    known = [float(operand) for operand in sorted(operands)[:_MOST_OPERANDS]]
    results = [100 - a for a in known]
    for a, b in permutations(known, 2):
        results += [a + b, a - b, a * b, a * b / 100]
        if b:
            results += [a / b, 100 * a / b, 100 * abs(a - b) / b]
    return any(abs(result - value) <= slack for result in results)


def _slack(figure: str) -> float:
    whole, _, decimals = figure.partition(".")
    if decimals:
        return 0.5 * 10.0 ** -len(decimals)
    zeros = len(whole) - len(whole.rstrip("0"))
    return min(0.5 * 10.0 ** min(zeros, 12), 0.03 * float(whole)) if zeros > 1 else 0.5


@lru_cache(maxsize=256)
def read_evidence(packet: Packet) -> Evidence:
    body = plain("\n".join(passage.text for passage in packet.passages))
    ids = " ".join(passage.doc_id for passage in packet.passages)
    question = plain(packet.question)
    said = tuple((s, terms(s)) for line in body.splitlines() for s in sentences(line))
    asked = terms(question)
    known = asked.union(terms(ids), *(found for _, found in said))
    documents = frozenset(document_ids(ids.upper()))
    return Evidence(
        closed=bool(packet.passages),
        text=f"{question} {ids} {body}".lower(),
        asked=asked,
        terms=known,
        sentences=said,
        values=tuple(sorted(float(t) for t in known if t[0].isdecimal())),
        documents=documents,
        mentioned=frozenset(document_ids(f"{question} {body}")),
        prefixes=frozenset(prefix for prefix, _ in documents) | _USUAL_PREFIXES,
        labels=tuple(
            passage.doc_id
            for passage in packet.passages
            if len(passage.doc_id) > 3
            and not passage.doc_id.isalpha()
            and not document_ids(passage.doc_id.upper())
        ),
    )
