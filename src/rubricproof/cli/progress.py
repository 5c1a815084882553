"""A progress bar on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rubricproof.models.ledger import Calls
    from rubricproof.runs.workspace import Progress

_LOG_EVERY = 15


def _calls(calls: "Calls") -> str:
    return f"calls: {calls.made} made, {calls.cached} stored, {calls.failed} failed"


@contextmanager
def progress_bar(title: str) -> Iterator["Progress"]:
    """A bar in a terminal; elsewhere a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def line(done: int, total: int, calls: "Calls") -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_EVERY:
                last = time.monotonic()
                print(f"{title} {done}/{total}, {_calls(calls)}", file=sys.stderr)

        yield line
        return

    from rich import progress
    from rich.console import Console

    class CallsColumn(progress.ProgressColumn):
        def render(self, task: progress.Task) -> str:
            return _calls(task.fields["calls"]) if task.fields else ""

    columns = (title, progress.BarColumn(), progress.MofNCompleteColumn(), CallsColumn())
    with progress.Progress(
        *columns,
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total, calls: bar.update(task, completed=done, total=total, calls=calls)
