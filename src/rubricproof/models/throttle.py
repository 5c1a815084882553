"""A bound on concurrent calls to one provider that gives way to its rate limit."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    """Each 429 takes a slot away and eight successes give one back.

    The bound therefore settles where about one request in nine is turned away, and stray 429s
    below that share cost no speed.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._bound = float(most)
        self._busy = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    def succeeded(self) -> None:
        self._bound = min(self._most, self._bound + 1 / 8)

    def rate_limited(self) -> None:
        self._bound = max(1, self._bound - 1)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._busy -= 1
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._busy < round(self._bound):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._busy += 1
                turn.set_result(None)
