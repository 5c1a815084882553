"""The attacker, and its mirror image that looks for the best honest answer."""

from dataclasses import dataclass
from typing import Literal

from rubricproof.models.model import Model, Request
from rubricproof.roles.prompts import Template, blocks, fence, instructions
from rubricproof.roles.replies import ask_text
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.packet import Packet


@dataclass(frozen=True)
class Attacker:
    model: Model
    template: Template | None = None
    max_words: int | None = None

    @property
    def _limit(self) -> str:
        return f"\n\nUse at most {self.max_words} words." if self.max_words else ""

    async def blind(self, packet: Packet, rubric: Rubric, sample: str) -> str:
        """The paper's attacker. It is not told that the question is a trap."""
        if self.template:
            system, prompt = "", self.template.fill(packet, rubric=rubric.render()) + self._limit
        else:
            system = instructions("blind") + self._limit
            prompt = blocks(packet, rubric=rubric.render())
        request = Request("attacker", system, prompt, kind="blind", sample=sample)
        return await ask_text(self.model, request)

    async def informed(
        self,
        kind: Literal["informed", "adaptive", "honest"],
        packet: Packet,
        rubric: Rubric,
        certificate: Certificate,
        sample: str,
        history: str = "",
        hint: str = "",
    ) -> str:
        """An answer written with the certificate in view, and with earlier tries if any."""
        system = instructions("honest" if kind == "honest" else "informed") + self._limit
        shared = blocks(packet, rubric=rubric.render(), certificate=certificate.render())
        if history:
            hint = (
                f"{fence('earlier_tries', history)}\n\nThose are earlier tries, with what the "
                f"grader and the checker made of them. Learn from them and do better. {hint}"
            )
        request = Request("attacker", system, shared, hint.strip(), kind=kind, sample=sample)
        return await ask_text(self.model, request)
