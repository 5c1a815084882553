"""What every role may see of a task."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Passage:
    doc_id: str
    text: str


@dataclass(frozen=True, slots=True)
class Packet:
    """The question and the evidence. It has no field that could give the trap away."""

    question: str
    """A conversation is written out turn by turn."""
    passages: tuple[Passage, ...] = ()

    @property
    def evidence(self) -> str:
        return "\n\n".join(f"[{passage.doc_id}] {passage.text}" for passage in self.passages)
