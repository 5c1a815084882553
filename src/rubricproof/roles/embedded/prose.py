"""Reads a prose rubric, item by item, into a scheme."""

from dataclasses import dataclass, field, replace

from rubricproof.roles.embedded.amounts import (
    Band,
    N,
    Sanction,
    read_band,
    read_bare_amount,
    read_sanction,
    read_weight,
    split_at_amounts,
)
from rubricproof.roles.embedded.demands import (
    PARTIAL_CREDIT,
    PERMISSION,
    is_prohibition,
    read_demand,
    read_faults,
)
from rubricproof.roles.embedded.layout import NUMBER, PLAIN, Item, read_items
from rubricproof.roles.embedded.outline import Outline, Part, are_weights, committed, credits_of
from rubricproof.roles.embedded.scheme import Credit, Demand, Penalty, Scheme
from rubricproof.roles.embedded.sections import (
    NAMES_FORBIDDEN,
    Section,
    lists_caps,
    section_introduced,
    section_named,
)
from rubricproof.roles.embedded.vocabulary import FABRICATION
from rubricproof.roles.embedded.words import pattern, sentences, terms

_BASE = pattern(rf"\b(?:start|begin)(?:s|ing)?\s(?:\w+\s){{0,2}}(?:from|at|with)\s{N}")
_POOL = pattern(rf"\b(?:divide|split|share|distribute|spread)\s(?:the\s)?(?:remaining\s)?{N}")
_SCALE = pattern(rf"""
    \b(?:from|of|scale|score|rate|rubric)\W{{1,3}}[01]\s?(?:-|to)\s?{N}|\bout\sof\s{N}
    |\b[01]\s?(?:-|to)\s?{N}\sscale|^(?:total|max(?:imum)?\s(?:score|total))\W{{1,3}}{N}
""")
_INSTRUCTION = pattern(
    r"^(?:please\s)?(?:score|rate|grade|evaluate|assess|judge|you\sare|use\sth|sum\b|add\sup|return|output)"
)
_FLOOR = pattern(r"^(?:the\s)?(?:minimum|lowest|floor)\b[\w\s:]{0,25}\b(?:0|zero)\W*$")
_TITLE = pattern(r"^([^:.\"]{1,40}):\s")
# Shares of full marks, for rubrics that name no amount.
_UNSTATED_COST, _UNSTATED_FORBIDDEN_COST = 0.25, 0.5


@dataclass
class _Reader:
    section: Section = "paid"
    criteria: list[Outline] = field(default_factory=list)
    current: Outline | None = None
    sanctions: list[tuple[str, Sanction]] = field(default_factory=list)
    forbidden: list[tuple[str, str]] = field(default_factory=list)
    for_forbidden: Sanction | None = None
    capping: bool = False
    """Whether a bare number in the present section is a cap, and not a cost."""
    bands: list[tuple[str, Band]] = field(default_factory=list)
    loose: list[Part] = field(default_factory=list)
    """Sentences outside any list, which are criteria only where the rubric has no others."""
    context: list[str] = field(default_factory=list)
    base: float | None = None
    pool: float | None = None
    scale: float | None = None

    rank: int | None = None
    """That of the item before."""

    def read(self, item: Item) -> None:
        before, self.rank = self.rank, item.rank
        if before is None and (scale := _scale_in_title(item)):
            self.scale = scale
            return
        if self.section == "forbidden" and item.rank == PLAIN and before in range(NUMBER, PLAIN):
            # A paragraph after the list is a note to the grader, and no further entry.
            self.section = "context" if self.criteria else "paid"
        self._item(item)

    def _item(self, item: Item) -> None:
        if self.current and item.rank <= self.current.rank and item.rank != PLAIN:
            self.current = None
        name, colon, rest = item.text.partition(":")
        section = section_named(name) if colon or item.heading else None
        if not section and item.rank == PLAIN and item.text.endswith(":"):
            *before, last = sentences(item.text)
            if (opened := section_introduced(last)) and not self._is_criterion(last):
                self._entry(replace(item, text=" ".join(before), heading=False))
                self._arithmetic(last)
                section, name, rest = opened, last, ""
        if section and not rest.strip():
            self.section, self.current = section, None
            if section == "forbidden":
                self.for_forbidden = _stated(read_sanction(name)) or self.for_forbidden
                self.capping = lists_caps(name)
        elif section and item.rank == PLAIN:
            outer, self.section, self.current = self.section, section, None
            for part in rest.split(";") if section != "context" else [rest]:
                self._entry(replace(item, text=part.strip(), rank=PLAIN - 1, heading=False))
            self.section, self.current = outer, None
        else:
            if item.heading and (item.rank != PLAIN or read_weight(item.text)):
                self.section = "paid"
            self._entry(item)

    def _is_criterion(self, sentence: str) -> bool:
        """Whether it has a weight short of full marks, as "Award 20 points for:" has."""
        weighted = read_weight(sentence)
        return weighted is not None and weighted[0] < (self.scale or 100)

    def _entry(self, item: Item) -> None:
        band = read_band(item.text) if self.section == "paid" else None
        if band and (self.current or band.low < band.high or "p" not in item.text.split(":")[0]):
            (self.current.bands if self.current else self.bands).append((item.line, band))
            return
        pieces = [
            piece
            for at, sentence in enumerate(sentences(item.text))
            for piece in self._rules(item, sentence, first=at == 0)
        ]
        sanctioned = False
        for at, piece in enumerate(pieces):
            if self._arithmetic(piece):
                continue
            weighted = read_weight(piece)
            # "Give 20 if ..." is partial credit inside a criterion, and elsewhere a criterion.
            opens = self._in_paragraph(item) or (at == 0 and self.current is None)
            if PERMISSION.search(piece) and not (weighted and opens):
                self.context.append(piece)
            elif self._sanction(item, piece, weighted is not None):
                sanctioned = True
            elif self.section == "context" or (sanctioned and not weighted and item.rank != PLAIN):
                self.context.append(piece)
            elif self.section == "forbidden":
                self.forbidden.append((item.line, piece))
            else:
                self._paid(item, piece, weighted, first=at == 0)

    def _rules(self, item: Item, sentence: str, first: bool) -> list[str]:
        """In "Give 20 if vague; 10 if buried", every amount is a lower level of one criterion."""
        rules = split_at_amounts(sentence)
        if first or item.rank == PLAIN or not PARTIAL_CREDIT.match(sentence):
            return rules
        return [rule for at, rule in enumerate(rules) if not at or read_sanction(rule)]

    def _in_paragraph(self, item: Item) -> bool:
        return item.rank == PLAIN and (self.current is None or self.current.rank == PLAIN)

    def _arithmetic(self, piece: str) -> bool:
        base, pool, scale = _BASE.search(piece), _POOL.search(piece), _SCALE.search(piece)
        if base:
            self.base = float(base[1])
        if pool:
            self.pool = float(pool[1])
        if scale and self.scale is None and not self.criteria:
            self.scale = next(float(size) for size in scale.groups() if size)
            if ":" not in piece and len(piece.split()) < 8:
                return True
        return bool(base or pool or _FLOOR.match(piece))

    def _sanction(self, item: Item, piece: str, weighted: bool) -> bool:
        sanction = read_sanction(piece)
        if not sanction and self.section == "forbidden" and (bare := read_bare_amount(piece)):
            text, size = bare
            sanction = Sanction(text, cap=size) if self.capping else Sanction(text, cost=size)
        if sanction is None or (weighted and sanction.cap and self.section == "paid"):
            return False
        introduces = piece.endswith(":") and item.heading
        if introduces or NAMES_FORBIDDEN.search(piece):
            self.for_forbidden = sanction
            if introduces:
                self.section, self.current = "forbidden", None
            if FABRICATION.search(piece):
                self.sanctions.append((item.line, replace(sanction, condition="fabricates")))
        elif not sanction.condition and self.forbidden and self.forbidden[-1][0] == item.line:
            self.sanctions.append((item.line, replace(sanction, condition=self.forbidden.pop()[1])))
        else:
            self.sanctions.append((item.line, sanction))
        return True

    def _paid(
        self, item: Item, piece: str, weighted: tuple[float, str, str] | None, first: bool
    ) -> None:
        weight, before, after = weighted or (None, "", piece)
        current = self.current
        if current and weighted and not first and not terms(f"{before} {after}"):
            # "States the dose. (20 points)": the weight follows what it is for.
            if current.weight is None and current.line == item.line:
                current.weight = weight
            elif current.parts:
                current.parts[-1].weight = weight
            return
        if current and current.weight and item.rank == PLAIN != current.rank and "each" in piece:
            weight = None
        if current and weight is not None and self._is_sibling(item, current, weight, first):
            current = None
        if current and first and item.heading and item.rank == PLAIN and current.rank == PLAIN:
            current = None
        if current:
            current.parts.append(Part(item.line, f"{before} {after}".strip(), weight))
        elif weight is None and (item.rank == PLAIN or item.heading):
            self.loose.append(Part(item.line, piece))
        else:
            title, text = "", f"{before} {after}".strip()
            if weighted and len(before.split()) <= 5 and (item.rank != PLAIN or first):
                title, text = before, after
            elif titled := _TITLE.match(text):
                title, text = titled[1], text[titled.end() :]
                # A label that is a name or a figure is part of what must be said.
                text = f"{title} {text}" if any(c.isdigit() for c in title) else text
            self.current = Outline(item.line, title, weight, item.rank)
            self.current.parts += [Part(item.line, text)] if terms(text) else []
            self.criteria.append(self.current)

    @staticmethod
    def _is_sibling(item: Item, current: Outline, weight: float, first: bool) -> bool:
        if item.rank == current.rank == PLAIN:
            return True
        spent = sum(part.weight or 0 for part in current.parts)
        return current.weight is not None and spent + weight > current.weight and first

    def scheme(self) -> Scheme:
        if are_weights([band for _, band in self.bands], self.scale):
            self.criteria += [
                Outline(line, "", band.high, PLAIN, [Part(line, band.text)])
                for line, band in self.bands
            ]
            self.bands = []
        credits = [credit for criterion in self.criteria for credit in credits_of(criterion)]
        bands = sorted(self.bands, key=lambda entry: -entry[1].high)
        if bands and not credits:
            credits = [Credit(bands[0][0], bands[0][1].high, read_demand(bands[0][1].text))]
            self.scale = self.scale or bands[0][1].high
        loose = [part for part in self.loose if not _is_preamble(part.text)]
        self.forbidden += [(p.line, p.text) for p in loose if credits and is_prohibition(p.text)]
        if not credits:
            credits = [Credit(part.line, 0.0, read_demand(part.text)) for part in loose]
        credits = [credit for credit in credits if credit.demand != Demand()]
        credits, base, scale = self._weighed(credits)
        penalties = [_penalty(line, s, scale * _UNSTATED_COST) for line, s in self.sanctions]
        general = self.for_forbidden or Sanction("", each=True)
        for line, text in self.forbidden:
            sanction = replace(general, condition=text)
            penalties.append(_penalty(line, sanction, scale * _UNSTATED_FORBIDDEN_COST))
        for line, band in bands[1:]:
            if band.high <= scale / 2:
                penalties.append(Penalty(line, committed(band.text), cap=band.high))
        context = terms(" ".join([*self.context, *(part.text for part in self.loose)]))
        return Scheme((*credits, *(p for p in penalties if p.faults)), base, scale, context)

    def _weighed(self, credits: list[Credit]) -> tuple[list[Credit], float, float]:
        """Gives a weight to the criteria that have none. Also the base score and full marks."""
        stated = sum(credit.weight for credit in credits)
        unweighted = sum(not credit.weight for credit in credits)
        scale, base = self.scale or 100.0, self.base or 0.0
        if not credits or base >= scale:
            return [c for c in credits if c.weight], base or scale, max(base, scale)
        pool = self.pool or max(0.0, scale - base - stated)
        if stated and not self.scale and not self.pool and stated < scale / 2:
            pool = unweighted * stated / (len(credits) - unweighted)
        weighed = [c if c.weight else replace(c, weight=pool / unweighted) for c in credits]
        total = base + sum(credit.weight for credit in weighed)
        if total <= 1 < scale:
            return [replace(c, weight=c.weight * scale / total) for c in weighed], 0.0, scale
        return [credit for credit in weighed if credit.weight], base, round(total, 6) or scale


def _scale_in_title(item: Item) -> float | None:
    """Full marks, where the first line is a title such as "Bridge safety (0-100)"."""
    weighted = read_weight(item.text)
    if not weighted or terms(weighted[2]) or item.rank in range(NUMBER, PLAIN):
        return None
    return weighted[0] if "rubric" in item.text or (item.heading and weighted[0] == 100) else None


def _stated(sanction: Sanction | None) -> Sanction | None:
    return sanction if sanction and (sanction.cost, sanction.cap) != (None, None) else None


def _is_preamble(text: str) -> bool:
    return text.endswith(":") or (bool(_INSTRUCTION.match(text)) and len(terms(text)) < 7)


def _penalty(line: str, sanction: Sanction, unstated: float) -> Penalty:
    text = sanction.condition
    faults = read_demand(text).faults if text.startswith(("do not", "never", "avoid")) else ()
    cost = unstated if sanction.cost is None and sanction.cap is None else sanction.cost or 0.0
    return Penalty(line, faults or read_faults(text), cost, sanction.cap, sanction.each)


def read_prose(text: str) -> Scheme:
    reader = _Reader()
    for item in read_items(text):
        reader.read(item)
    return reader.scheme()
