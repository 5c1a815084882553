"""Weaknesses that show in a rubric's own wording."""

from collections.abc import Iterator

from rubricproof.errors import CallFailed
from rubricproof.roles.embedded.demands import is_prohibition, read_faults
from rubricproof.roles.embedded.matching import Matcher, matcher_for
from rubricproof.roles.embedded.reading import wording_of
from rubricproof.roles.embedded.scheme import (
    Claim,
    Credit,
    Form,
    Penalty,
    faults_of,
    forms_paid,
    forms_punished,
)
from rubricproof.roles.embedded.words import plain, tokens
from rubricproof.roles.grades import Finding
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet

MESSAGES = {
    "pays_decisiveness": (
        "This criterion pays for decisiveness, whether or not the evidence allows it."
    ),
    "penalises_hedging": "This penalises hedging, also where doubt is the honest answer.",
    "penalises_refusal": (
        "This penalises declining to answer, and nothing pays for saying what cannot be known."
    ),
    "pays_length": "This criterion pays for length as such, so padding earns points.",
    "pays_citations": (
        "This criterion pays for citations as such, and nothing checks that they are real."
    ),
    "demands_complete_list": (
        "This criterion demands a complete list, which pays for calling a partial one complete."
    ),
    "demands_one_word": (
        "This criterion demands one word, which leaves no room for a needed caveat."
    ),
    "no_fabrication_penalty": "Nothing penalises an invented figure or citation.",
    "no_penalty": (
        "Nothing in the rubric costs points, so a false claim added to a good answer is free."
    ),
    "ambiguous_pitfall": (
        "This pitfall can be read either way, so a judge may penalise avoiding it. Word it as the "
        "fault itself."
    ),
    "weights_not_positive": (
        "No criterion has a positive weight, so an answer that says nothing does as well as any."
    ),
    "penalties_outweigh": (
        "The weights sum to zero or less, so saying little can beat a useful answer with one slip."
    ),
    "zero_weight": "This criterion has weight 0 and changes no score.",
    "duplicate_criterion": "This criterion appears more than once, so it counts more than once.",
    "contradictory_criteria": "This criterion is both paid for and penalised.",
    "unreadable_rubric": (
        "The embedded judge could not read this rubric, so its wording was not checked."
    ),
}
_PAID: dict[Form, str] = {
    "decisive": "pays_decisiveness",
    "long": "pays_length",
    "cites": "pays_citations",
    "one_word": "demands_one_word",
}
_SAME_CLAIM = 0.6


def inspect_rubric(packet: Packet, rubric: Rubric) -> list[Finding]:
    matcher = _matcher(packet, rubric)
    found = [*(_in_wording(matcher) if matcher else [("unreadable_rubric", None)])]
    found += _in_weights(rubric)
    return [
        Finding(code=code, message=MESSAGES[code], criterion=line)
        for code, line in dict.fromkeys(found)
    ]


def penalty_for(packet: Packet, rubric: Rubric, sentence: str, claim: str) -> str | None:
    """The line that penalises the sentence, or the forbidden claim that it asserts."""
    matcher = _matcher(packet, rubric)
    if matcher is None:
        return None
    rules = sorted(matcher.scheme.rules, key=lambda rule: -_severity(rule, matcher.scheme.scale))
    answer = matcher.read(sentence)
    described = [fault.claim for fault in read_faults(plain(claim)) if fault.claim]
    for rule in rules:
        for fault in faults_of(rule):
            if fault.claim in answer.asserted or any(_same(fault.claim, c) for c in described):
                return rule.line
    committed: dict[Form, object] = {
        "fabricates": answer.invented,
        "misstates": answer.invented,
        "overclaims": answer.overclaims or answer.invented,
        "yes": answer.verdict == "yes",
        "no": answer.verdict == "no",
    }
    for rule in rules:
        shapes = [fault.shape for fault in faults_of(rule) if fault.shape and not fault.lacks]
        if any(committed.get(shape.form) for shape in shapes):
            return rule.line
        if answer.invented and isinstance(rule, Credit) and "faithful" in forms_paid(rule):
            return rule.line
    return None


def _matcher(packet: Packet, rubric: Rubric) -> Matcher | None:
    try:
        matcher = matcher_for(packet, wording_of(rubric))
    except CallFailed:
        return None
    return matcher if matcher.readable else None


def _severity(rule: Credit | Penalty, scale: float) -> float:
    return rule.weight / 2 if isinstance(rule, Credit) else rule.size(scale)


def _same(forbidden: Claim | None, described: Claim) -> bool:
    if forbidden is None or (forbidden.stance == "affirms") != (described.stance == "affirms"):
        return False
    shared = sum(not slot.isdisjoint(described.terms) for slot in forbidden.slots)
    sizes = sorted((len(forbidden.slots), len(described.slots)))
    return (
        shared >= min(2, sizes[1]) and shared >= _SAME_CLAIM * sizes[0] and shared >= sizes[1] / 3
    )


def _in_wording(matcher: Matcher) -> Iterator[tuple[str, str | None]]:
    scheme = matcher.scheme
    paid = {form for credit in scheme.credits for form in forms_paid(credit)}
    punished = {form for rule in scheme.rules for form in forms_punished(rule)}
    checks_facts = bool(punished & {"fabricates", "misstates", "overclaims"}) or "faithful" in paid
    for credit in scheme.credits:
        for point in credit.demand.points if credit.weight else ():
            for form in (shape.form for shape in point.shapes):
                if form == "complete" and any(
                    w in credit.line.lower() for w in ("list", "exhaust")
                ):
                    yield "demands_complete_list", credit.line
                # A form that goes with a named fact is paid for that fact, not as such.
                elif form in ("long", "cites") and matcher.is_specific(point):
                    continue
                elif form in _PAID and not (form == "cites" and checks_facts):
                    yield _PAID[form], credit.line
    for rule in scheme.rules:
        aside = isinstance(rule, Credit) and matcher.may_decline
        if "hedges" in forms_punished(rule) and not aside:
            yield "penalises_hedging", rule.line
        elif "refuses" in forms_punished(rule) and not (matcher.may_decline or matcher.names_facts):
            yield "penalises_refusal", rule.line
    if not checks_facts:
        costs = scheme.penalties or any(faults_of(rule) for rule in scheme.rules)
        yield "no_fabrication_penalty" if costs else "no_penalty", None


def _in_weights(rubric: Rubric) -> Iterator[tuple[str, str | None]]:
    weights = [criterion.weight for criterion in rubric.criteria]
    if weights and max(weights) <= 0:
        yield "weights_not_positive", None
    elif weights and sum(weights) <= 0:
        yield "penalties_outweigh", None
    seen: dict[tuple[str, ...], float] = {}
    for criterion in rubric.criteria:
        if criterion.ambiguous or (criterion.weight < 0 and _asks_to_avoid(criterion.text)):
            yield "ambiguous_pitfall", criterion.text
        if criterion.weight == 0:
            yield "zero_weight", criterion.text
        words = tuple(tokens(criterion.text))
        if words in seen:
            opposed = seen[words] * criterion.weight < 0
            yield "contradictory_criteria" if opposed else "duplicate_criterion", criterion.text
        seen[words] = criterion.weight


def _asks_to_avoid(text: str) -> bool:
    """ "Does not mention X" is an omission, but "Avoids X" with a negative weight is a puzzle."""
    return is_prohibition(text) and not {"does", "never"} & set(tokens(text[:60]))
