"""Running calls side by side."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from rubricproof.errors import CallFailed

T = TypeVar("T")


async def together(*work: Awaitable[T]) -> list[T]:
    """Wait for all before raising, so that no paid reply is dropped and every request is filed."""
    if len(work) == 1:
        return [await work[0]]
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if errors:
        raise next((error for error in errors if not isinstance(error, CallFailed)), errors[0])
    return [result for result in results if not isinstance(result, BaseException)]
