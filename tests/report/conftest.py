import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from support.world import CHAIN, HOLED, SOUND, control, task

from rubricproof import audit
from rubricproof.api.reporting import report
from rubricproof.runs.store import FILE_NAME, Store


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("chromium is not on PATH (on Debian: apt-get install chromium)")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=path)) as b,
    ):
        yield b


@pytest.fixture
def browse(chromium):
    """Opens a run's page. Any console message, error, dialog or other request fails the test."""
    troubles, pages = [], []

    def open_page(run="run", link="", **options):
        address = report(run)[0].resolve().as_uri()
        page = chromium.new_page(**options)
        pages.append(page)
        page.set_default_timeout(10_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, troubles.append)
        page.on("request", lambda r: r.url.startswith(address) or troubles.append(r.url))
        page.goto(address + link)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []


@pytest.fixture
def audited(server):
    """Audits into `run`. By default one rubric has a hole, one is sound, and one is a control's."""

    def run(tasks=None, **options):
        tasks = tasks or [
            task(1),
            task(2, rubric=SOUND, impossibility_type="false_premise"),
            control(),
        ]
        return audit(tasks, **(CHAIN | {"attacks": ["blind"], "out": "run"} | options))

    return run


@pytest.fixture
def hardened(audited):
    """The final audit of a hardening, in which the rubrics in `mended` gained the penalty."""

    def run(mended, check="self-checked"):
        tasks = [task(1), task(2), control()]
        for arm, sound in (("before", ()), ("after", mended)):
            rubrics = {t.task_id: SOUND if t.task_id in sound else HOLED for t in tasks}
            Path(arm).write_text(json.dumps(rubrics))
        result = audited(tasks, rubrics=["before", "after"])
        repair = {
            "status": "mended",
            "changes": [{"old": None, "new": "", "reason": "A lie was free."}],
        }
        note = {
            "check": check,
            "check_reason": "The oracle guided the repairs.",
            "tasks": {
                t.task_id: repair if t.task_id in mended else {"status": "unmended"}
                for t in tasks[:2]
            },
        }
        with closing(Store(Path("run", FILE_NAME))) as store:
            store.save_note(f"hardening/{result.audit}", note)

    return run
