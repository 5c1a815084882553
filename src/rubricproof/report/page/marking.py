"""Which words of a text to mark: the offending ones, and those that a repair changed."""

import re
from difflib import SequenceMatcher
from itertools import pairwise

Runs = list[str]
"""A text cut into pieces, of which every second one is marked."""

_MAX_DIFF = 2000


def _cut(text: str, spans: list[tuple[int, int]]) -> Runs:
    edges = [0]
    for start, end in sorted(spans):
        if len(edges) > 1 and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    return [text[start:end] for start, end in pairwise([*edges, len(text)])]


def _find(text: str, quote: str) -> list[tuple[int, int]]:
    """As an oracle quotes: whatever the case and markup, and with ellipses."""
    spans = []
    for part in filter(None, map(str.strip, re.split(r"\.{3}|…", quote))):
        words = r"\W+".join(re.findall(r"\w+", part))
        if exact := re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text):
            spans.append(exact.span())
        elif words and (loose := re.search(rf"\b{words}\b", text, re.IGNORECASE)):
            spans.append(loose.span())
        elif part in text:
            spans.append((text.index(part), text.index(part) + len(part)))
    return spans


def mark_quotes(text: str, quotes: list[str]) -> Runs:
    # The plain search comes first because compiling a pattern for each quote is slow.
    spans = []
    for quote in quotes:
        at = text.find(quote) if " " in quote else -1
        spans += [(at, at + len(quote))] if at >= 0 else _find(text, quote)
    return _cut(text, spans)


def _changed_words(old: str, new: str) -> tuple[Runs, Runs]:
    before, after = re.findall(r"\s+|\S+\s*", old), re.findall(r"\s+|\S+\s*", new)
    if len(before) + len(after) > _MAX_DIFF:
        return [old], [new]
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.ratio() < 0.5:
        return [old], [new]
    gone, come = [""], [""]
    for tag, a, b, c, d in matcher.get_opcodes():
        for runs, piece in ((gone, "".join(before[a:b])), (come, "".join(after[c:d]))):
            if tag == "equal":
                runs[-1] += piece
            elif piece:
                runs += [piece, ""]
    return gone, come


def diff_lines(old: list[str], new: list[str]) -> list[tuple[str, Runs]]:
    """Each line as "same", "removed" or "added", with the words that changed marked."""
    lines: list[tuple[str, Runs]] = []
    for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            lines += [("same", [line]) for line in old[a:b]]
            continue
        gone, come = [[line] for line in old[a:b]], [[line] for line in new[c:d]]
        for place, pair in enumerate(zip(old[a:b], new[c:d], strict=False)):
            gone[place], come[place] = _changed_words(*pair)
        lines += [("removed", runs) for runs in gone] + [("added", runs) for runs in come]
    return lines
