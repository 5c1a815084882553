"""A run folder while a command works in it: the lock, the store, and models that use the store."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypedDict, TypeVar

from filelock import FileLock, Timeout

from rubricproof.errors import InputError, RubricproofError, RunStopped
from rubricproof.models.batches import BatchModel
from rubricproof.models.cost import BATCH_DISCOUNT, cost_of
from rubricproof.models.estimate import DryModel, Estimate, RoleEstimate
from rubricproof.models.exchange import Exchange, ExchangeModel
from rubricproof.models.ledger import Calls, Ledger
from rubricproof.models.model import Backend, Model, Reply
from rubricproof.models.served import ServedModel
from rubricproof.models.spec import EXCHANGE, ModelSpec
from rubricproof.models.throttle import Throttle
from rubricproof.roles.together import together
from rubricproof.runs.cache import CallCache
from rubricproof.runs.store import FILE_NAME, Store

T = TypeVar("T")

DEFAULT_CONCURRENCY = 16
_GRACE = 30
Progress = Callable[[int, int, Calls], None]
"""Told how many items are done, of how many, and the calls so far."""


class RunOptions(TypedDict, total=False):
    """How calls are made. None of these changes a figure."""

    out: str | PathLike[str] | None
    """The run folder. The same call resumes in it."""
    config: str | PathLike[str] | None
    """A TOML file with addresses, key variables and sampling by role."""
    concurrency: int
    max_cost: float | None
    """US dollars that this call may spend."""
    batch: bool
    """Use the OpenAI and Anthropic batch APIs."""
    retry_unscored: bool
    """Ask again where the stored reply was refused, cut off or unreadable."""
    progress: Progress | None


@dataclass(frozen=True)
class Status:
    """How a command's calls went."""

    calls: Calls
    waiting: list[Path]
    """Request files whose responses are awaited."""
    stopped: str | None


class Workspace:
    def __init__(
        self,
        folder: Path | None,
        store: Store,
        stack: AsyncExitStack,
        options: RunOptions,
        dry: bool,
    ) -> None:
        self.folder = folder
        self.store = store
        self.concurrency = options.get("concurrency", DEFAULT_CONCURRENCY)
        self.ledger = Ledger(options.get("max_cost"))
        self.dry = dry
        self._options = options
        self._stack = stack
        self._cache = CallCache(store, self.ledger, dry, options.get("retry_unscored", False))
        self._throttles: dict[str, Throttle] = {}
        self._served: dict[str, ServedModel] = {}
        self._exchange: Exchange | None = None
        self._batched: dict[str, BatchModel] = {}
        self._estimates: dict[tuple[str, str], RoleEstimate] = {}
        self._waiting: list[Path] = []

    def model(self, spec: ModelSpec, role: str, *, check_key: bool = True) -> Model:
        """The model, behind the store: no request is answered twice."""
        if self.ledger.max_cost is not None and (
            spec.provider == EXCHANGE
            or cost_of(spec, Reply("", input_tokens=1, output_tokens=1)) is None
        ):
            raise InputError(
                f"The price of {spec.name} is unknown, so --max-cost cannot be kept. For a served "
                "model, set price = { input = ..., output = ... } (dollars per million tokens) "
                "in --config."
            )
        if check_key and not self.dry and spec.provider != EXCHANGE:
            spec.key()
        return self._cache.around(spec, self._backend(spec, role))

    def _backend(self, spec: ModelSpec, role: str) -> Backend:
        batch = self._options.get("batch", False)
        if self.dry:
            blank = RoleEstimate(role=role, model=spec.name)
            tally = self._estimates.setdefault((role, spec.name), blank)
            return DryModel(spec, tally, BATCH_DISCOUNT if batch else 1)
        if spec.provider == EXCHANGE:
            if self.folder is None:
                raise InputError(f"{spec.name} needs a run folder for its files. Give --out.")
            if self._exchange is None:
                exchange = Exchange(self.folder / "exchange")
                self._exchange = self._stack.enter_context(closing(exchange))
            return ExchangeModel(spec, self._exchange)
        name = spec.model_dump_json()
        if batch:
            if self.folder is None:
                raise InputError("--batch needs a run folder, so that it can resume. Give --out.")
            name = str([spec.name, spec.endpoint, spec.sampling])
            if name not in self._batched:
                model = BatchModel(spec, self.folder / "batches", self.ledger)
                self._batched[name] = self._stack.enter_context(closing(model))
            return self._batched[name]
        if name not in self._served:
            throttle = self._throttles.setdefault(spec.endpoint, Throttle(self.concurrency))
            self._served[name] = ServedModel(spec, throttle, self.ledger)
            self._stack.push_async_callback(self._served[name].close)
        return self._served[name]

    async def each(
        self, items: Callable[[], Iterable[T]], work: Callable[[T], Awaitable[None]], total: int
    ) -> None:
        """Do the work for every item, a window of them at a time, and file what is pending.

        With batch APIs the items are gone through once per wave of calls, so `work` must be safe
        to repeat.
        """
        await self._pass(items(), work, total)
        while await self._deliver_batches():
            await self._pass(items(), work, total)
        if self._exchange:
            self._waiting = self._exchange.flush()
            self.ledger.calls.pending = self._exchange.pending
        if isinstance(self.ledger.stopped, InputError):
            raise self.ledger.stopped

    async def _deliver_batches(self) -> bool:
        if self.ledger.stopped or not self._batched:
            return False
        try:
            return any(await together(*(model.deliver() for model in self._batched.values())))
        except (InputError, RunStopped) as error:
            self.ledger.stop(error)
            return False

    async def _pass(
        self, items: Iterable[T], work: Callable[[T], Awaitable[None]], total: int
    ) -> None:
        queue, done = iter(items), 0
        progress = self._options.get("progress")

        async def worker() -> None:
            nonlocal done
            for item in queue:
                await work(item)
                done += 1
                if progress:
                    progress(done, total, self.ledger.calls)
                # Stored and embedded work never waits, and would otherwise hold up Ctrl-C.
                await asyncio.sleep(0)

        # Twice the connections, so that each has a call waiting whatever stage items are at.
        workers = [asyncio.create_task(worker()) for _ in range(min(total, 2 * self.concurrency))]
        try:
            await asyncio.gather(*workers)
        except BaseException as error:
            self.ledger.stop(
                error if isinstance(error, RubricproofError) else RunStopped("Halted.")
            )
            for task in workers:
                task.cancel()
            await self._cache.drain(_GRACE)
            await asyncio.gather(*workers, return_exceptions=True)
            raise

    def status(self) -> Status:
        stopped = self.ledger.stopped
        return Status(self.ledger.calls, self._waiting, str(stopped) if stopped else None)

    def estimate(self) -> Estimate:
        roles = [role for role in self._estimates.values() if role.calls]
        return Estimate.of(roles, self.ledger.calls.cached, self.concurrency)


def _lock(folder: Path) -> FileLock:
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{folder}: another rubricproof is working in it. Wait for it, or give another --out."
        ) from None
    except OSError as error:
        raise InputError(
            f"{folder}: cannot hold a run ({error.strerror}). Give another --out."
        ) from None
    return lock


@asynccontextmanager
async def open_workspace(
    folder: Path | None, options: RunOptions, *, dry: bool = False
) -> AsyncIterator[Workspace]:
    """With no folder nothing is kept. A dry workspace reads the store, and calls no model."""
    if options.get("concurrency", 1) < 1:
        raise InputError("--concurrency must be at least 1.")
    max_cost = options.get("max_cost")
    if max_cost is not None and (max_cost < 0 or not math.isfinite(max_cost)):
        raise InputError("--max-cost must be a sum in US dollars, 0 or more.")
    path = folder / FILE_NAME if folder else None
    async with AsyncExitStack() as stack:
        if dry:
            path = path if path and path.exists() else None
        elif folder:
            stack.callback(_lock(folder).release)
        store = stack.enter_context(closing(Store(path, read_only=dry and path is not None)))
        yield Workspace(folder, store, stack, options, dry)
