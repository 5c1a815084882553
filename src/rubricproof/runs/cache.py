"""Every paid reply is kept, once: models answer from the store where they can."""

import asyncio
import logging
from dataclasses import dataclass, replace

from rubricproof.errors import CallFailed, InputError, RunStopped
from rubricproof.files.digest import digest
from rubricproof.models.ledger import Ledger
from rubricproof.models.model import Backend, Reply, Request
from rubricproof.models.spec import ModelSpec
from rubricproof.runs.store import Store

log = logging.getLogger(__name__)


def call_key(spec: ModelSpec, request: Request) -> str:
    """Covers all that can change a reply. Changing this recipe orphans every stored reply."""
    model = [spec.name, spec.endpoint, spec.sampling]
    prompt = [request.role, request.system, request.prompt, request.schema]
    return digest([*model, *prompt, request.sample, request.attempt, request.room])


class CallCache:
    def __init__(self, store: Store, ledger: Ledger, dry: bool, retry_unscored: bool) -> None:
        self._store = store
        self._ledger = ledger
        self._dry = dry
        self._retry_unscored = retry_unscored and not dry
        self._in_flight: dict[str, asyncio.Task[Reply]] = {}
        self._counted = bytearray(store.last_call + 1)
        """A flag for each row that was there at the start."""
        self._failed: set[str] = set()

    def around(self, spec: ModelSpec, backend: Backend) -> "_StoredModel":
        return _StoredModel(self, spec, backend)

    async def complete(self, spec: ModelSpec, backend: Backend, request: Request) -> Reply:
        key = call_key(spec, request)
        if key not in self._in_flight:
            stored = self._store.reply(key)
            if not isinstance(stored, int):
                row, reply = stored
                if row < len(self._counted) and not self._counted[row]:
                    self._counted[row] = True
                    self._ledger.calls.cached += 1
                return reply
            self._ledger.check()
            call = self._call(spec, backend, request, key, retired=stored)
            self._in_flight[key] = asyncio.create_task(call)
        # Shielded, so that a reply on its way is stored even if whoever asked is cancelled.
        return await asyncio.shield(self._in_flight[key])

    async def _call(
        self, spec: ModelSpec, backend: Backend, request: Request, key: str, retired: int
    ) -> Reply:
        try:
            reply = replace(await backend.answer(request, digest([key, retired], 24)), key=key)
            if not self._dry:
                self._count(reply)
                self._store.save_reply(spec, request, reply)
        except (InputError, RunStopped) as error:
            raise self._ledger.stop(error) from None
        except CallFailed as failure:
            if failure.reason == "error":
                self._count_failed(key)
            raise
        finally:
            del self._in_flight[key]
        return reply

    def _count(self, reply: Reply) -> None:
        calls = self._ledger.calls
        calls.made += 1
        calls.input_tokens += reply.input_tokens or 0
        calls.output_tokens += reply.output_tokens or 0
        calls.cost = None if calls.cost is None or reply.cost is None else calls.cost + reply.cost

    def _count_failed(self, key: str) -> None:
        self._failed.add(key)
        self._ledger.calls.failed = len(self._failed)

    def ask_afresh(self, keys: tuple[str, ...]) -> bool:
        """Only replies from an earlier command are set aside, which bounds the retries."""
        if self._retry_unscored:
            stored = [self._store.reply(key) for key in keys]
            if all(isinstance(found, int) or found[0] < len(self._counted) for found in stored):
                self._store.retire(keys)
                return True
        self._count_failed(keys[0])
        return False

    async def drain(self, seconds: float) -> None:
        """Give the calls in flight time to land, as they are paid for."""
        calls = list(self._in_flight.values())
        if calls:
            log.info("Storing the replies that are on their way. Ctrl-C stops at once.")
            await asyncio.wait(calls, timeout=seconds)
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)


@dataclass(frozen=True)
class _StoredModel:
    cache: CallCache
    spec: ModelSpec
    backend: Backend

    async def complete(self, request: Request) -> Reply:
        return await self.cache.complete(self.spec, self.backend, request)

    def ask_afresh(self, unusable: tuple[str, ...]) -> bool:
        return self.cache.ask_afresh(unusable)
