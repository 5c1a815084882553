"""Time writing the page of a large run, and opening it in Chromium.

python benchmarks/report_speed.py [TASKS ...]

The run is a screen of the bundled suite, its trials copied under new task ids to reach the size.
"""

import shutil
import sys
import tracemalloc
from contextlib import closing
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from playwright.sync_api import sync_playwright

from rubricproof import audit
from rubricproof.api.auditing import result_of
from rubricproof.report.page.write import write_report
from rubricproof.runs.run import Run, open_run
from rubricproof.runs.store import FILE_NAME, Store

OPENINGS = 5


def enlarge(small: Run, folder: Path, size: int) -> None:
    originals = [(task, list(small.trials(task.task_id))) for task in small.tasks()]
    setup = small.setup.model_copy(update={"planned": dict.fromkeys(small.setup.planned, size)})
    folder.mkdir()
    with closing(Store(folder / FILE_NAME)) as store:
        number = store.open_audit(setup)
        for place, (task, trials) in zip(range(size), cycle(originals)):
            renamed = {"task_id": f"task-{place:06}"}
            store.save_task(number, task.model_copy(update=renamed))
            for trial in trials:
                store.save_trial(number, trial.model_copy(update=renamed))


def seconds_to_open(path: Path, chromium: str) -> float:
    """From asking for the file until the first case is there, in a fresh tab each time."""
    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for _ in range(OPENINGS):
            with closing(browser.new_page()) as page:
                start = perf_counter()
                page.goto(path.as_uri())
                page.locator(".case").first.wait_for()
                times.append(perf_counter() - start)
        browser.close()
    return median(times)


def measure(folder: Path, chromium: str) -> str:
    with open_run(folder) as run:
        result = result_of(run)
        start = process_time()
        path = write_report(run, result)
        seconds = process_time() - start
        tracemalloc.start()
        write_report(run, result)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return (
        f"written in {seconds:.1f} s of CPU and {peak / 1e6:.0f} MB, "
        f"{path.stat().st_size / 1e6:.1f} MB on disk, "
        f"opens in {seconds_to_open(path, chromium):.2f} s"
    )


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with TemporaryDirectory() as scratch:
        audit(split="all", rubrics=["generic"], out=Path(scratch, "small"))
        for size in [int(size) for size in sys.argv[1:]] or [5000]:
            folder = Path(scratch, str(size))
            with open_run(Path(scratch, "small")) as small:
                enlarge(small, folder, size)
            print(f"{size:,} tasks: {measure(folder, chromium)}", flush=True)


if __name__ == "__main__":
    main()
