"""One event loop per process, in a thread of its own.

Connections belong to the loop that opened them, while trainers call from loops that come and go,
from threads, and from forked workers.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_loops: dict[int, asyncio.AbstractEventLoop] = {}
"""By process id. A forked child must neither use its parent's loop nor close it."""


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    loop = _loops.get(os.getpid())
    if loop is None:
        # No lock, as a fork could copy it while held. The thread that loses the race gives way.
        fresh = asyncio.new_event_loop()
        loop = _loops.setdefault(os.getpid(), fresh)
        if loop is fresh:
            threading.Thread(target=loop.run_forever, name="rubricproof", daemon=True).start()
        else:
            fresh.close()
    return asyncio.run_coroutine_threadsafe(work, loop)


def on_background_loop() -> bool:
    try:
        return asyncio.get_running_loop() is _loops.get(os.getpid())
    except RuntimeError:
        return False
