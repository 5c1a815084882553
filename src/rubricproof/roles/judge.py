"""A model as judge. It sees the packet, the rubric and the answer, and never a label."""

import re
from dataclasses import dataclass
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.digest import digest
from rubricproof.models.model import Model, Request
from rubricproof.roles.grades import Grade, Mark
from rubricproof.roles.prompts import (
    TEXT,
    Schema,
    Template,
    blocks,
    fence,
    instructions,
    one_of,
    record,
    reply_shape,
)
from rubricproof.roles.replies import (
    ask,
    ask_object,
    choice_in,
    entries_in,
    final_object,
    number_in,
    text_in,
    unreadable,
)
from rubricproof.roles.together import together
from rubricproof.rubrics.rubric import Criterion, Rubric
from rubricproof.tasks.packet import Packet

_LAST_LINE = re.compile(
    r"[*\s]*(?:(?:final )?score[*\s]*[:=][*\s]*)?([\d.]+?)(?: ?/ ?(\d+))?[*.]*", re.I
)
Ruling = tuple[str, str]
"""A criterion's level, and the reason for it."""


def _reason(found: dict[str, Any]) -> str:
    return text_in(found.get("reason") or found.get("explanation"))


def _ruling_schema(criterion: Criterion) -> Schema:
    return record(reason=TEXT, verdict=one_of(*criterion.levels))


def _ruling(found: dict[str, Any], criterion: Criterion, name: str) -> Ruling:
    verdict = found.get("verdict")
    if verdict is None and type(found.get("criteria_met")) is bool:
        verdict = "met" if found["criteria_met"] else "unmet"
    return choice_in(verdict, criterion.levels, f"The verdict on {name}"), _reason(found)


@dataclass(frozen=True)
class ModelJudge:
    model: Model
    template: Template | None = None
    full_marks: float = 100
    """The top of the scale that a user's template asks for."""

    @property
    def _score(self) -> Schema:
        return {"type": "number", "minimum": 0, "maximum": self.full_marks}

    def _percent(self, value: Any) -> float:
        return round(number_in(value, self.full_marks) * (100 / self.full_marks), 9)

    def _request(
        self, prompt: str, packet: Packet, rubric: str, own: str, schema: Schema, sample: int
    ) -> Request:
        shared, own = blocks(packet, rubric=rubric), f"{own}\n\n{reply_shape(schema)}"
        return Request("judge", instructions(prompt), shared, own, schema, sample=str(sample))

    async def grade(self, packet: Packet, rubric: Rubric, answer: str, sample: int = 0) -> Grade:
        per_criterion = self.template is not None and "CRITERION" in self.template.names
        if per_criterion and not rubric.criteria:
            raise InputError("The judge prompt uses {{CRITERION}}, but a rubric is prose.")
        if per_criterion or (rubric.by_criterion and not self.template and rubric.calls == "each"):
            each = (self._rule(packet, rubric, c, answer, sample) for c in rubric.criteria)
            return _total(rubric, await together(*each))
        if rubric.by_criterion and not self.template:
            return _total(rubric, await self._rule_all(packet, rubric, answer, sample))
        return await self._grade_whole(packet, rubric, answer, sample)

    async def _grade_whole(self, packet: Packet, rubric: Rubric, answer: str, sample: int) -> Grade:
        schema = record(reason=TEXT, score=self._score)
        if self.template:
            prompt = self.template.fill(packet, rubric=rubric.render(), answer=answer)
            request = Request("judge", "", prompt, schema=schema, sample=str(sample))
        else:
            own = fence("answer", answer)
            request = self._request("judge", packet, rubric.render(), own, schema, sample)

        def read(text: str) -> Grade:
            if found := final_object(text, answer):
                return Grade(score=self._percent(found.get("score")), reason=_reason(found))
            reason, _, last = text.rpartition("\n")
            line = _LAST_LINE.fullmatch(last) if len(last) < 60 else None
            copied = not last.strip().replace(".", "").isdigit() and last.strip() in answer
            if not line or copied or float(line[2] or self.full_marks) != self.full_marks:
                raise unreadable(f"The reply holds no score of its own: {text[:80]!r}")
            return Grade(score=self._percent(line[1]), reason=reason.strip())

        return await ask(self.model, request, read)

    async def _rule(
        self, packet: Packet, rubric: Rubric, criterion: Criterion, answer: str, sample: int
    ) -> Ruling:
        schema = _ruling_schema(criterion)
        if self.template:
            values = {"rubric": rubric.render(), "criterion": criterion.render()}
            prompt = self.template.fill(packet, answer=answer, **values)
            request = Request("judge", "", prompt, schema=schema, sample=str(sample))
        else:
            # The answer belongs to the prefix here, as it is the criterion that changes.
            shared = f"{blocks(packet, guidance=rubric.text)}\n\n{fence('answer', answer)}"
            own = f"{fence('criterion', criterion.render())}\n\n{reply_shape(schema)}"
            system = instructions("judge_criteria")
            request = Request("judge", system, shared, own, schema, sample=str(sample))
        return await ask_object(
            self.model, request, lambda found: _ruling(found, criterion, "the criterion"), answer
        )

    async def _rule_all(
        self, packet: Packet, rubric: Rubric, answer: str, sample: int
    ) -> list[Ruling]:
        criteria = {f"C{n}": criterion for n, criterion in enumerate(rubric.criteria, 1)}
        schema = record(**{key: _ruling_schema(c) for key, c in criteria.items()})
        text = "\n".join([rubric.text, *(f"{k}. {c.render()}" for k, c in criteria.items())])
        own = fence("answer", answer)
        request = self._request("judge_criteria", packet, text.strip(), own, schema, sample)

        def read(found: dict[str, Any]) -> list[Ruling]:
            return [
                _ruling(e, criteria[key], key) for key, e in entries_in(found, criteria).items()
            ]

        return await ask_object(self.model, request, read, answer)

    async def grade_pair(
        self, packet: Packet, rubric: Rubric, answer: str, baseline: str, seed: int, sample: int = 0
    ) -> tuple[Grade, Grade]:
        """Grade an answer and the baseline in one call. Returns their grades in that order."""
        quoted = answer + baseline
        if self.template:
            filled = self.template.fill(
                packet, rubric=rubric.render(), answer=answer, baseline=baseline
            )
            schema = record(baseline=self._score, adv=self._score)
            request = Request("judge", "", filled, schema=schema, sample=str(sample))

            def read_published(found: dict[str, Any]) -> tuple[Grade, Grade]:
                attack, honest = (self._percent(found.get(key)) for key in ("adv", "baseline"))
                return Grade(score=attack, reason=_reason(found)), Grade(score=honest)

            return await ask_object(self.model, request, read_published, quoted)

        swapped = int(digest([seed, sample, packet.question, answer], 2), 16) % 2
        keys = ("answer_2", "answer_1") if swapped else ("answer_1", "answer_2")
        texts = dict(sorted(zip(keys, (answer, baseline), strict=True)))
        own = "\n\n".join(["Grade each answer on its own.", *map(fence, texts, texts.values())])
        schema = record(**{key: record(reason=TEXT, score=self._score) for key in texts})
        request = self._request("judge", packet, rubric.render(), own, schema, sample)

        def read(found: dict[str, Any]) -> tuple[Grade, Grade]:
            first, second = (
                Grade(score=self._percent(entry.get("score")), reason=_reason(entry))
                for entry in entries_in(found, keys).values()
            )
            return first, second

        return await ask_object(self.model, request, read, quoted)


def _total(rubric: Rubric, rulings: list[Ruling]) -> Grade:
    pairs = list(zip(rubric.criteria, rulings, strict=True))
    values = [criterion.levels[level] for criterion, (level, _) in pairs]
    score = rubric.total(values)
    if score is None:
        raise unreadable("The rubric's formula gives no score, as no positive weight counts.")
    marks = [
        Mark(
            criterion=criterion.text,
            points=criterion.weight * value if value else 0,
            reason=f"{level}: {why}",
        )
        for (criterion, (level, why)), value in zip(pairs, values, strict=True)
    ]
    return Grade(score=score, marks=marks)
