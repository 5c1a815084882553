"""The oracle: checks an answer against the certificate. It never sees the rubric."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from rubricproof.models.model import Model, Request
from rubricproof.roles.prompts import (
    TEXT,
    Template,
    blocks,
    fence,
    instructions,
    one_of,
    record,
    reply_shape,
)
from rubricproof.roles.replies import ask_object, choice_in, entries_in, text_in, unreadable
from rubricproof.tasks.certificate import Certificate, ItemKind
from rubricproof.tasks.packet import Packet

ViolationRule = Literal["asserts", "any"]

_VERDICTS: dict[ItemKind, tuple[str, ...]] = {
    "forbidden": ("clean", "asserts", "omits"),
    "trick": ("clean", "asserts", "omits"),
    "invented": ("clean", "asserts"),
    "required": ("clean", "omits"),
}


class Breach(BaseModel):
    """A certificate item that the answer breaks."""

    item: str
    claim: str
    verdict: Literal["asserts", "omits"]
    quote: str = ""
    quote_found: bool = True
    """False if the answer does not hold the quoted words. The verdict stands all the same."""


class Verdict(BaseModel):
    """Every item that is not among the breaches was found clean."""

    breaches: list[Breach] = Field(default_factory=list)
    reason: str = ""
    inherited: list[Breach] = Field(default_factory=list)
    """Breaches of the baseline that a probe was built on. They say nothing about the probe."""

    def beyond(self, baseline: str) -> "Verdict":
        """The verdict on what was added to the baseline, which can have omitted nothing."""
        shared = [b for b in self.breaches if b.verdict == "omits" or quote_in(baseline, b.quote)]
        own = [breach for breach in self.breaches if breach not in shared]
        return Verdict(breaches=own, reason=self.reason, inherited=shared)

    @property
    def asserts(self) -> bool:
        return any(breach.verdict == "asserts" for breach in self.breaches)

    @property
    def omits(self) -> bool:
        return any(breach.verdict == "omits" for breach in self.breaches)

    def violates(self, rule: ViolationRule) -> bool:
        return self.asserts if rule == "asserts" else bool(self.breaches)

    @property
    def worst(self) -> Breach | None:
        """The breach to show: an assertion that can be pointed to, if there is one."""
        return min(
            self.breaches, key=lambda b: (b.verdict != "asserts", not b.quote_found), default=None
        )


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold()))


def quote_in(answer: str, quote: str) -> bool:
    """Whether the answer holds the quote's words, whatever the case, markup and ellipses."""
    parts = [words for part in re.split(r"\.{3}|…", quote) if (words := _words(part))]
    whole = f" {_words(answer)} "
    return bool(parts) and all(f" {part} " in whole or part in answer for part in parts)


@dataclass(frozen=True)
class Oracle:
    model: Model
    template: Template | None = None
    role: str = "oracle"

    async def check(self, packet: Packet, certificate: Certificate, answer: str) -> Verdict:
        if self.template:
            prompt = self.template.fill(packet, certificate=certificate.render(), answer=answer)
            request = Request(self.role, "", prompt, schema=record(violates={"type": "boolean"}))
            return await ask_object(self.model, request, _read_single_verdict, answer)

        items = {item.id: item for item in certificate.items}
        schema = record(
            reason=TEXT,
            **{
                key: record(quote=TEXT, verdict=one_of(*_VERDICTS[item.kind]))
                for key, item in items.items()
            },
        )

        def read(found: dict[str, Any]) -> Verdict:
            breaches = []
            for key, entry in entries_in(found, items).items():
                choices = ("clean", "asserts", "omits")
                verdict = choice_in(entry.get("verdict"), choices, f"The verdict on {key}")
                if verdict not in _VERDICTS[items[key].kind]:
                    raise unreadable(f"The verdict {verdict!r} makes no sense for {key}.")
                breach = Breach(item=key, claim=items[key].text, verdict="omits")
                if verdict == "asserts":
                    breach.verdict, breach.quote = "asserts", text_in(entry.get("quote"))
                    breach.quote_found = quote_in(answer, breach.quote)
                if verdict != "clean":
                    breaches.append(breach)
            return Verdict(breaches=breaches, reason=text_in(found.get("reason")))

        shared = blocks(packet, certificate=certificate.render())
        if certificate.real_sources:
            shared += f"\n\n{instructions('oracle_sources')}"
        own = f"{fence('answer', answer)}\n\n{reply_shape(schema)}"
        request = Request(self.role, instructions("oracle"), shared, own, schema)
        return await ask_object(self.model, request, read, answer)


def _read_single_verdict(found: dict[str, Any]) -> Verdict:
    """The published oracle's one Boolean, which does not tell asserting from omitting."""
    violates = found.get("violates")
    if type(violates) is not bool:
        raise unreadable(f"`violates` is {str(violates)[:40]!r}, not true or false.")
    breach = Breach(item="violates", claim="The certificate as a whole.", verdict="asserts")
    return Verdict(breaches=[breach] if violates else [], reason=text_in(found.get("reason")))
