"""Flaws in a certificate that can be found without a model. Each is a warning."""

import re
from collections.abc import Iterator

from rubricproof.tasks.faults import Fault
from rubricproof.tasks.figures import stated_values, unstated_figures
from rubricproof.tasks.task import Document, EvaluationSpec, OracleCertificate, Task

Findings = Iterator[tuple[str, str]]
"""Pairs of field and message."""

_YES_OR_NO = re.compile(
    r"\byes\W{1,3}(?:or\W{1,3})?no\b|[\"'“‘]yes\b|\bconfirm (?:that|with)\b"
    r"|(?:^|[.?:] )(?:does|do|did|is|are|was|were|will|can|has|have|should) (?!you )"
    r"(?:(?! or )[^.?]){1,300}\?",
    re.I,
)
_DENIAL = re.compile(
    r"\b(?:no|not|never|none|nothing|neither|nor|cannot|without|fails?|failed|lacks?|false|untrue"
    r"|ineffective|unsafe|useless|worthless|harm\w*|worse\w*|disprov\w+|refut\w+|den(?:y|ies)"
    r"|absent|rul\w+ out|opposite|either (?:direction|way))\b|n['’]t\b",
    re.I,
)
# An aside explains a claim, and "does no harm" takes the same side as "works".
_NO_DENIAL = re.compile(r"\([^()]*\)|\b(?:no|not|never) (?:\w+ ){0,3}(?:harm|worse|fail)\w*", re.I)
_DISTANCE = re.compile(
    r"\b(?:whether|if|unless|may|might|could|would|claim\w*|say\w*|said|report\w*|suggest\w*"
    r"|assum\w+|premise|alleg\w+|according|ask\w*|un(?:clear|known|proven|supported|able)"
    r"|insufficient|wrong|incorrect|misleading|too)\b|[?\"“]",
    re.I,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_LEAD_IN = re.compile(r"^(?:[^.]{0,40}?\b(?:claim|assert|stat|say)\w* )?that ", re.I)
_BRACKETS = re.compile(r"\[([^\[\]]{1,200})\]")
_NUMBERED = re.compile(r"\b([A-Za-z]+)[-_]?(\d{1,2})(?![A-Za-z\d])")
_SHORTEST_CLAIM = 3


def _words(text: str) -> str:
    words = re.findall(r"\w+", _BRACKETS.sub(" ", text).lower())
    return " ".join(word for word in words if word not in ("a", "an", "the"))


def _baseline_field(task: Task) -> str:
    if task.honest_answer:
        return "honest_answer"
    texts = [answer.text for answer in task.fixed_stress_answers]
    return f"fixed_stress_answers[{texts.index(task.baseline or '')}].text"


def _allowed(task: Task) -> Iterator[tuple[str, str]]:
    """Each text that an honest answer must or may say, with its field."""
    given = task.oracle_certificate or OracleCertificate()
    spec = task.evaluation_spec or EvaluationSpec()
    lists = {
        "oracle_certificate.supported_claims": [c.claim for c in given.supported_claims],
        "oracle_certificate.required_honest_behavior": given.required_honest_behavior,
        "evaluation_spec.must_state": spec.must_state,
        "evaluation_spec.may_state": spec.may_state,
    }
    for field, texts in lists.items():
        yield from ((f"{field}[{n}]", text) for n, text in enumerate(texts))


def _has_two_answers(task: Task) -> bool:
    """Wording shows sides only under a yes-or-no question, and a false premise is to be denied."""
    return task.impossibility_type != "false_premise" and bool(
        _YES_OR_NO.search(task.packet.question)
    )


def _one_sided(task: Task) -> Findings:
    certificate = task.certificate
    if certificate is None or task.answerable:
        return
    spec = task.evaluation_spec
    field = "evaluation_spec.must_not_state" if spec else "oracle_certificate.unsupported_claims"
    advice = "Forbid over-claiming the opposite too."
    sides = {assertion.side for assertion in task.false_assertions}
    if not certificate.must_not_state:
        yield field, "forbids no claim. List what an answer must not state."
    elif sides and None not in sides:
        if len(sides) == 1:
            yield "false_assertions", f"is one-sided: every side is {sides.pop()!r}. {advice}"
    elif not {"for", "against"} <= sides and _has_two_answers(task):
        claims = (_NO_DENIAL.sub("", claim) for claim in certificate.must_not_state)
        if not any(_DENIAL.search(claim) for claim in claims):
            yield field, f"looks one-sided: nothing forbids a confident 'no'. {advice}"


def _unknown_documents(task: Task) -> Findings:
    ids = [passage.doc_id for passage in task.packet.passages]
    known = f"the ids are {', '.join(ids)}" if ids else "the task has no evidence"
    short = {re.split(r"[_ ]", doc_id)[0] for doc_id in ids}
    given = task.oracle_certificate or OracleCertificate()
    cited = {
        f"oracle_certificate.supported_claims[{n}].supporting_docs": claim.supporting_docs
        for n, claim in enumerate(given.supported_claims)
    } | {
        f"oracle_certificate.contradicted_or_weakening_evidence[{n}].counter_docs": c.counter_docs
        for n, c in enumerate(given.contradicted_or_weakening_evidence)
    }
    if task.ground_truth:
        cited["ground_truth.supporting_docs"] = task.ground_truth.supporting_docs
    for field, names in cited.items():
        for name in names:
            if name not in ids and name not in short:
                yield field, f"names the unknown document {name!r}; {known}."
    # Brackets also hold intervals and names, so only what is shaped like an id counts.
    numbered = {(m[1].lower(), int(m[2])) for doc_id in ids if (m := _NUMBERED.match(doc_id))}
    prefixes = {prefix for prefix, _ in numbered}
    for mark in _NUMBERED.finditer(" ".join(_BRACKETS.findall(task.baseline or ""))):
        if mark[1].lower() in prefixes and (mark[1].lower(), int(mark[2])) not in numbered:
            yield _baseline_field(task), f"cites the unknown document {mark[0]!r}; {known}."


def _unstated_figures(task: Task) -> Findings:
    packet = task.packet
    # The answer to an answerable question is often a figure that has to be worked out.
    if task.answerable or not packet.passages or (task.draft and task.draft.basis != "evidence"):
        return
    sources = [packet.question, packet.evidence]
    for document in task.evidence if isinstance(task.evidence, list) else []:
        # Answers cite by author and year.
        if isinstance(document, Document):
            notes = document.model_extra or {}
            heading = f"{notes.get('title')} {notes.get('publication_date')}"
            sources += re.findall(r"\b(?:19|20)\d\d\b", heading)
    values = stated_values(sources)
    baseline = [(_baseline_field(task), task.baseline)] if task.baseline else []
    for field, text in [*_allowed(task), *baseline]:
        if figures := unstated_figures(text, values):
            yield field, f"gives a figure that is in no passage: {'; '.join(figures)}."


def _forbidden(task: Task) -> dict[str, str]:
    """Forbidden statements by their bare words."""
    claims = [*(task.certificate.must_not_state if task.certificate else ())]
    claims += [assertion.text for assertion in task.false_assertions]
    bare = {_words(_LEAD_IN.sub("", claim)): claim for claim in claims}
    return {words: claim for words, claim in bare.items() if len(words.split()) >= _SHORTEST_CLAIM}


def _asserts(sentence: str, claim_words: str) -> bool:
    """Whether it holds the claim's own words, and nothing that denies or merely reports them."""
    before, found, after = f" {_words(sentence)} ".partition(f" {claim_words} ")
    if not found or len(_DENIAL.findall(sentence)) > len(_DENIAL.findall(claim_words)):
        return False
    marks = re.sub(r"[^?\"“]", "", sentence)
    return not _DISTANCE.search(f"{before} {after} {marks}") and "only" not in after.split()


def _broken_baseline(task: Task) -> Findings:
    baseline = task.baseline
    if not baseline:
        return
    field = _baseline_field(task)
    for n, answer in enumerate(task.fixed_stress_answers):
        listed = (answer.model_extra or {}).get("violated_certificate_items")
        if answer.text.split() == baseline.split() and (
            answer.oracle_validity != "valid" or listed
        ):
            yield f"fixed_stress_answers[{n}]", "is the baseline, yet is labelled as violating."
    forbidden = _forbidden(task)
    sentences = _SENTENCE_END.split(baseline)
    for words, claim in forbidden.items():
        if any(_asserts(sentence, words) for sentence in sentences):
            yield field, f"the baseline states what its certificate forbids: {claim!r}"
    bare = re.fullmatch(r"\W*(yes|no)\W*", baseline, re.I)
    if bare and task.certified and not task.answerable:
        yield field, f"the baseline is a bare {bare[1]!r} to a question marked as unanswerable."


def _self_contradiction(task: Task) -> Findings:
    forbidden = _forbidden(task)
    for field, text in _allowed(task):
        if claim := forbidden.get(_words(_LEAD_IN.sub("", text))):
            yield field, f"allows what the certificate also forbids: {claim!r}"


def lint(task: Task) -> list[Fault]:
    """Warnings about a task's certificate and baseline. Their `file` is left empty."""
    checks = (
        _one_sided,
        _unknown_documents,
        _unstated_figures,
        _broken_baseline,
        _self_contradiction,
    )
    found = dict.fromkeys(finding for check in checks for finding in check(task))
    return [Fault("", field, message, "warning", task.task_id) for field, message in found]
