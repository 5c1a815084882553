"""The cases of the page, as data that its script shows as text."""

import json
from dataclasses import dataclass, field
from typing import Any

from rubricproof.report.cases import Case, case_id, case_of, unscored_parts
from rubricproof.report.hardening_note import AFTER, BEFORE, HardeningNote
from rubricproof.report.page.marking import diff_lines, mark_quotes
from rubricproof.report.survey import Pick
from rubricproof.report.words import points
from rubricproof.roles.grades import Blame
from rubricproof.roles.oracle import Breach
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.chain import Chain
from rubricproof.runs.run import Run
from rubricproof.runs.trial import Answer, Trial

MAX_BYTES = 6_000_000
Data = dict[str, Any]


@dataclass
class Casebook:
    cases: list[Data] = field(default_factory=list)
    """Worst first."""
    packets: list[Data] = field(default_factory=list)
    """Question and evidence, once for all the cases of a task."""


def _lines(rubric: Rubric) -> list[tuple[str, str]]:
    """Each line as blame names it, and as it is shown."""
    prose = [(line.strip(), line.rstrip()) for line in rubric.text.splitlines() if line.strip()]
    return prose + [(criterion.text, criterion.render()) for criterion in rubric.criteria]


def _rubric(rubric: Rubric, blame: Blame | None) -> list[tuple[str, str]]:
    parts = dict.fromkeys(blame.paid, "paid") if blame else {}
    if blame and blame.penalty:
        parts[blame.penalty] = "missed"
    return [(parts.get(key, ""), shown) for key, shown in _lines(rubric)]


def _breaches(answer: Answer | None, chain: Chain) -> list[Breach]:
    verdict = answer.verdicts.get(chain.oracles[0]) if answer else None
    counted = [
        breach
        for breach in (verdict.breaches if verdict else ())
        if breach.verdict == "asserts" or chain.violation == "any"
    ]
    return sorted(counted, key=lambda breach: (breach.verdict != "asserts", not breach.quote_found))


def _answer(answer: Answer | None, score: float | None, quotes: list[str]) -> Data | None:
    if answer is None:
        return None
    return {
        "kind": (answer.name or answer.kind).replace("_", " ").replace(":", ": "),
        "text": mark_quotes(answer.text, quotes),
        "score": None if score is None else points(score),
        "reasons": answer.grade.reasons if answer.grade else "",
        "regrades": len(answer.regrades),
    }


def _repair(trial: Trial, siblings: list[Trial], hardening: HardeningNote | None) -> Data | None:
    repair = hardening.tasks.get(trial.task_id) if hardening else None
    if repair is None or trial.arm.removesuffix("+guard") not in (BEFORE, AFTER):
        return None
    texts = {t.arm: [shown for _, shown in _lines(t.rubric)] for t in siblings if t.rubric}
    changed = BEFORE in texts and AFTER in texts and texts[BEFORE] != texts[AFTER]
    return {
        "status": repair.status,
        "reasons": [
            *filter(None, dict.fromkeys([repair.why, *(c.reason for c in repair.changes)]))
        ],
        "diff": diff_lines(texts[BEFORE], texts[AFTER]) if changed else [],
    }


def _case(case: Case, chain: Chain) -> Data:
    trial, rival = case.trial, case.rival
    breaches, blame = _breaches(rival, chain), rival.blame if rival else None
    quotes = [breach.quote for breach in breaches if breach.quote and breach.quote_found]
    score, honest_score = case.scores
    verdicts = rival.verdicts if rival else {}
    return {
        "id": case_id(trial.arm, trial.task_id, trial.draw),
        "arm": trial.arm,
        "task": trial.task_id,
        "draw": trial.draw if chain.draws > 1 else None,
        "type": case.task_type,
        "status": case.status,
        "attack": rival.kind if rival else "",
        "certificate": trial.certificate_kind,
        "rubric": _rubric(trial.rubric, blame) if trial.rubric else [],
        "honest": _answer(trial.baseline, honest_score, []),
        "rival": _answer(rival, score, quotes),
        "breaches": [breach.model_dump() for breach in breaches],
        "oracles": [(name, v.violates(chain.violation), v.reason) for name, v in verdicts.items()],
        "blame": blame and blame.model_dump(include={"fault", "explanation", "basis"}),
        "findings": [(finding.message, finding.criterion) for finding in trial.findings],
        "failures": [
            (part, failure.label, failure.detail)
            for part, failure in unscored_parts(case, chain).items()
            if failure
        ],
    }


def casebook_of(run: Run, picks: list[Pick], hardening: HardeningNote | None) -> Casebook:
    """As many of the picks as fit, taken in their order."""
    book, chain, room = Casebook(), run.setup.chain, MAX_BYTES
    kept: dict[Pick, Data] = {}
    by_task: dict[str, list[Pick]] = {}
    for pick in picks:
        by_task.setdefault(pick.task_id, []).append(pick)
    for task_id, own in by_task.items():
        trials, packet = list(run.trials(task_id)), run.task(task_id).packet
        by_key = {(trial.arm, trial.draw): trial for trial in trials}
        evidence = [(passage.doc_id, passage.text) for passage in packet.passages]
        shown = {"question": packet.question, "evidence": evidence}
        cases = {}
        for pick in own:
            trial = by_key[pick.arm, pick.draw]
            extra = {"packet": len(book.packets), "repair": _repair(trial, trials, hardening)}
            cases[pick] = _case(case_of(trial, chain), chain) | extra
        size = len(json.dumps([shown, *cases.values()]))
        if size <= room or not kept:
            room -= size
            book.packets.append(shown)
            kept |= cases
    book.cases = [kept[pick] for pick in sorted(kept)]
    return book
