"""What one command has called and spent, and whether it may go on."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import BaseModel

from rubricproof.errors import CallFailed, RubricproofError, RunStopped


class Calls(BaseModel):
    made: int = 0
    """Replies that this command obtained."""
    cached: int = 0
    """Replies that an earlier command had stored."""
    failed: int = 0
    """Calls that gave nothing usable, retries included."""
    retried: int = 0
    """Requests sent again after a 429, a server error or a lost connection."""
    pending: int = 0
    """Requests that wait in exchange files."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """US dollars spent by this command. None if any price is unknown."""


class Ledger:
    def __init__(self, max_cost: float | None = None) -> None:
        self.calls = Calls()
        self.max_cost = max_cost
        self.stopped: RubricproofError | None = None
        self.spent = 0.0
        self._held: list[float] = []
        self._pledges: dict[str, float] = {}
        self._pledged = 0.0
        self._settled = asyncio.Event()
        self._halted = asyncio.Event()

    def stop(self, cause: RubricproofError) -> CallFailed:
        """Let no further call start. The first cause is the one reported."""
        self.stopped = self.stopped or cause
        self._halted.set()
        return CallFailed("stopped", "The run stopped before this call.")

    def check(self) -> None:
        if self.stopped:
            raise self.stop(self.stopped)

    async def pause(self, seconds: float) -> None:
        """Sleep, but no longer than the run goes on."""
        try:
            await asyncio.wait_for(self._halted.wait(), seconds)
        except TimeoutError:
            return

    def over_budget(self, most: float) -> CallFailed:
        return self.stop(
            RunStopped(
                f"Stopped at ${self.spent:.4f}: the next call could cost up to ${most:.4f} and "
                f"pass --max-cost {self.max_cost:g}. Run the same command to spend as much again."
            )
        )

    def pledge(self, call_id: str, most: float) -> bool:
        """Set aside the most that a batched call can cost. False if it must wait for room."""
        if self.max_cost is not None and self.spent + self._pledged + most > self.max_cost:
            if not self._pledges:
                raise self.over_budget(most)
            return False
        self._pledges[call_id] = most
        self._pledged += most
        return True

    def settle(self, call_id: str, cost: float | None) -> None:
        """A batched call is back. One that an earlier command submitted was that command's cost."""
        if (most := self._pledges.pop(call_id, None)) is not None:
            self._pledged -= most
            self.spent += most if cost is None else cost

    @asynccontextmanager
    async def holding(self, most: float) -> AsyncIterator[None]:
        """Set aside the most that a call can cost while it is in flight."""
        self.check()
        while self.max_cost is not None and self.spent + sum(self._held) + most > self.max_cost:
            if not self._held:
                raise self.over_budget(most)
            self._settled.clear()
            await self._settled.wait()
            self.check()
        self._held.append(most)
        try:
            yield
        finally:
            self._held.remove(most)
            self._settled.set()
