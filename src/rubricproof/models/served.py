"""A model behind one or more HTTP servers: bounded retries, replicas, and when to give up."""

import json
import random
import re
import time
from dataclasses import dataclass, replace
from typing import Any

from rubricproof.errors import CallFailed, InputError, RunStopped
from rubricproof.models.cost import cost_of, most_cost
from rubricproof.models.dialects import Json, MalformedReply, dialect_of, settings_in
from rubricproof.models.ledger import Ledger
from rubricproof.models.model import Reply, Request
from rubricproof.models.quirks import Quirks
from rubricproof.models.rejection import Rejection, rejection_of
from rubricproof.models.spec import ModelSpec
from rubricproof.models.throttle import Throttle

_NO_KEY = "no-key-needed"
_TRIES_IF_NEVER_REACHED = 3
_TRIES_AFTER_TIMEOUT = 3
_LONGEST_WAIT = 120
_FAILED_IN_A_ROW = 50
_REST = 5.0
_QUOTA = re.compile(r"insufficient_quota|credit balance|billing|per.?day|daily|usage limit", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|model\b.{0,120}(not exist|not found)|(invalid|unknown) model"
)
_BAD_KEY = re.compile(r"api.?key.{0,12}(not valid|invalid)", re.I)
_FILTERED = re.compile(r"content.?(filter|policy|management)|usage polic|flagged", re.I)


@dataclass
class _Replica:
    address: str
    client: Any = None
    busy: int = 0
    used: int = 0
    rest_until: float = 0.0


class ServedModel:
    def __init__(self, spec: ModelSpec, throttle: Throttle, ledger: Ledger) -> None:
        self._spec = spec
        self._throttle = throttle
        self._ledger = ledger
        self._dialect = dialect_of(spec)
        self._quirks = Quirks(spec)
        self._replicas = [_Replica(address) for address in spec.addresses]
        self._reached = False
        self._failed_in_a_row = 0

    async def close(self) -> None:
        for replica in self._replicas:
            if replica.client:
                await replica.client.close()

    async def answer(self, request: Request, call_id: str) -> Reply:
        wanted = self._dialect.body(self._spec, request)
        most = (self._ledger.max_cost is not None and most_cost(self._spec, request)) or 0.0
        tries = timeouts = 0
        while True:
            async with self._throttle.slot(), self._ledger.holding(most):
                body = self._quirks.apply(wanted)
                outcome = await self._send(body)
                if isinstance(outcome, Reply):
                    cost = cost_of(self._spec, outcome)
                    self._ledger.spent += most if cost is None else cost
                    return replace(outcome, cost=cost)
            self._stop_if_hopeless(outcome)
            # Each lesson removes a setting or halves a limit, so this cannot go on for ever.
            if outcome.status in (400, 422) and self._quirks.learn(body, outcome.message):
                continue
            if outcome.status == 400 and _FILTERED.search(outcome.message):
                return Reply(outcome.message, "refusal", input_tokens=0, output_tokens=0, cost=0)
            tries += 1
            timeouts += outcome.kind == "timeout"
            if (
                not outcome.passing
                or timeouts >= _TRIES_AFTER_TIMEOUT
                or tries >= self._tries(outcome)
            ):
                raise self._give_up(outcome, tries)
            self._ledger.calls.retried += 1
            wait = min(0.2 * 2**tries, 10) / 2 if outcome.wait is None else outcome.wait
            await self._ledger.pause(wait * random.uniform(1, 1.5))

    async def _send(self, body: Json) -> Reply | Rejection:
        import httpx2

        now = time.monotonic()
        replica = min(self._replicas, key=lambda r: (max(r.rest_until, now), r.busy, r.used))
        key = self._spec.key()
        if replica.client is None:
            replica.client = self._dialect.client(
                replica.address, key or _NO_KEY, self._spec.timeout
            )
        replica.busy += 1
        replica.used += 1
        started = time.monotonic()
        try:
            # The SDKs' typed methods cost more CPU than the rest of a call; `post` skips that.
            response = await replica.client.post(
                replica.address + self._dialect.path,
                content=json.dumps(body).encode(),
                cast_to=httpx2.Response,
            )
            reply = self._dialect.read(response.json())
        except (MalformedReply, ValueError, RecursionError):
            return Rejection("malformed", "the server's reply is not a completion")
        except Exception as error:
            rejection = rejection_of(error, key)
            if rejection.status == 429:
                self._throttle.rate_limited()
            if rejection.status is None or rejection.status >= 500:
                replica.rest_until = time.monotonic() + (_REST if rejection.status is None else 0.5)
            self._reached |= rejection.kind != "connection"
            return rejection
        finally:
            replica.busy -= 1
        self._reached, self._failed_in_a_row = True, 0
        self._throttle.succeeded()
        return replace(reply, sent=settings_in(body), seconds=time.monotonic() - started)

    def _tries(self, rejection: Rejection) -> int:
        if rejection.kind == "connection" and not self._reached:
            return min(self._spec.tries, _TRIES_IF_NEVER_REACHED) + len(self._replicas) - 1
        return self._spec.tries

    def _stop_if_hopeless(self, rejection: Rejection) -> None:
        spec, status, message = self._spec, rejection.status, rejection.message
        if status in (400, 403) and _FILTERED.search(message):
            return
        # Per-minute limits also point to the billing page, but they say when to come back.
        spent = _QUOTA.search(message) and not re.search(r"per.?min", message, re.I)
        if status == 402 or (status in (400, 403, 429) and spent):
            raise RunStopped(
                f"The quota for {spec.name} is spent ({rejection}). Every reply so far is stored: "
                "top it up or wait, then run the same command."
            )
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(message)):
            raise InputError(
                f"{spec.name} refused the key ({rejection}). Set {spec.key_variable} to a valid "
                "one and run the same command."
            )
        if status == 404 or (status == 400 and _NO_MODEL.search(message.lower())):
            raise InputError(
                f"{spec.addresses[0]} does not know the model {spec.model_id!r} ({rejection}). "
                "Check the name, and the address (which for most servers ends in /v1)."
            )
        if (rejection.wait or 0) > _LONGEST_WAIT:
            raise RunStopped(
                f"{spec.name} asks for a wait of {rejection.wait:.0f} s. Every reply so far is "
                "stored: run the same command then."
            )

    def _give_up(self, rejection: Rejection, tries: int) -> CallFailed | RunStopped:
        spec = self._spec
        self._failed_in_a_row += 1
        if rejection.kind == "connection" and (not self._reached or self._failed_in_a_row > 3):
            return RunStopped(
                f"Cannot reach {spec.name} at {', '.join(spec.addresses)} ({rejection}). Start the "
                f"server or correct {spec.provider.upper()}_BASE_URL, then run the same command."
            )
        if self._failed_in_a_row >= _FAILED_IN_A_ROW:
            return RunStopped(
                f"{_FAILED_IN_A_ROW} calls in a row to {spec.name} failed ({rejection}). Every "
                "reply so far is stored: check the server, then run the same command."
            )
        return CallFailed("error", f"{spec.name}: {rejection} (tries: {tries}).")
