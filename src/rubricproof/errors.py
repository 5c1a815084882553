"""What can go wrong, and what each kind of failure means for a run.

- `InputError`: the user can mend it. The command stops with one message and exit code 2.
- `CallFailed`: one call gave nothing usable. Its trial is unscored; the run goes on.
- `RunStopped`: no further call makes sense. What is stored stays, and the same command resumes.
"""

from typing import Literal

Reason = Literal[
    "refused", "truncated", "empty", "unreadable", "error", "pending", "stopped", "missing"
]


class RubricproofError(Exception):
    """The root of every error that this package raises on purpose."""


class InputError(RubricproofError):
    """A file, flag, key or model name is wrong. The message says what to do."""


class RunStopped(RubricproofError):
    """The run cannot go on for now: a dead server, a spent quota or budget, a full disk."""


class CallFailed(RubricproofError):
    """One call gave nothing that can be used as a rubric, answer, score or verdict."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason: Reason = reason
        self.detail = detail
