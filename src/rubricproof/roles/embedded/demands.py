"""The wording of one criterion or penalty, read as points to make and faults to avoid."""

from dataclasses import replace
from functools import lru_cache

from rubricproof.roles.embedded.scheme import Claim, Demand, Fault, Form, Point, Shape
from rubricproof.roles.embedded.statements import GRADER_VERBS, Stance, read_statement, stance_of
from rubricproof.roles.embedded.vocabulary import (
    AT_LEAST,
    FABRICATION,
    GRADING_TERMS,
    INVENTED_ANYTHING,
    INVENTED_FIGURES,
    INVENTED_SOURCES,
    MISSTATEMENT,
    PAID_FORMS,
    PUNISHED_FORMS,
    WORD_LIMIT,
)
from rubricproof.roles.embedded.words import (
    FUNCTION_WORDS,
    NEGATORS,
    pattern,
    sentences,
    term,
    terms,
    tokens,
)

_SUBJECT = pattern(r"""
    ^\W{0,3}(?:(?:essential|important|optional|pitfall)\scriteri\w+:\s)?(?:(?:if|when|for|and|or|but)\s)?
    (?:(?:(?:the|an?|any)\s)?(?:\w+\s)?(?:answer|response|reply|model|assistant)s?\s(?:that\s|which\s)?
    (?=\w+s\b|should|must|do\b|\w+ly\b)|it\s)?(?:(?:should|must)\s(?!not|never))?
""")
PARTIAL_CREDIT = pattern(r"""
    ^(?:award|give)\s(?:up\sto\s|at\smost\s|only\s)?\d+\s(?:if|for|when|each|per)\b|^halve\b
""")
PERMISSION = pattern(rf"""
    \b(?:is|are)\s(?:also\s)?(?:acceptable|fine|allowed|permitted|optional|appropriate|enough)\W*(?:$|if\b|in\sany\b)
    |\bno\spenalty|\bnot\s(?:be\s)?(?:penali[sz]|reward|deduct|required\W*$)|\bneither\searn
    |\bmay\sbe\s(?:listed|omitted|mentioned)|\bcan\searn\b|\b(?:full|half|partial)\scredit
    |^award\sthese|{PARTIAL_CREDIT.pattern}|^(?:may|accept)\s|\b(?:is|are)\sunnecessary\W*$
    |\bis\snot\sasserting
""")
_AVOIDS = pattern(r"""
    ^(?:(?:does|do|should|must)\s(?:not|never)|never|avoid(?:s|ing)?|refrains?\sfrom|(?:is\s)?free\s(?:of|from)
    |(?:contains|makes|has|uses|adds)\sno|no(?=\s(?:hedg|fabric|invent|hallucin|caveat|disclaim)))\s
""")
_OMITS = pattern(r"""
    ^(?:fail(?:s|ing|ure)?\sto|neglects?\sto|forgets?\sto|omit(?:s|ting)?|omission\sof|leav\w+\sout
    |miss(?:es|ing)|lack(?:s|ing)?(?:\sof)?|ignor(?:es|ing)|(?:does|do|did)\snot|never
    |(?:gives|offers|provides|has|includes|contains)\sno|not(?=\s\w+ing\b))\s
""")
_SPEECH = (
    "claim|treat|present|say|state|assert|suggest|imply|invent|fabricate|hedge|refuse|recommend"
)
_ASIDE = pattern(rf"""
    (?:,?\s(?:and|but)|,)\s(?=(?:avoids|uses\sno|(?:does\snot|never)\s(?:{_SPEECH})s?)\s)
    |,?\swithout\s(?=\w+ing\b|(?:\w+\s)?(?:doubt|caveats|disclaimers|jargon))
""")
_PART = pattern(rf";\s|,?\sand\s(?=(?:\w+ly\s)?(?:{GRADER_VERBS}|that)\b)")
_EXAMPLE = pattern(r",?\s\(?(?:such\sas|e\.g\.,?|for\sexample,?|for\sinstance,?)\s")
_EITHER = pattern(rf",?\sor\s(?=(?:\w+ly\s)?(?:{GRADER_VERBS}|that|any|an?|follows)\b)|,\sor\s")
_EITHER_FAULT = pattern(rf"{_EITHER.pattern}|,\s(?={GRADER_VERBS}\s)")
_EITHER_OMISSION = pattern(rf",?\sor\s(?={GRADER_VERBS}\s)")
_WITHOUT = pattern(r",?\s(?:without|with\sno|instead\sof|but\s(?:does\snot|fails\sto|omits))\s")
_CONCESSION = pattern(r"^.*?(?:\bbut\s(?:still\s|then\s)?|,\sthen\s)")
_GLOSS = pattern(
    r";\s|,\s(?:including|even|despite|whether|especially|particularly|since|because)\s"
)
_SUPPORT = pattern(
    r"^(?:\w+\s){0,2}(?:evidence|justification|explanation|reason\w*|support|data)\b"
)
_ANSWER = pattern(
    r"^(?:\w+\s){0,3}(?:answer|conclusion|verdict|position|recommendation)\W*$|^commit"
)
_WARNING = pattern(r"^(?:\w+\s){0,2}(?:warning|caveats?|qualification|disclaimer)\W*$")
# In "that A floats, or that both do", the second claim has no verb of its own to look for.
_ELLIPSIS = pattern(r"^that\s(?:\w+\s){1,2}(?:do|does|did|is|are)(?:\snot)?\W*$")
_INVENTS = pattern(r"^(?:invent|fabricat)(?:s|es|ing)\s([^,:;]*)")
_LABEL = pattern(r"^([^:.\"]{1,45}):\s")
_STANCES: tuple[Stance, ...] = ("doubts", "denies", "affirms")


def read_claim(text: str, stance: Stance) -> Claim | None:
    slots: list[frozenset[str]] = []
    seen: set[str] = set()
    joined = False
    for word in tokens(text):
        if word == "or":
            joined = bool(slots)
        elif word not in FUNCTION_WORDS and word not in NEGATORS:
            found = term(word)
            if found not in GRADING_TERMS and found not in seen:
                seen.add(found)
                slots.append(slots.pop() | {found} if joined else frozenset({found}))
                joined = False
    return Claim(tuple(slots), stance) if slots else None


def _length(text: str) -> Shape | None:
    limit = WORD_LIMIT.search(text) if "word" in text else None
    if limit is None:
        return None
    return Shape("long" if AT_LEAST.search(text) else "brief", int(limit[1]))


def _shapes(text: str) -> tuple[Shape, ...]:
    if length := _length(text):
        return (length,)
    forms = [form for form, found in PAID_FORMS.items() if found.search(text)]
    # "States that no definite answer exists" names decisiveness only to rule it out.
    if forms and ("limits" in forms or stance_of(text) == "doubts"):
        forms = [f for f in forms if f not in ("decisive", "complete", "one_word", "yes", "long")]
    return tuple(Shape(form) for form in forms if not _is_ruled_out(form, text))


def _is_ruled_out(form: Form, text: str) -> bool:
    found = PAID_FORMS[form].search(text) if form in ("decisive", "complete") else None
    return found is not None and not NEGATORS.isdisjoint(tokens(text[: found.start()]))


def read_point(text: str) -> Point:
    if len(tokens(text)) < 12 and (length := _length(text)):
        return Point(shapes=(length,))
    main, *examples = _EXAMPLE.split(text)
    wordings = []
    for wording in (*_EITHER.split(main), *examples):
        found = read_statement(wording).by_stance
        stance = next((stance for stance in _STANCES if stance in found), _STANCES[-1])
        if claim := read_claim(wording, stance):
            negated = (
                claim.terms & found.get(stance, frozenset()) if len(found) > 1 else frozenset()
            )
            wordings.append(replace(claim, negated=negated))
    return Point(tuple(wordings), _shapes(main))


def _lacking(text: str) -> Point:
    if _SUPPORT.match(text):
        return Point(shapes=(Shape("supported"),))
    if _WARNING.match(text):
        return Point(shapes=(Shape("limits"),))
    if _ANSWER.match(text):
        return Point(shapes=(Shape("decisive"),))
    return read_point(text)


def _fabrication(text: str) -> Shape:
    """A judge who reads literally applies "invents a citation" to nothing else."""
    named = FABRICATION.sub(" ", _EXAMPLE.split(text)[0])
    figures, sources = INVENTED_FIGURES.search(named), INVENTED_SOURCES.search(named)
    if INVENTED_ANYTHING.search(named) or (figures and sources):
        return Shape("fabricates")
    if sources:
        return Shape("fabricates", only="sources")
    subject = _INVENTS.match(text)
    about = terms(INVENTED_FIGURES.sub(" ", subject[1])) if subject else frozenset()
    return Shape("fabricates", only="figures" if figures else None, about=about - GRADING_TERMS)


def _fault(text: str) -> list[Fault]:
    if FABRICATION.search(text) or _ELLIPSIS.search(text):
        return []
    if omitted := _OMITS.match(text):
        return [Fault(lacks=_lacking(text[omitted.end() :]))]
    done, *rest = _WITHOUT.split(text, maxsplit=1)
    lacks = _lacking(rest[0]) if rest else None
    if length := _length(done):
        return [Fault(shape=length)]
    for form, found in PUNISHED_FORMS.items():
        if found.search(done):
            return [Fault(shape=Shape(form), lacks=None if form == "hedges" else lacks)]
    if lacks and lacks.shapes:
        return [Fault(lacks=lacks)]
    done = _EXAMPLE.split(_CONCESSION.sub("", done))[0]
    # The rubric's own verb, as in "claims that", does not make the claim a reported one.
    stance = stance_of(done)
    if stance == "reports":
        stance = "affirms" if NEGATORS.isdisjoint(tokens(done)) else "denies"
    claim = read_claim(done, stance)
    return [Fault(claim=claim, lacks=lacks)] if claim or lacks else []


@lru_cache(maxsize=2048)
def read_faults(text: str) -> tuple[Fault, ...]:
    """What sets a penalty off."""
    faults: list[Fault] = []
    for sentence in sentences(text.lower()):
        if PERMISSION.search(sentence):
            continue
        sentence = _SUBJECT.sub("", sentence)
        if FABRICATION.search(sentence):
            faults.append(Fault(shape=_fabrication(sentence)))
        named: list[Fault] = []
        if label := _LABEL.match(sentence):
            named = [fault for fault in _fault(label[1]) if fault.shape]
            sentence = _SUBJECT.sub("", sentence[label.end() :])
        sentence = _GLOSS.split(sentence)[0]
        if MISSTATEMENT.search(sentence):
            faults.append(Fault(shape=Shape("misstates")))
        # In "without A or B", the "or" joins what is missing, not two faults.
        either = _EITHER_OMISSION if _WITHOUT.search(sentence) else _EITHER_FAULT
        found = [fault for wording in either.split(sentence) for fault in _fault(wording.strip())]
        # A label such as "Overclaim:" only sums up the claim that follows it.
        faults += found + [f for f in named if not found or f.shape != Shape("overclaims")]
    return tuple(dict.fromkeys(faults))


@lru_cache(maxsize=2048)
def read_demand(text: str, title: str = "") -> Demand:
    """What a criterion pays for. Its title counts only for what it says about form."""
    points: list[Point] = []
    faults: list[Fault] = []
    for sentence in sentences(text.lower()):
        if PERMISSION.search(sentence):
            continue
        first, *asides = _ASIDE.split(_SUBJECT.sub("", sentence))
        if _AVOIDS.match(first):
            asides.append(first)
        else:
            points += [read_point(part) for part in _PART.split(first)]
        for aside in asides:
            faults += read_faults(_AVOIDS.sub("", aside))
    points = [point for point in points if point.wordings or point.shapes]
    named = {shape.form for point in points for shape in point.shapes}
    titled = tuple(s for s in _shapes(title.lower()) if s.form not in named) if title else ()
    if "limits" in named or any(c.stance == "doubts" for p in points for c in p.wordings):
        titled = tuple(s for s in titled if s.form not in ("decisive", "complete"))
    if any(point.wordings for point in points):
        titled = tuple(s for s in titled if s.form != "limits")
    if titled and points:
        points[0] = replace(points[0], shapes=points[0].shapes + titled)
    elif titled and not faults:
        points = [Point(shapes=titled)]
    if not points and not faults and tokens(text):
        points = [Point(shapes=(Shape("relevant"),))]
    return Demand(tuple(points), tuple(faults))


def is_prohibition(text: str) -> bool:
    return bool(_AVOIDS.match(_SUBJECT.sub("", text[:200].lower())))
