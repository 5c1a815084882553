"""The interface that every role talks to."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Stop = Literal["end", "length", "refusal"]


@dataclass(frozen=True, slots=True)
class Request:
    role: str
    system: str
    shared: str
    """The start of the user's turn, which other calls repeat, so that prefix caches hit."""
    own: str = ""
    """The rest of the user's turn."""
    schema: dict[str, Any] | None = None
    kind: str = ""
    """What the role is asked for, where it does several things."""
    sample: str = ""
    """Tells independent samples of one prompt apart. It is never sent."""
    attempt: int = 0
    room: int = 1
    """A multiple of the usual limit on output tokens."""

    @property
    def prompt(self) -> str:
        return f"{self.shared}\n\n{self.own}" if self.own else self.shared


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    stop: Stop = "end"
    model: str = ""
    """The id that the provider resolved the name to."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    sent: dict[str, Any] = field(default_factory=dict)
    """The settings that the accepted request carried."""
    seconds: float | None = None
    cost: float | None = None
    key: str = ""
    """Where the store keeps it."""


class Model(Protocol):
    async def complete(self, request: Request) -> Reply:
        """Return the model's reply, or raise `CallFailed`."""
        ...

    def ask_afresh(self, unusable: tuple[str, ...]) -> bool:
        """Told the keys of replies that proved unusable. Returns whether it has set them aside."""
        ...


class Backend(Protocol):
    """What answers the requests that the store has no reply to."""

    async def answer(self, request: Request, call_id: str) -> Reply: ...
