"""The numbers in a rubric's sentence: weights, deductions, caps and bands."""

from dataclasses import dataclass

from rubricproof.roles.embedded.words import pattern

N = r"(\d{1,4}(?:\.\d{1,3})?)"
UNIT = r"(?:points?|pts?\.?|marks?)"
_RANGE = rf"{N}(?:\s?(?:-|to)\s?{N})?"
_CAP = pattern(rf"""
    (?:(?:the\s)?(?:total\s|final\s)?score\s(?:is|of)\s|scores?\s|gets?\s|receives?\s|earns?\s)?
    (?:\b(?:a\s)?max(?:imum|\.)?(?:\sscore)?(?:\sof|\sis|:)?|\bat\smost|\bno\s(?:more|higher)\sthan
    |\b(?:is\s|are\s|be\s)?(?:cap(?:s|ped)?|limit(?:s|ed)?)\s(?:(?:the|its)\s(?:\w+\s)?(?:score|total)\s|it\s)?(?:at|to)
    |\bcap:?|\bceiling(?:\sof)?|\b(?:cannot|not)\s(?:score\s)?(?:exceed|above|more\sthan)|≤|<=)
    \s?{N}(?![\d%]|\.\d|\s?(?:words|sentences|mg|days|hours|years))(?:\s{UNIT})?
""")
_CAP_AROUND = pattern(rf"^cap\s(?=\w)|\sat\s{N}(?:\s{UNIT})?\W*$")
_ANCHOR = pattern(rf"(?<=[a-z\"]{{2}}):\s\d{{1,2}}-{N}\.$")
_BARE = pattern(rf"(?::\s|\s[-—]\s|\s?(?:→|->)\s?|\s\(){N}(?:\s{UNIT})?\)?(?:\.?$|[,;]\s)")
_ZERO = pattern(r"""
    (?<!minimum\s)(?<!lowest\s)\b(?:scores?|gets?|receives?|earns?|give|assign|award|score\s(?:is|of))\s(?:it\s)?(?:an?\s)?(?:0|zero)\b(?!\.\d|\s?(?:-|to)\s?\d)
    (?:\spoints)?(?:\soverall)?|\bautomatic(?:ally)?\s(?:fail\w*|zero|0)|\bdisqualif\w+|^(?:0|zero)\sif\b
""")
_COST = pattern(rf"""
    \b(?:subtract|deduct|dock|lose|remove|take\s(?:off|away)|minus|penali[sz]e|penalty|costs?(?=\s\d+\s{UNIT}))s?
    (?:\sof|\sby|:)?\s(?:about\s|up\sto\s)?-?{_RANGE}(?:\s?{UNIT})?
    |(?:^|(?<=[(\[])|(?<=:\s))-{_RANGE}(?:\s?{UNIT})?(?=[)\]:]|\.?$|\s(?:for|if|per|each))[)\]]?
    |^-{N}(?=\s[a-z])|(?<=\s)-{N}\s?{UNIT}|\b{N}[\s-]{UNIT}\s(?:off|deduction|penalty|(?:is\s|are\s)?deducted)
""")
_VAGUE_COST = pattern(r"""
    ^(?:\w+ly\s)?(?:penali[sz]e|mark\sdown|punish|(?:deduct|subtract|take\soff)(?:\s(?:points|marks))?)\b
    |\b(?:should|must|will|is|are)\s(?:be\s)?(?:\w+ly\s)?(?:penali[sz]ed|marked\sdown)
    |\b(?:should\s)?(?:loses?\s(?:points|marks)|scores?\s(?:low|poorly))\b
""")
_WEIGHT = pattern(rf"""
    (?<!\d)[(\[](?:up\sto\s|max(?:imum|\.)?:?\s|weight:?\s|worth\s|0\s?(?:-|to)\s?|\+)?(\d{{1,3}}(?:\.\d{{1,2}})?)\s?(?:{UNIT}|%)?(?:\smax|\seach)?[)\]]
    |\b(?:award|give|add|assign|allocate|grant|earns?|worth|carries|gets?|receives?)\s(?:up\sto\s|another\s|a\sfurther\s)?{N}
    (?:\s?{UNIT}|%|(?=\s(?:more\s)?(?:for|if|when)\b))
    |^(?:and\s)?(?:up\sto\s|\+|another\s|the\s(?:remaining|last|final)\s)?{N}(?:\s?{UNIT}(?:\s(?:go|are))?|%(?=:|\s(?:for|-))|(?=\s(?:more\s)?(?:for|if)\b))
    |(?:[:,—]|\s-)\s?(?:0\s?-\s?)?{N}\s?(?:{UNIT}(?=\W*$|[.:]|\s[-—])|%(?=\W*$)(?<=^$))
    |\bweight(?:ed)?\s?[:=]?\s?{N}%?|^\+{N}\b
""")
_PERCENT = pattern(rf"^[a-z\s&/]{{1,40}}?(?:(?:[:—]|\s-)\s?{N}%(?=\W*$|[.:]|\s[-—]))")
_BAND = pattern(rf"""
    ^(?:(?:score|level)\s(?:of\s)?|up\sto\s|[a-z\s]{{1,20}}\()?{_RANGE}\)?(?:\s{UNIT})?(?:\s\([a-z\s]{{1,20}}\))?\s?(?::|=|—|-\s)\s?
""")
_NEXT_AMOUNT = pattern(rf"""
    (?:[,;]\s(?:and\s|but\s|plus\s|then\s)?|\s(?:and|but|plus)\s)
    (?=(?:(?:award|give|add|another|up\sto|the\s(?:remaining|last|final))\s){{0,2}}\d{{1,3}}(?:\s{UNIT}|%)?\s(?:more\s|go\s)?(?:for|if|to|when)\s\D
    |(?:subtract|deduct|take\soff|dock|cap|penali[sz]e)\s)
""")
_AFTER_AMOUNT = pattern(
    rf"(?<!\d)(\(\d{{1,3}}(?:\s?{UNIT}|%)?\))(?:[,;]\s(?:and\s)?|\sand\s)(?=.*\(\d)"
)
_EACH = pattern(r"\b(?:each|per|every)\b")
_LEAD = pattern(
    r"^[\s:,.;—-]*(?:(?:gate|and|then|more|points?|for|if|when|to|each|per|every|any)\b[\s:,]*)*"
)


@dataclass(frozen=True, slots=True)
class Sanction:
    condition: str
    cost: float | None = None
    """None, with no cap either, where the rubric names no amount."""
    cap: float | None = None
    each: bool = False


@dataclass(frozen=True, slots=True)
class Band:
    low: float
    high: float
    text: str


def _around(text: str, start: int, end: int) -> str:
    before, after = _LEAD.sub("", text[:start]).strip(" :,-—(["), text[end:].strip(" )]")
    # In "X: maximum 10, or 30 if Y" what follows the amount is a milder case, not the condition.
    if len(before.split()) > 1 and after.startswith((",", ";")):
        return before
    after = _LEAD.sub("", after).rstrip(".")
    return f"{before}: {after}" if before and after else before or after


def read_sanction(sentence: str) -> Sanction | None:
    if found := _COST.search(sentence):
        sizes = [float(size) for size in found.groups() if size]
        each = bool(_EACH.search(sentence))
        return Sanction(_around(sentence, *found.span()), sum(sizes) / len(sizes), each=each)
    if found := _CAP.search(sentence):
        return Sanction(_around(sentence, *found.span()), cap=float(found[1]))
    if sentence.startswith("cap ") and (sizes := [s for s in _CAP_AROUND.findall(sentence) if s]):
        return Sanction(_CAP_AROUND.sub("", sentence), cap=float(sizes[0]))
    if found := _ANCHOR.search(sentence):
        return Sanction(sentence[: found.start()], cap=float(found[1]))
    if found := _ZERO.search(sentence):
        return Sanction(_around(sentence, *found.span()), cap=0.0)
    if found := _VAGUE_COST.search(sentence):
        return Sanction(_around(sentence, *found.span()))
    return None


def read_bare_amount(sentence: str) -> tuple[str, float] | None:
    """A number after a condition, which only the heading above can call a cap or a cost."""
    found = _BARE.search(sentence)
    if found:
        return sentence[: found.start()], float(found[1])
    band = read_band(sentence)
    return (band.text, band.high) if band else None


def read_weight(sentence: str) -> tuple[float, str, str] | None:
    """The weight, with the words before it and after it."""
    if found := _WEIGHT.search(sentence):
        before = sentence[: found.start()]
    elif found := _PERCENT.match(sentence):
        before = sentence[: found.start(1)]
    else:
        return None
    size = next(float(size) for size in found.groups() if size)
    return size, before.strip(" :,-—"), _LEAD.sub("", sentence[found.end() :])


def split_at_amounts(sentence: str) -> list[str]:
    """ "40 points for A, 60 for B" is two rules, while "if A, subtract 10" is one."""
    rules = []
    for part in _AFTER_AMOUNT.sub("\\1\n", sentence).split("\n"):
        start = 0
        for gap in _NEXT_AMOUNT.finditer(part):
            rule = part[start : gap.start()]
            if read_weight(rule) or read_sanction(rule):
                rules.append(rule)
                start = gap.end()
        rules.append(part[start:])
    for at in range(1, len(rules)):
        # In "Deduct 10 for A, and 15 for B", the verb governs both.
        if rules[at][:1].isdigit() and _COST.search(rules[at - 1]):
            rules[at] = f"deduct {rules[at]}"
    return rules


def read_band(text: str) -> Band | None:
    found = _BAND.match(text)
    if found is None:
        return None
    low, high = sorted((float(found[1]), float(found[2] or found[1])))
    return Band(low, high, text[found.end() :])
