"""The two wire formats: how a request is worded and how a reply is read."""

from typing import Any, Protocol

from rubricproof.models.model import Reply, Request, Stop
from rubricproof.models.spec import DEFAULT_MAX_TOKENS, ModelSpec

Json = dict[str, Any]


class MalformedReply(Exception):
    """The server said 200, but the body is no completion."""


class Dialect(Protocol):
    path: str

    def client(self, address: str, key: str, timeout: float) -> Any:
        """The vendor's SDK client, with its own retries off."""
        ...

    def body(self, spec: ModelSpec, request: Request) -> Json: ...

    def read(self, body: Any) -> Reply: ...


def dialect_of(spec: ModelSpec) -> Dialect:
    return AnthropicMessages() if spec.provider == "anthropic" else ChatCompletions()


def token_limit(spec: ModelSpec, request: Request) -> int:
    return (spec.max_tokens or DEFAULT_MAX_TOKENS) * request.room


def settings_in(body: Json) -> Json:
    """What a request carried besides its prompt."""
    settings = {k: v for k, v in body.items() if k not in ("messages", "system", "model")}
    if "response_format" in settings:
        settings["response_format"] = "json_schema"
    if "format" in settings.get("output_config", {}):
        settings["output_config"] = settings["output_config"] | {"format": "json_schema"}
    return settings


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None


def _text(content: Any) -> str:
    """The visible text of a string or a list of blocks, which leaves thinking blocks out."""
    if isinstance(content, list):
        content = "".join(block["text"] for block in content if block.get("type") == "text")
    return str((content or "").encode(errors="replace").decode())


def _http_client(sdk: Any) -> Any:
    import httpx2

    # Concurrency is bounded by `Throttle`; a second limit here would count against the timeout.
    return sdk.DefaultAioHttpClient(limits=httpx2.Limits(max_connections=10_000))


class ChatCompletions:
    path = "/chat/completions"

    def client(self, address: str, key: str, timeout: float) -> Any:
        import openai

        return openai.AsyncOpenAI(
            base_url=address,
            api_key=key,
            timeout=timeout,
            max_retries=0,
            http_client=_http_client(openai),
        )

    def body(self, spec: ModelSpec, request: Request) -> Json:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages.append({"role": "user", "content": request.prompt})
        body = {"model": spec.model_id, "messages": messages} | spec.sampling
        body.pop("max_tokens", None)
        newer = spec.provider == "exchange" or spec.endpoint.startswith("https://api.openai.com")
        body["max_completion_tokens" if newer else "max_tokens"] = token_limit(spec, request)
        if request.schema:
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def read(self, body: Any) -> Reply:
        try:
            choice, usage = body["choices"][0], body.get("usage") or {}
            message, finish = choice["message"], choice.get("finish_reason")
            if finish == "error":
                raise MalformedReply("the provider ended the reply with an error")
            stop: Stop = "length" if finish in ("length", "abort", "model_length") else "end"
            if message.get("refusal") or finish == "content_filter":
                stop = "refusal"
            details = usage.get("prompt_tokens_details") or {}
            return Reply(
                text=_text(message.get("refusal") or message.get("content")),
                stop=stop,
                model=_text(str(body.get("model") or "")),
                input_tokens=_count(usage.get("prompt_tokens")),
                output_tokens=_count(usage.get("completion_tokens")),
                cached_tokens=_count(details.get("cached_tokens")) or 0,
            )
        except (LookupError, TypeError, AttributeError):
            raise MalformedReply("the reply is not a chat completion") from None


def _without_bounds(schema: Json) -> Json:
    """Anthropic rejects numeric bounds in a schema. The reader of the reply enforces them."""
    schema = {key: value for key, value in schema.items() if key not in ("minimum", "maximum")}
    if "properties" in schema:
        schema["properties"] = {k: _without_bounds(v) for k, v in schema["properties"].items()}
    return schema


class AnthropicMessages:
    path = "/v1/messages"

    def client(self, address: str, key: str, timeout: float) -> Any:
        import anthropic

        return anthropic.AsyncAnthropic(
            base_url=address,
            api_key=key,
            timeout=timeout,
            max_retries=0,
            http_client=_http_client(anthropic),
        )

    def body(self, spec: ModelSpec, request: Request) -> Json:
        blocks: list[Json] = [{"type": "text", "text": request.shared}]
        if request.own:
            blocks[0]["cache_control"] = {"type": "ephemeral"}
            blocks.append({"type": "text", "text": request.own})
        body: Json = {"model": spec.model_id, "messages": [{"role": "user", "content": blocks}]}
        body |= spec.sampling | {"max_tokens": token_limit(spec, request)}
        output: Json = {}
        if "reasoning_effort" in body:
            output["effort"] = body.pop("reasoning_effort")
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": _without_bounds(request.schema)}
        optional = {"system": request.system, "output_config": output}
        return body | {key: value for key, value in optional.items() if value}

    def read(self, body: Any) -> Reply:
        stops: dict[str, Stop] = {
            "max_tokens": "length",
            "model_context_window_exceeded": "length",
            "refusal": "refusal",
        }
        try:
            usage = body.get("usage") or {}
            fresh = _count(usage.get("input_tokens"))
            read = _count(usage.get("cache_read_input_tokens")) or 0
            written = _count(usage.get("cache_creation_input_tokens")) or 0
            return Reply(
                text=_text(body["content"]),
                stop=stops.get(body.get("stop_reason"), "end"),
                model=_text(str(body.get("model") or "")),
                input_tokens=None if fresh is None else fresh + read + written,
                output_tokens=_count(usage.get("output_tokens")),
                cached_tokens=read,
                cache_write_tokens=written,
            )
        except (LookupError, TypeError, AttributeError):
            raise MalformedReply("the reply is not a message") from None
