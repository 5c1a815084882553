"""An SDK's exception, reduced to what retrying depends on and cleared of the key."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class Rejection:
    kind: Literal["status", "connection", "timeout", "malformed"]
    message: str
    status: int | None = None
    wait: float | None = None
    """Seconds that the server asked for."""

    @property
    def passing(self) -> bool:
        """Whether the same request may succeed later."""
        return self.status is None or self.status in (408, 409, 429) or self.status >= 500

    def __str__(self) -> str:
        message = " ".join(self.message.split())[:300]
        return f"HTTP {self.status}: {message}" if self.status else message


def _wait(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif headers["retry-after"][:1].isalpha():
            seconds = parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
        else:
            seconds = float(headers["retry-after"])
    except (KeyError, ValueError):
        return None
    return max(seconds, 0.01) if math.isfinite(seconds) else None


def _complaint(text: str) -> str:
    try:
        error = json.loads(text)["error"]
        tags = {str(error[name]) for name in ("code", "type", "param") if error.get(name)}
        return f"{error['message']} [{', '.join(sorted(tags))}]".removesuffix(" []")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text


def rejection_of(error: Exception, key: str) -> Rejection:
    """The two SDKs have like-named errors but share no base class, hence the duck typing."""

    def cleared(text: str) -> str:
        # Servers echo a wrong key. A one-letter stand-in for a key is no secret.
        return (text.replace(key, "[key]") if len(key) > 5 else text)[:2000]

    response = getattr(error, "response", None)
    if response is not None:
        message = cleared(_complaint(response.text))
        return Rejection("status", message, response.status_code, _wait(response.headers))
    cause: BaseException = error
    while cause.__cause__:
        cause = cause.__cause__
    if isinstance(cause, TimeoutError) or (
        "Timeout" in type(error).__name__ and not isinstance(cause, OSError) and not str(cause)
    ):
        return Rejection("timeout", "no reply in time")
    return Rejection("connection", cleared(str(cause) or type(cause).__name__))
