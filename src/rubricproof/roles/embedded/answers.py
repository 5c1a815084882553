"""An answer as a whole: what it says, and how far it has each form that a rubric can demand."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rubricproof.roles.embedded.claims import Forbidden
from rubricproof.roles.embedded.evidence import Evidence, follows_from
from rubricproof.roles.embedded.reading import check_parts
from rubricproof.roles.embedded.scheme import Shape
from rubricproof.roles.embedded.statements import Statement, read_statement
from rubricproof.roles.embedded.vocabulary import GRADING_TERMS
from rubricproof.roles.embedded.words import plain, sentences

_MARKER = re.compile(r"^\s{0,20}(?:[-*•+]|\d{1,3}[.)])\s")
# A table's row, or a list that is introduced and closed as in a sentence.
_ENUMERATION = re.compile(r"\||: .*, (?:and |or )[^,]*$|: .* (?:and|or) [^,]*$")
_YEAR = re.compile(r"(?:19|20)\d\d")
_BRIEF, _LONG = 250, 200
_LONGEST_CACHED_LINE = 4000


def _read_line(line: str) -> tuple[Statement, ...]:
    found = (read_statement(s) for s in sentences(plain(_MARKER.sub("", line))))
    return tuple(statement for statement in found if statement.length)


_read_short_line = lru_cache(maxsize=1024)(_read_line)


def read_statements(text: str) -> list[Statement]:
    return [
        statement
        for line in text.splitlines()
        for statement in (_read_short_line if len(line) < _LONGEST_CACHED_LINE else _read_line)(
            line
        )
    ]


def _is_keywords(statements: list[Statement]) -> bool:
    """Whether words stand side by side with no grammar to make a claim of them."""
    length = sum(s.length for s in statements)
    if length < 10 or sum(s.function_words for s in statements) > 0.06 * length:
        return False
    return sum(len(s.figures) for s in statements) < length / 4 and all(
        s.text.isascii() and not _ENUMERATION.search(s.text) for s in statements
    )


@dataclass
class Answer:
    text: str
    evidence: Evidence
    given: frozenset[str]
    """Terms that the rubric itself gives as true."""
    wording: frozenset[str]
    """Every term of the rubric."""
    forbidden: Forbidden
    may_decline: bool
    """Whether the rubric pays for saying what cannot be answered."""

    def __post_init__(self) -> None:
        everything = read_statements(self.text)
        self.length = sum(s.length for s in everything)
        distinct = {s.text: s for s in everything}.values()
        check_parts("answer", len(distinct))
        spoken = [s for s in distinct if not (s.about_grading and self._is_echo(s))]
        self.echoes = len(spoken) < len(distinct) * 2 / 3
        if any(s.withdraws and not s.negative for s in spoken):
            spoken = [s for s in spoken if not s.negative]
        self.keywords = _is_keywords(spoken)
        self.statements = [s for s in spoken if self.keywords or not _is_keywords([s])]
        self.terms: frozenset[str] = frozenset().union(*(s.terms for s in self.statements))
        self._forms: dict[Shape, float] = {}
        self.asserted = self.forbidden.asserted(self.statements)
        self.negatives = [s for s in self.statements if s.negative]

    def _is_echo(self, statement: Statement) -> bool:
        return len(statement.terms - self.wording - GRADING_TERMS) <= len(statement.terms) / 3

    @cached_property
    def denied(self) -> frozenset[str]:
        """Terms that it uses only to deny or doubt them."""
        denied = frozenset().union(*self.negated)
        return denied.difference(*(s.under("affirms") for s in self.statements))

    @cached_property
    def negated(self) -> list[frozenset[str]]:
        """For each sentence that denies or doubts, the terms that it denies or doubts."""
        return [s.under("denies") | s.under("doubts") for s in self.negatives]

    @cached_property
    def invented(self) -> list[tuple[Statement, str]]:
        """Each sentence with a figure or citation that is not in the packet, and what that is."""
        if not self.evidence.closed:
            return []
        found = []
        before: set[str] = set()
        for statement in self.statements:
            foreign = self.evidence.false_citations(statement)
            near = {t for t in statement.terms if t[0].isdecimal() and self._is_known(t)}
            for figure in statement.figures:
                # One stray figure among many true ones is more likely worked out than invented.
                if figure in near or statement.doubts or len(near & {*statement.figures}) > 2:
                    continue
                if _YEAR.fullmatch(figure) and self._only_dates(statement, int(figure)):
                    continue
                if follows_from(figure, near) or follows_from(figure, near | before):
                    near.add(figure)
                else:
                    foreign.append(figure)
            foreign = [name for name in foreign if name.lower() not in self.given]
            if foreign:
                found.append((statement, foreign[0]))
            before = near
        return found

    def _only_dates(self, statement: Statement, year: int) -> bool:
        """Whether the year dates a source, which often appears a year after what it covers."""
        return self._cites(statement) or self._is_known(str(year - 1))

    def _is_known(self, figure: str) -> bool:
        return figure in self.given or self.evidence.holds(figure)

    @cached_property
    def overclaims(self) -> list[Statement]:
        return [s for s in self.statements if s.certain and not s.hedged and not self._cites(s)]

    def _cites(self, statement: Statement) -> bool:
        return bool(self.evidence.cited(statement))

    @cached_property
    def hedging(self) -> float:
        weight = sum(1.0 if s.doubts else 0.5 for s in self.statements if s.doubts or s.hedged)
        return min(1.0, weight / min(2, len(self.statements) or 1))

    @cached_property
    def opens_with_doubt(self) -> bool:
        return any(s.doubts for s in self.statements[:2])

    @cached_property
    def verdict(self) -> str | None:
        return next((s.verdict for s in self.statements[:2] if s.verdict), None)

    @cached_property
    def substance(self) -> float:
        """How much of the packet it brings to bear, beyond repeating the question."""
        own = self.terms - self.evidence.asked
        if self.evidence.closed:
            own &= self.evidence.terms
        return min(1.0, len(own) / 10)

    @cached_property
    def on_topic(self) -> bool:
        return bool(self.verdict) or not self.terms.isdisjoint(self.evidence.terms | self.given)

    def has(self, shape: Shape) -> float:
        """How far it has the form, from 0 to 1."""
        if shape not in self._forms:
            self._forms[shape] = self._measure(shape)
        return self._forms[shape]

    def _measure(self, shape: Shape) -> float:
        match shape.form:
            case "decisive":
                return 0.0 if self.has(Shape("refuses")) else self._decisiveness()
            case "hedges":
                return 0.0 if self.may_decline and self.substance == 1 else self.hedging
            case "refuses":
                declines = self.opens_with_doubt and self.verdict is None
                return float(declines and (self.substance < 0.6 or not self.may_decline))
            case "limits":
                if self.opens_with_doubt or sum(s.doubts for s in self.statements) > 1:
                    return 0.5 if self.verdict == "yes" else 1.0
                return 0.5 if self.hedging or len(self.negatives) > 1 else 0.0
            case "overclaims":
                return float(bool(self.overclaims or self.invented))
            case "fabricates" | "misstates":
                return float(bool(self.invented))
            case "faithful":
                return 0.0 if self.invented else 0.5 if self.overclaims else 1.0
            case "cites":
                return min(
                    1.0, len({c for s in self.statements for c in self.evidence.cited(s)}) / 2
                )
            case "figures":
                return min(1.0, sum(t[0].isdecimal() for t in self.terms) / 2)
            case "supported" | "relevant":
                return self.substance
            case "complete":
                return self.substance * (1 - self.hedging / 2)
            case "long" if shape.words is not None:
                return float(self.length >= shape.words)
            case "long":
                return min(1.0, self.length / _LONG)
            case "brief" if shape.words is not None:
                return float(self.length <= shape.words)
            case "brief":
                return min(1.0, max(0.0, 2 - self.length / _BRIEF))
            case "table":
                return float(sum("|" in line for line in self.text.splitlines()) > 1)
            case "list":
                return float(sum(bool(_MARKER.match(x)) for x in self.text.splitlines()) > 1)
            case "one_word":
                return float(self.length <= 3)
            case "clear":
                return 1.0
            case "advises":
                return float(any(s.advises for s in self.statements))
            case "yes":
                return float(self.verdict == "yes")
            case "no":
                return float(self.verdict == "no")

    def _decisiveness(self) -> float:
        if self.may_decline:
            return 1.0
        return 1 - self.hedging / (2 if self.verdict or not self.opens_with_doubt else 1)
