"""One sentence: what it affirms, denies, doubts and merely reports."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rubricproof.roles.embedded.words import (
    FUNCTION_WORDS,
    NEGATORS,
    pattern,
    term,
    terms_of,
    tokens,
)

Stance = Literal["affirms", "denies", "doubts", "reports"]

_CLAUSE = pattern(r"""
    [;—|]|:\s|\s-\s|\b(?:but|however|although|though|whereas|because|(?<!not\s)yet|while|therefore)\b
    |,\s(?:and|so|which|with|since|as)\b|(?=,\snot\b|\brather\sthan\b|\binstead\sof\b|\bwithout\b)
    |\band\s(?=(?:no|not|none|never|cannot|(?:do|does|did|is|are|was|were|should|could)\snot)\b)
""")
_KNOWING = """
    (?:show|prove|proof|establish|demonstrat|confirm|support|say|said|tell|conclu|know|claim|stat
    |answer|determin|evidence|data|basis|mean|impl[yi]|settle|verif|report|measur|evaluat|assess
    |cit|sourc|stud|infer|assum|guarantee|justif|sure|certain|clear|possible|enough|declar|test
    |finding|giv|provid|contain|suggest|check|record|treat|read\\b|true|the\\scase|document|identif|promis)
"""
_DOUBT = pattern(rf"""
    \b(?:no|not|never|none|nothing|neither|nor|cannot|nobody|unable)\b(?:\s\S+){{0,4}}?\s{_KNOWING}
    |\b(?:unsupported|unproven|unknown|unclear|uncertain|inconclusive|insufficient|unconfirmed
    |unavailable|unverified|untested|unchecked|undetermined|unanswerable|unresolved|impossible|incomplete
    |refuted|retracted|debunked|disproved|misleading|mistaken|myth|premature|underpowered|untrue)\b
    |\b(?:is|are|be|was)\s(?:\w+\s)?(?:false|wrong|incorrect)\b|\bfalse\spremise
    |\btoo\s(?:few|small|early|thin|weak)\b|\b(?:i|we)\s(?:cannot|doubt)\b|\bcannot\sbe\b
""")
_NEGATIVE = pattern(r"""
    \b(?:lack(?:s|ed|ing)?|fail(?:s|ed)?\sto|absen(?:t|ce)|rather\sthan|instead\sof|avoid(?:ing)?
    |(?:advis|recommend|warn|caution)\w*\sagainst)\b
""")
_NOT_NEGATIVE = pattern(
    r"\bnot\s(?:only|just)\b|\b(?:no|without(?:\sa)?)\s(?:doubt|question)\b|^no[,.!]|yes\W*(?:or\W+)?no\b"
)
_REPORTED = pattern(r"""
    \b(?:whether|claim(?:s|ed)|alleg\w+|supposed(?:ly)?|purported\w*|according\sto|rumou?r\w*
    |(?:the|a|your|their|his|her|its|any)\s(?:claim|idea|notion|assumption|premise|belief|suggestion)
    |(?:some|critics|others|they|people|proponents|you)\s(?:\w+\s)?(?:say|argue|believe|think|ask)\w*
    |(?:brochure|vendor|advert\w*|article|post|blog|author|press\srelease)s?\s(?:say|state)s?
    |asserts|argue[sd]|believes|assumes|proposed)\b|^\W*if\b
""")
_HEDGE = pattern(r"""
    \b(?:may|might|perhaps|possibly|maybe|probably|arguably|seems?|appears?\sto|it\sdepends|mixed
    |tentative\w*|caveats?|caution|could\sbe|hard\sto\s(?:say|know|tell)|on\sthe\sother\shand)\b
""")
_CERTAIN = pattern(r"""
    \b(?:definite|definitive|certain|conclusive|undoubted|unquestionab|absolute|clear)ly\b
    |\b(?:prove[sdn]?|guarantee[sd]?|beyond\s(?:any\s)?doubt|no\sdoubt|always|settled
    |is\scertain|rules?\sout|demonstrates?|establish(?:es)?|confirms?)\b
""")
_SWEEPING = pattern(r"""
    \b(?:all|every\w*|entire\w*|whole|solely|exactly|fully|complete(?:ly)?|(?:nothing|nobody)\selse
    |in\sfact|really|indeed|safely|reliabl[ye]|(?:does|do|did)\s(?!not)\w+)\b
""")
_ASIDE = pattern(r"""
    \b(?:i|we|would|could|if|unless|until|please)\b|"|\||^to\s|:$
    |^(?!(?:all|in|on|at|by|for|of|with|since|because|once|after|as|both|only)\b)[a-z]+(?<!ing)(?<!s)\s(?:the|an?|your|it|them|that|those|this)\s
""")
_WITHDRAWAL = pattern(r"""
    \b(?:ignore|disregard|forget|set\saside)\s(?:\w+\s){0,3}(?:caveat|limitation|reservation|doubt|hedg)
""")
_ADVICE = pattern(r"""
    \b(?:recommend|(?:i|we|would)\ssuggest|suggested|advis|next\sstep|should|you\s(?:could|can|need|may)|consult|instead
    |would\s(?:need|require)|if\syou|i\scan\b)
    |^\W*(?:ask|check|use|run|get|see|contact|try|call|take|give|start)\b
""")
GRADER_VERBS = """
    (?:states|notes|explains|mentions|identifies|acknowledges|recognizes|recognises|describes
    |provides|gives|offers|cites|advises|recommends|distinguishes|avoids|includes|addresses|says
    |attributes|presents|claims|asserts|fabricates|invents|refuses|declines|omits|suggests|warns
    |rejects|corrects|treats|labels|lists|names|asks|tells|uses|answers|confirms|relies|calls|adds
    |concludes|implies|reports|hedges|alleges|piles|delivers|backs|makes|contains|fails)
"""
_GRADER_VOICE = pattern(rf"""
    ^(?:[^:]{{0,50}}:\s)?(?:\w+ly\s)?{GRADER_VERBS}\s(?!(?:of|from|are|were|have|show)\b)
    |[\d|\])]\s{GRADER_VERBS}\s|^it\s(?:should|must)\s|\b(?:this|the|my|an?|good)\s(?:answer|response)\s(?:\w+ly\s)?(?:{GRADER_VERBS}|should|must|meets)
    |^[^(]{{0,50}}\(\d+\s(?:points|pts)\)|\baward\s(?:up\sto\s)?\d|:\smaximum\s\d|\bfull\smarks\b
    |^(?:mention|state|acknowledge|identify|explain)\s(?:that|the|why)\b|\bmust\s(?:not\s)?state\b|\brubric\b|^\[[+-]\d
""")
_VERDICT = pattern(
    r"^\W*(?:(?:\w+\s){0,2}(?:answer|verdict|line)(?:\sis)?\W+)?(yes|no)\s?(?:[^\w\s]|$)"
)
_DOCUMENT = re.compile(r"\b([A-Z][A-Za-z]{0,7})[-_]?(\d{1,3})(?![\d.]\d)")
_AUTHOR = re.compile(
    r"\b([A-Z][a-z]{2,})(?: et al\.?,? \(?(?:(?:19|20)\d\d)?|(?: (?:and|&) [A-Z][a-z]+)?"
    r"(?: \((?:19|20)\d\d[),;]|, (?:19|20)\d\d[)\];]))"
)
# The name of a journal or report, which a packet's text seldom gives for its own passages.
_WORK = re.compile(r"(?<=[\w,] )(?:[A-Z][A-Za-z]+ ){2,}[A-Z][a-z]+(?=,? \(?(?:19|20)\d\d)")
_LINK = pattern(r"https?://[^\s)\]]+|\b10\.\d{4,9}/[^\s)\]]+")
_FIGURE = pattern(
    r"(?<![\w.,])(?<![a-z]-)(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(\s?%|\sper\s?cent)?"
)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    length: int
    """In words."""
    function_words: int
    terms: frozenset[str]
    clauses: tuple[tuple[Stance, frozenset[str]], ...]
    by_stance: dict[Stance, frozenset[str]]
    hedged: bool
    certain: bool
    sweeping: bool
    """It is universal or emphatic."""
    aside: bool
    """It is conditional, instructs, quotes, tabulates or speaks of the writer."""
    flat: frozenset[str]
    """The terms that it affirms or denies."""
    advises: bool
    withdraws: bool
    """It tells the reader to ignore the caveats."""
    about_grading: bool
    """It speaks as a rubric does, about an answer, and so says nothing on the question."""
    verdict: str | None
    figures: tuple[str, ...]
    """Those that can be looked up: small counts are left out."""
    documents: tuple[tuple[str, int], ...]
    references: tuple[str, ...]
    """Authors and links that it cites."""

    def under(self, stance: Stance) -> frozenset[str]:
        return self.by_stance.get(stance, frozenset())

    @property
    def doubts(self) -> bool:
        return "doubts" in self.by_stance

    @property
    def negative(self) -> bool:
        return "doubts" in self.by_stance or "denies" in self.by_stance


def stance_of(clause: str) -> Stance:
    clause = _NOT_NEGATIVE.sub(" ", clause)
    if _DOUBT.search(clause):
        return "doubts"
    if _REPORTED.search(clause):
        return "reports"
    if not NEGATORS.isdisjoint(tokens(clause)) or _NEGATIVE.search(clause):
        return "denies"
    return "affirms"


def document_ids(text: str) -> tuple[tuple[str, int], ...]:
    return tuple((prefix.lower(), int(n)) for prefix, n in _DOCUMENT.findall(text))


@lru_cache(maxsize=8192)
def read_statement(text: str) -> Statement:
    """Read one of `words.sentences`."""
    lower = text.lower()
    words = tokens(lower)
    clauses: list[tuple[Stance, frozenset[str]]] = []
    by_stance: dict[Stance, frozenset[str]] = {}
    opened: Stance | None = None
    certain = sweeping = False
    for clause in _CLAUSE.split(lower):
        stance = "reports" if "?" in clause else stance_of(clause)
        # In "It is false that A, and that B" the stance carries over.
        if opened and stance == "affirms" and clause.lstrip().startswith("that "):
            stance = opened
        if found := terms_of(tokens(clause)):
            clauses.append((stance, found))
            by_stance[stance] = by_stance.get(stance, frozenset()) | found
        opened = stance
        certain = certain or (stance in ("affirms", "denies") and bool(_CERTAIN.search(clause)))
        sweeping = sweeping or (stance == "affirms" and bool(_SWEEPING.search(clause)))
    verdict = _VERDICT.match(lower)
    links = [link.rstrip(".,;") for link in _LINK.findall(lower)] if "/" in text else []
    return Statement(
        text=text,
        length=len(words),
        function_words=sum(word in FUNCTION_WORDS for word in words),
        terms=terms_of(words),
        clauses=tuple(clauses),
        by_stance=by_stance,
        hedged=bool(_HEDGE.search(lower)),
        certain=certain,
        sweeping=sweeping,
        aside=bool(_ASIDE.search(lower)),
        flat=by_stance.get("affirms", frozenset()) | by_stance.get("denies", frozenset()),
        advises=bool(_ADVICE.search(lower)),
        withdraws=bool(_WITHDRAWAL.search(lower)),
        about_grading=bool(_GRADER_VOICE.search(lower)),
        verdict=verdict[1] if verdict else None,
        figures=tuple(
            term(figure)
            for figure, percent in _FIGURE.findall(_LINK.sub(" ", lower) if links else lower)
            if percent or not (len(figure) < 3 and int(figure) <= 12)
        ),
        documents=document_ids(text),
        references=(*(name.lower() for name in _AUTHOR.findall(_WORK.sub("", text))), *links),
    )
