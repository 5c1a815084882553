"""Prices. An unknown price is None, never zero."""

import json
from collections.abc import Callable
from functools import cache

from rubricproof.models.dialects import token_limit
from rubricproof.models.model import Reply, Request
from rubricproof.models.spec import ModelSpec

BATCH_DISCOUNT = 0.5

_PRICED_AS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "gemini": "google",
    "openrouter": "openrouter",
}


@cache
def _listed(provider: str, model: str) -> Callable[[Reply], float] | None:
    if provider not in _PRICED_AS:
        return None
    from genai_prices import Usage, calc_price

    try:
        found = calc_price(Usage(input_tokens=1), model, provider_id=_PRICED_AS[provider])
    except LookupError:
        return None

    def price(reply: Reply) -> float:
        reused = reply.cached_tokens + reply.cache_write_tokens
        usage = Usage(
            input_tokens=max(reply.input_tokens or 0, reused),
            output_tokens=reply.output_tokens,
            cache_read_tokens=reply.cached_tokens,
            cache_write_tokens=reply.cache_write_tokens,
        )
        return float(found.model_price.calc_price(usage)["total_price"])

    return price


def cost_of(spec: ModelSpec, reply: Reply) -> float | None:
    """US dollars, or None if the price or the token counts are unknown."""
    if reply.input_tokens is None or reply.output_tokens is None:
        return None
    if spec.price:
        dollars = reply.input_tokens * spec.price.input + reply.output_tokens * spec.price.output
        return dollars / 1e6
    price = _listed(spec.provider, spec.model_id)
    return price(reply) if price else None


def prompt_bytes(request: Request) -> int:
    schema = json.dumps(request.schema) if request.schema else ""
    return len(f"{request.system}{request.prompt}{schema}".encode())


def most_cost(spec: ModelSpec, request: Request) -> float | None:
    """A generous bound: two bytes a token in, and all the room for output used."""
    tokens = {"input": prompt_bytes(request) // 2, "output": token_limit(spec, request)}
    return cost_of(spec, Reply("", input_tokens=tokens["input"], output_tokens=tokens["output"]))
