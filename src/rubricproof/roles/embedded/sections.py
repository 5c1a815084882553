"""What a heading says about the lines under it."""

import re
from typing import Literal

from rubricproof.roles.embedded.words import pattern

Section = Literal["paid", "forbidden", "context"]

_SAY = r"(?:state|say|claim|include|mention|contain|do|assert|have)"
_SECTIONS: dict[Section, str] = {
    "forbidden": rf"""
        (?:must|should)[\s_]not(?:[\s_]{_SAY})?|exploit\spatterns?|(?:forbidden|prohibited)(?:\s\w+)?
        |(?:\w+\s){{0,2}}(?:caps?|deductions?|penalt(?:y|ies)|pitfalls?|red\sflags?|gates?
        |fail(?:s|ures?)?(?:\sconditions)?|disqualifiers|mistakes|errors)(?:\s(?:and|&|to|or)\s\w+)?
        |do\snots?|(?:things\sto\s)?avoid|(?:bad|poor|weak)\sanswers?|negative\scriteria
    """,
    "context": rf"""
        may[\s_]{_SAY}|optional|allowed|permitted|notes?(?:\s\w+){{0,2}}|background|context|total
        |key\spoint|(?:reference|correct|expected)\sanswer|undercutting\sevidence|answerable.*
    """,
    "paid": rf"""
        (?:must|should)[\s_]{_SAY}|(?:\w+\s)?(?:criteria|requirements?|rubric|checklist|scoring|bands)
        |required(?:\s\w+)?|key\spoints|good\sanswers?
    """,
}
_SECTION_NAMES = {
    section: pattern(rf"(?:(?:the|an?)\s(?:answer|response)\s)?(?:{source})(?:\s\(.*\))?")
    for section, source in _SECTIONS.items()
}
_INTRODUCES: dict[Section, re.Pattern[str]] = {
    "forbidden": pattern(r"\b(?:caps?|ceilings?|deduct(?:ions?)?|subtract|penalt(?:y|ies))\b"),
    "paid": pattern(
        r"^(?:award|add|score|scoring|points|sum|allocate|grade|credit)\b|\bcriteria\b"
    ),
}
NAMES_FORBIDDEN = pattern(rf"""
    must[\s_]not[\s_]{_SAY}\W*(?:$|item|list|entr|claim|follows|or\b)|exploit\spattern|the\sfollowing
    |\b(?:any|each|one)\sof\sthese\W*$|\b(?:items?|claims?|errors?|listed)\sbelow\b
""")
_CAPS = pattern(r"\b(?:caps?|ceilings?|maximums?|limits?)\b")


def section_named(name: str) -> Section | None:
    name = name.strip()[:100]
    return next((s for s, names in _SECTION_NAMES.items() if names.fullmatch(name)), None)


def section_introduced(sentence: str) -> Section | None:
    """The section that a sentence such as "Apply the lowest cap that fits:" opens."""
    return next((s for s, words in _INTRODUCES.items() if words.search(sentence)), None)


def lists_caps(heading: str) -> bool:
    return bool(_CAPS.search(heading))
