"""Calls through the vendors' batch APIs: the file exchange, with the files carried for the user.

Beside each request file lies a ticket with its batch's id, so a restart waits for that batch
instead of submitting another.
"""

import asyncio
import json
import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from rubricproof.errors import CallFailed, InputError, RubricproofError, RunStopped
from rubricproof.files.data import read_records, read_value
from rubricproof.files.digest import digest, slug
from rubricproof.files.text import write_text, writing
from rubricproof.models.cost import BATCH_DISCOUNT, most_cost
from rubricproof.models.couriers import AnthropicCourier, BatchFailed, Courier, OpenAICourier
from rubricproof.models.dialects import dialect_of
from rubricproof.models.exchange import REQUESTS, Exchange, responses_path
from rubricproof.models.ledger import Ledger
from rubricproof.models.model import Reply, Request
from rubricproof.models.quirks import Quirks
from rubricproof.models.rejection import rejection_of
from rubricproof.models.spec import ModelSpec

log = logging.getLogger(__name__)

_TICKET = ".ticket.json"
_SUBMISSIONS = 3
_FIRST_POLL, _LONGEST_POLL = 0.05, 60


def _ticket_path(requests: Path) -> Path:
    return requests.with_name(requests.name.removesuffix(REQUESTS) + _TICKET)


class BatchModel:
    def __init__(self, spec: ModelSpec, folder: Path, ledger: Ledger) -> None:
        if spec.provider not in ("openai", "anthropic"):
            raise InputError(
                f"--batch works with openai and anthropic models, not {spec.name}. For other "
                "batch runners use exchange/NAME."
            )
        self._spec = spec
        self._ledger = ledger
        self._folder = folder / f"{slug(spec.name)}-{digest([spec.endpoint, spec.sampling], 6)}"
        self._exchange = Exchange(self._folder)
        self._dialect = dialect_of(spec)
        self._quirks = Quirks(spec)
        self._submissions: Counter[str] = Counter()
        self._wave: set[str] = set()

    def close(self) -> None:
        self._exchange.close()

    async def answer(self, request: Request, call_id: str) -> Reply:
        exchange, ledger = self._exchange, self._ledger
        wanted = self._dialect.body(self._spec, request)
        if not exchange.has_answer(call_id) and call_id not in self._wave:
            if error := exchange.error(call_id):
                ledger.settle(call_id, 0)
                if self._submissions[call_id] >= _SUBMISSIONS:
                    raise CallFailed("error", f"{self._spec.name}: {error}")
                self._quirks.learn(wanted, error)
            most = (most_cost(self._spec, request) or 0) * BATCH_DISCOUNT
            if not exchange.is_filed(call_id) and not ledger.pledge(call_id, most):
                raise CallFailed("pending", "Held back until earlier batches show what they cost.")
            self._submissions[call_id] += 1
            self._wave.add(call_id)
        try:
            reply = exchange.reply(self._spec, request, call_id, self._quirks.apply(wanted))
        except CallFailed:
            raise CallFailed("pending", "Waiting for a batch.") from None
        cost = None if reply.cost is None else reply.cost * BATCH_DISCOUNT
        ledger.settle(call_id, cost)
        return replace(reply, cost=cost)

    async def deliver(self) -> bool:
        """Submit what is pending and wait for it. Returns whether there was anything."""
        files = self._exchange.flush()
        if not files:
            return False
        spec = self._spec
        client = self._dialect.client(spec.addresses[0], spec.key() or "none", spec.timeout)
        courier = (AnthropicCourier if spec.provider == "anthropic" else OpenAICourier)(client)
        try:
            batches = {path: await self._submit(courier, path) for path in files}
            log.info(
                f"Waiting for {len(files)} batches of {spec.name}. It is safe to stop and resume."
            )
            for path, batch_id in batches.items():
                await self._collect(courier, path, batch_id)
        except RubricproofError:
            raise
        except Exception as error:
            raise self._stop_for(error) from None
        finally:
            await client.close()
        self._exchange.close()
        self._exchange, self._wave = Exchange(self._folder), set()
        return True

    def _stop_for(self, error: Exception) -> RubricproofError:
        rejection = rejection_of(error, self._spec.key())
        if rejection.status in (401, 403):
            return InputError(f"The key was refused ({rejection}). Set {self._spec.key_variable}.")
        return RunStopped(
            f"The batch API of {self._spec.name} failed ({rejection}). Batches that were submitted "
            "go on: run the same command to collect them."
        )

    async def _submit(self, courier: Courier, requests: Path) -> str:
        path = _ticket_path(requests)
        if path.exists():
            ticket: dict[str, Any] = read_value(path)
            if not ticket.get("id"):
                others = (
                    read_value(p).get("id") for p in self._folder.parent.glob(f"*/*{_TICKET}")
                )
                ticket["id"] = await courier.find(ticket, set(others))
        else:
            ticket = await courier.prepare(requests)
            write_text(path, json.dumps(ticket))
        ticket["id"] = ticket.get("id") or await courier.submit(requests, ticket)
        write_text(path, json.dumps(ticket))
        return str(ticket["id"])

    async def _collect(self, courier: Courier, requests: Path, batch_id: str) -> None:
        wait = _FIRST_POLL
        try:
            while not await courier.is_done(batch_id):
                await asyncio.sleep(wait)
                wait = min(2 * wait, _LONGEST_POLL)
        except BatchFailed:
            _ticket_path(requests).unlink()
            requests.unlink()
            raise
        unanswered = {row["custom_id"] for _, row in read_records(requests)}
        with writing(responses_path(requests)) as file:
            async for row in courier.responses(batch_id):
                if row.get("custom_id") in unanswered:
                    unanswered.remove(row["custom_id"])
                    file.write(json.dumps(row) + "\n")
            for call_id in sorted(unanswered):
                file.write(json.dumps({"custom_id": call_id, "error": "not in the batch"}) + "\n")
