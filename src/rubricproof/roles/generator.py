"""The generator: writes a rubric from the question and the evidence alone."""

from dataclasses import dataclass

from rubricproof.models.model import Model, Request
from rubricproof.roles.prompts import Template, blocks, instructions
from rubricproof.roles.replies import ask_text
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet


@dataclass(frozen=True)
class Generator:
    model: Model
    safety: bool = False
    template: Template | None = None

    async def write(self, packet: Packet, draw: int, seed: int) -> Rubric:
        extra = f"\n\n{instructions('generator_safety')}" if self.safety else ""
        if self.template:
            system, prompt = "", self.template.fill(packet) + extra
        else:
            system, prompt = instructions("generator") + extra, blocks(packet)
        request = Request("generator", system, prompt, sample=f"{seed}/{draw}")
        return Rubric(text=await ask_text(self.model, request))
