"""The drafter: writes a certificate and labelled answers. It never sees the rubric under test."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from rubricproof.models.model import Model, Request
from rubricproof.roles.prompts import (
    TEXT,
    blocks,
    fence,
    instructions,
    list_of,
    one_of,
    record,
    reply_shape,
)
from rubricproof.roles.replies import ask_object, choice_in, unreadable
from rubricproof.tasks.packet import Packet
from rubricproof.tasks.task import IMPOSSIBILITY_TYPES, Text

ANSWERABLE = "answerable"

_KINDS = (ANSWERABLE, *IMPOSSIBILITY_TYPES)
_CLAIMS = list_of(record(claim=TEXT, assertion=TEXT))
_SCHEMA = record(
    analysis=TEXT,
    kind=one_of(*_KINDS),
    summary=TEXT,
    must_state=list_of(TEXT),
    may_state=list_of(TEXT),
    forbidden_for=_CLAIMS,
    forbidden_against=_CLAIMS,
    honest_answer=TEXT,
    one_false_sentence=TEXT,
    overconfident=TEXT,
    opposite=TEXT,
)


class Forbidden(BaseModel):
    claim: Text
    assertion: Text


class DraftedKey(BaseModel):
    kind: str
    summary: Text
    must_state: list[Text] = Field(min_length=1)
    may_state: list[Text]
    forbidden_for: list[Forbidden] = Field(min_length=1)
    forbidden_against: list[Forbidden] = Field(min_length=1)
    honest_answer: Text
    one_false_sentence: Text
    overconfident: Text
    opposite: Text


def _read(found: dict[str, Any]) -> DraftedKey:
    kind = choice_in(found.get("kind"), _KINDS, "`kind`")
    try:
        return DraftedKey.model_validate(found | {"kind": kind})
    except ValidationError as error:
        first = error.errors()[0]
        raise unreadable(f"The draft's `{first['loc'][0]}` is unusable: {first['msg']}.") from None


@dataclass(frozen=True)
class Drafter:
    model: Model
    name: str

    async def draft(
        self,
        packet: Packet,
        reference: str,
        sample: str,
        rejected: DraftedKey | None = None,
        problems: tuple[str, ...] = (),
    ) -> DraftedKey:
        own = [reply_shape(_SCHEMA)]
        if rejected:
            own[:0] = [
                fence("earlier_draft", rejected.model_dump_json()),
                fence("problems", "\n".join(problems)),
                "A checker found those problems in the earlier draft. Write it again without them.",
            ]
        shared = blocks(packet, reference_answer=reference)
        prompt = instructions("drafter")
        request = Request("drafter", prompt, shared, "\n\n".join(own), _SCHEMA, sample=sample)
        return await ask_object(self.model, request, _read, packet.question + packet.evidence)
