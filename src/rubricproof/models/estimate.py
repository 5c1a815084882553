"""A dry run: the chain runs on placeholder replies while calls and tokens are counted."""

import json
from typing import Any

from pydantic import BaseModel

from rubricproof.models.cost import cost_of, prompt_bytes
from rubricproof.models.model import Reply, Request
from rubricproof.models.spec import ModelSpec

BYTES_PER_TOKEN = 4
TOKENS_PER_SECOND = 60
SECONDS_TO_FIRST_TOKEN = 1.0
_PROSE_TOKENS = {"generator": 600}
_ANSWER_TOKENS = 350
_FIELD_TOKENS = 40
_REASON_TOKENS = 80


class RoleEstimate(BaseModel):
    role: str
    model: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    call_seconds: float = 0.0
    """The time of all its calls, one after another."""


class Estimate(BaseModel):
    """What a command would still have to pay for. `cost` is None if any price is unknown."""

    calls: int
    cached: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float
    roles: list[RoleEstimate]
    assumes: str = (
        f"{BYTES_PER_TOKEN} bytes a token, replies of usual length with no thinking tokens, "
        f"{TOKENS_PER_SECOND} tokens a second, no cache discount or retry, and searches that use "
        "their whole budget. Each exploit adds one call for its review."
    )

    @classmethod
    def of(cls, roles: list[RoleEstimate], cached: int, concurrency: int) -> "Estimate":
        costs = [role.cost for role in roles if role.cost is not None]
        return cls(
            calls=sum(role.calls for role in roles),
            cached=cached,
            input_tokens=sum(role.input_tokens for role in roles),
            output_tokens=sum(role.output_tokens for role in roles),
            cost=sum(costs) if len(costs) == len(roles) else None,
            seconds=sum(role.call_seconds for role in roles) / concurrency,
            roles=roles,
        )


def _placeholder(schema: dict[str, Any], name: str) -> Any:
    """A valid instance that finds no violation, so that every search and redraft runs to its end.

    Each text in it is different, lest later calls be counted as one.
    """
    if "enum" in schema:
        return "clean" if "clean" in schema["enum"] else schema["enum"][0]
    if schema["type"] == "object":
        return {key: _placeholder(part, name + key) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [_placeholder(schema["items"], f"{name}{n}") for n in range(3)]
    if schema["type"] == "string":
        return "" if name.endswith("quote") else name.ljust(_FIELD_TOKENS * BYTES_PER_TOKEN, "x")
    return False if schema["type"] == "boolean" else 0


class DryModel:
    def __init__(self, spec: ModelSpec, tally: RoleEstimate, discount: float) -> None:
        self._spec = spec
        self._tally = tally
        self._discount = discount
        self._seen: set[str] = set()

    async def answer(self, request: Request, call_id: str) -> Reply:
        if request.schema:
            text = json.dumps(_placeholder(request.schema, call_id))
            tokens = len(text) // BYTES_PER_TOKEN + _REASON_TOKENS
        else:
            tokens = _PROSE_TOKENS.get(request.role, _ANSWER_TOKENS)
            text = call_id.ljust(tokens * BYTES_PER_TOKEN, "x")
        sent = prompt_bytes(request) // BYTES_PER_TOKEN
        reply = Reply(text, input_tokens=sent, output_tokens=tokens)
        if call_id not in self._seen:
            self._seen.add(call_id)
            tally, cost = self._tally, cost_of(self._spec, reply)
            tally.calls += 1
            tally.input_tokens += sent
            tally.output_tokens += tokens
            tally.call_seconds += SECONDS_TO_FIRST_TOKEN + tokens / TOKENS_PER_SECOND
            known = cost is not None and tally.cost is not None
            tally.cost = (tally.cost or 0) + (cost or 0) * self._discount if known else None
        return reply
