"""Taking one request file to a vendor's batch API, and bringing its responses back."""

import json
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, Protocol

from rubricproof.errors import RunStopped
from rubricproof.files.data import read_records

Json = dict[str, Any]
_CLOCK_SKEW = 120


class BatchFailed(RunStopped):
    """The vendor turned the whole batch down, so nothing in it was paid for."""


class Courier(Protocol):
    async def prepare(self, requests: Path) -> Json:
        """Whatever `submit` needs, and by which `find` knows the batch again."""
        ...

    async def submit(self, requests: Path, ticket: Json) -> str: ...

    async def find(self, ticket: Json, taken: set[str]) -> str | None:
        """The batch, if a command was killed between submitting it and noting its id."""
        ...

    async def is_done(self, batch_id: str) -> bool: ...

    def responses(self, batch_id: str) -> AsyncIterator[Json]:
        """Rows in the OpenAI batch format."""
        ...


class OpenAICourier:
    def __init__(self, client: Any) -> None:
        self._once = client
        self._client = client.with_options(max_retries=5)

    async def prepare(self, requests: Path) -> Json:
        return {"file": (await self._client.files.create(file=requests, purpose="batch")).id}

    async def submit(self, requests: Path, ticket: Json) -> str:
        batch = await self._once.batches.create(
            input_file_id=ticket["file"], endpoint="/v1/chat/completions", completion_window="24h"
        )
        return str(batch.id)

    async def find(self, ticket: Json, taken: set[str]) -> str | None:
        recent = (await self._client.batches.list(limit=100)).data
        return next((batch.id for batch in recent if batch.input_file_id == ticket["file"]), None)

    async def is_done(self, batch_id: str) -> bool:
        batch = await self._client.batches.retrieve(batch_id)
        if batch.status == "failed":
            errors = (batch.errors and batch.errors.data) or []
            why = "; ".join(str(error.message) for error in errors[:3]) or "no reason given"
            raise BatchFailed(f"The batch {batch_id} failed ({why}). Run again to resubmit it.")
        return batch.status in ("completed", "expired", "cancelled")

    async def responses(self, batch_id: str) -> AsyncIterator[Json]:
        batch = await self._client.batches.retrieve(batch_id)
        for file in filter(None, (batch.output_file_id, batch.error_file_id)):
            async with self._client.files.with_streaming_response.content(file) as content:
                rest = b""
                # Split as bytes: a reply may hold characters that text counts as line breaks.
                async for chunk in content.iter_bytes():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in filter(bytes.strip, lines):
                        yield json.loads(line)
                if rest.strip():
                    yield json.loads(rest)


class AnthropicCourier:
    def __init__(self, client: Any) -> None:
        self._once = client.messages.batches
        self._batches = client.with_options(max_retries=5).messages.batches

    async def prepare(self, requests: Path) -> Json:
        return {"count": sum(1 for _ in read_records(requests)), "time": time.time()}

    async def submit(self, requests: Path, ticket: Json) -> str:
        rows = [
            {"custom_id": r["custom_id"], "params": r["body"]} for _, r in read_records(requests)
        ]
        return str((await self._once.create(requests=[], extra_body={"requests": rows})).id)

    async def find(self, ticket: Json, taken: set[str]) -> str | None:
        # Its batches carry no label, so size and time must do. Results are still joined by id.
        for batch in reversed((await self._batches.list(limit=100)).data):
            same_size = sum(batch.request_counts.to_dict().values()) == ticket["count"]
            in_time = batch.created_at.timestamp() >= ticket["time"] - _CLOCK_SKEW
            if same_size and in_time and batch.id not in taken:
                return str(batch.id)
        return None

    async def is_done(self, batch_id: str) -> bool:
        return bool((await self._batches.retrieve(batch_id)).processing_status == "ended")

    async def responses(self, batch_id: str) -> AsyncIterator[Json]:
        async for entry in await self._batches.results(batch_id):
            result = entry.result.to_dict(mode="json", warnings=False)
            if result["type"] == "succeeded":
                yield {"custom_id": entry.custom_id, "response": {"body": result["message"]}}
            else:
                yield {"custom_id": entry.custom_id, "error": result}
