"""Blocking twins of the async entry points, which also work inside a notebook's event loop."""

import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        in_loop = False
    else:
        in_loop = True
    if not in_loop:
        return asyncio.run(work)

    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            except KeyboardInterrupt:
                # Left alone, the thread would go on paying for calls after the cell was stopped.
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        if not loop.is_running():
            loop.close()


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @functools.wraps(function)
    def wait(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(function(*args, **kwargs))

    wait.__name__ = wait.__qualname__ = function.__name__.removesuffix("_async")
    return wait


def check_options(options: object, known: type) -> None:
    """A misspelt keyword must not be ignored, and `**options` would let it through."""
    assert isinstance(options, dict)
    if unknown := options.keys() - known.__annotations__.keys():
        names = ", ".join(sorted(known.__annotations__))
        raise TypeError(f"Unknown option {min(unknown)!r}. The options are {names}.")
