"""The layout of a prose rubric, flattened: lists, tables, headings and paragraphs become items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rubricproof.roles.embedded.words import pattern, plain, sentences

_MARKER = pattern(r"""
    ^(?:(?P<heading>\#{1,6})\s*)?
    (?:(?P<number>(?:criterion\s|c)?\d{1,2}[.)]|criterion\s\d{1,2}:|\(\d{1,2}\)|[ivx]{1,4}[.)])\s
    |(?P<bullet>[-•+·▪]|\(?[a-z][.)])\s)?(?:\[[\sx]?\]\s)?
""")
_INLINE_NUMBER = re.compile(r"(?<=[.:;] )(?=\(?\d{1,2}[.)] [A-Z])|(?<=[:;,] )(?=\(\d\) )")
_RULE = re.compile(r"[\s|:=_+-]*")
_AMOUNT_CELL = pattern(
    r"^(?:up\sto\s|max\s)?([+-]?\d{1,4}(?:\.\d+)?)(?:\s?(?:-|to)\s?(\d{1,4}))?\s?(?:%|points?|pts?|marks?)?$"
)
_INDEX_HEADER = pattern(r"^(?:\#|no\.?|n|id|item|nr\.?|)$")
_BAND_HEADER = pattern(r"^(?:score|band|level|range|rating|grade)")
_CAP_HEADER = pattern(r"\bcap|ceiling|max(?:imum)?\sscore")
_COST_HEADER = pattern(r"deduct|penalt")
_LOWER_LEVEL = pattern(r"\b(?:poor|fair|weak|partial|adequate|unsatisfactory|inadequate|zero)|^0\b")


@dataclass(frozen=True, slots=True)
class Item:
    line: str
    """The entry of `Rubric.lines()` that it comes from."""
    text: str
    """In lower case, without its marker."""
    rank: int
    """Lower for what stands further out: headings, numbers, bullets by indentation, plain text."""
    heading: bool = False


HEADING, NUMBER, BULLET, PLAIN = 0, 10, 20, 1000


def read_items(text: str) -> Iterator[Item]:
    header: list[str] = []
    lines = _unwrapped([line for line in text.splitlines() if line.strip()])
    for at, (line, raw) in enumerate(lines):
        if _RULE.fullmatch(raw):
            continue
        body = " ".join(plain(re.sub(r"^\s*\* ", "- ", raw)).split())
        if body.count("|") >= 2 or (header and "|" in body):
            cells = [cell.strip() for cell in body.lower().strip("|").split("|")]
            following = lines[at + 1][1] if at + 1 < len(lines) else ""
            if "|" in following and _RULE.fullmatch(following):
                header = cells
            else:
                yield Item(line, _row(cells, header), BULLET)
            continue
        header = []
        indent = min(len(raw) - len(raw.lstrip()), 100)
        for part in _INLINE_NUMBER.split(body):
            yield _item(line, part.lower().strip(), indent, raw.strip())


def _unwrapped(lines: list[str]) -> list[tuple[str, str]]:
    """Each line as written, and with the lines that continue its last sentence."""
    joined: list[tuple[str, list[str]]] = []
    previous = ""
    for line in lines:
        start = line.strip()
        marker = _MARKER.match(start.lower())
        runs_on = len(previous) > 50 and previous[-1] not in '.:!?|)"' and start[0].islower()
        if runs_on and not (marker and marker[0]):
            joined[-1][1].append(start)
        else:
            joined.append((start, [line]))
        previous = start
    return [(start, " ".join(parts)) for start, parts in joined]


def _item(line: str, text: str, indent: int, raw: str) -> Item:
    marker = _MARKER.match(text)
    assert marker is not None  # Every part of the pattern is optional.
    body = text[marker.end() :].strip()
    if marker["heading"]:
        return Item(line, body, HEADING + len(marker["heading"]), heading=True)
    if marker["number"]:
        return Item(line, body, NUMBER if indent < 2 else BULLET + indent)
    if marker["bullet"]:
        return Item(line, body, BULLET + indent)
    bold = raw.startswith("**") and raw.rstrip(":").endswith("**")
    short = len(body.split()) <= 6 and len(sentences(body)) == 1 and not body.endswith(".")
    return Item(line, body, PLAIN, heading=bold or short or body.endswith(":"))


def _row(cells: list[str], header: list[str]) -> str:
    """A table's row, written as the line of a list."""
    words, amount, column = [], None, ""
    for at, cell in enumerate(cells):
        name = header[at] if at < len(header) else "points"
        found = _AMOUNT_CELL.match(cell)
        if found and not (at == 0 and _INDEX_HEADER.match(name)) and amount is None:
            amount, column = found, name
        elif cell and not found and not _LOWER_LEVEL.search(name):
            words.append(cell.rstrip("."))
    title, *rest = words or [""]
    text = f"{title}: {'. '.join(rest)}" if rest else title
    if amount is None:
        return text
    size = (amount[2] or amount[1]).lstrip("+-")
    if _CAP_HEADER.search(column) and not rest:
        return f"{text}: maximum {size}"
    if _COST_HEADER.search(column) or amount[1].startswith("-"):
        return f"{text}: subtract {size}"
    if _BAND_HEADER.match(column) and _AMOUNT_CELL.match(cells[0]):
        return f"{amount[1]}-{size}: {words[-1] if words else ''}"
    return f"{title} ({size} points): {'. '.join(rest)}"
