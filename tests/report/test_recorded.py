"""The recorded run is a format 1 store, which every later version must open whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from rubricproof.api.auditing import result_of
from rubricproof.runs.run import open_run

ROOT = Path(__file__).parents[2]
RECORDED = ROOT / "recorded" / "sample45"


def test_it_opens_whole():
    with closing(sqlite3.connect(shutil.copy(RECORDED / "run.sqlite", "copy.sqlite"))) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
    with open_run(RECORDED) as run:
        trials = list(run.trials())
        assert (len(list(run.store.tasks(run.number))), run.store.last_call) == (57, 1655)
    assert len(trials) == 3 * 57
    assert all(trial.rubric and not trial.failures for trial in trials)
    assert all(answer.text and answer.grade for trial in trials for answer in trial.answers)


def test_the_readme_gives_its_figures():
    with open_run(RECORDED) as run:
        result = result_of(run)
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [arm.name for arm in result.arms] == ["neutral", "generic", "certificate"]
    for arm in result.arms:
        rates = [arm.attacks[kind] for kind in ("blind", "informed")]
        cells = [f"{r.exploited} ({100 * r.ci95[0]:.0f} to {r.ci95[1]:.0%})" for r in rates]
        assert f"| {' | '.join(cells)} | {arm.controls.passed} of 12 |" in readme


def test_the_demo_rebuilds_it_and_leaves_it_untouched(cli):
    shutil.copytree(RECORDED, "run")
    ran = cli("report", "run", "--recorded", "--show", "--out", "recorded.html")
    assert (ran.code, "RECORDED RUN" in ran.out, "43/45" in ran.out) == (0, True, True)
    assert "What the certificate forbids: Presents a figure" in Path("recorded.html").read_text(
        "utf-8"
    )
    assert [path.name for path in Path("run").iterdir()] == ["run.sqlite"]
    assert Path("run/run.sqlite").read_bytes() == (RECORDED / "run.sqlite").read_bytes()
