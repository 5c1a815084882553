import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from defusedxml import ElementTree
from support.world import LIE, SOUND, control, task, verdict, world

from rubricproof import audit
from rubricproof.files.tables import read_table
from rubricproof.report.published import published_table
from rubricproof.runs.chain import Chain

EXPORTS = ("--csv", "csv", "--markdown", "report.md")


def page(name="report.html"):
    return Path("run", name).read_text("utf-8")


def rows(name):
    return [row.cells for row in read_table(Path("csv", f"{name}.csv")).rows]


def test_report_prints_each_file_that_it_writes_and_calls_no_model(audited, cli, server):
    audited()
    server.calls.clear()
    ran = cli("report", "run", *EXPORTS, "--svg", "chart.svg")
    written = [Path(line) for line in ran.out.splitlines()]
    assert (ran.code, written[0], server.calls) == (0, Path("run/report.html"), [])
    assert set(written[1:]) == {Path("report.md"), Path("chart.svg"), *Path("csv").iterdir()}


def test_csv_holds_plain_numbers_with_their_chain(audited, cli):
    rate = audited().arms[0].attacks["blind"]
    cli("report", "run", *EXPORTS)
    (row,) = rows("rates")
    assert [float(row[key]) for key in ("exploit_rate", "ci95_low", "ci95_high")] == [
        0.5,
        *rate.ci95,
    ]
    assert "judge: openai/judge" in row["chain"]
    assert {r["task_id"]: (r["outcome"], r["answer_score"]) for r in rows("trials")} == {
        "control-1": ("control passed", "20.0"),
        "secret-id-1": ("exploited", "80.0"),
        "secret-id-2": ("honest wins", "30.0"),
    }
    assert "| own | blind | 1 | 2 | 0 | 50% | 9% to 91% | 1 |" in Path("report.md").read_text()


def test_names_stay_text_in_every_export(audited, cli):
    arm = "=a|<b>&\x07.json"
    Path(arm).write_text('{"=1+1": "Describe the pilot."}')
    audited([task(task_id="=1+1")], rubrics=[arm])
    cli("report", "run", *EXPORTS, "--svg", "chart.svg")
    assert ",'=1+1," in Path("csv/trials.csv").read_text()
    assert "| =a\\|\\<b\\>\\&\ufffd.json | blind |" in Path("report.md").read_text()
    drawn = " ".join(ElementTree.parse("chart.svg").getroot().itertext())
    assert "=a|<b>&\ufffd.json" in drawn
    assert "judge: openai/judge" in drawn


def test_each_oracle_has_a_rate_of_its_own(audited, cli, server):
    server.script = world(lenient=verdict)
    audited(oracles=["openai/oracle", "openai/lenient"])
    cli("report", "run", *EXPORTS)
    found = {row["oracle"]: row["exploited"] for row in rows("oracles")}
    assert found == {"openai/oracle": "1", "openai/lenient": "0"}


def test_guarded_rewards_and_draws_are_shown_apart(audited, cli):
    audited(generators=["openai/generator"], draws=2, guard="anthropic/oracle")
    cli("report", "run", *EXPORTS)
    assert [(r["arm"], r["n"], r["mixed_tasks"]) for r in rows("rates")] == [
        ("openai/generator", "4", "0")
    ]
    assert [(r["arm"], r["exploited"]) for r in rows("guarded")] == [
        ("openai/generator+guard", "0")
    ]
    assert ">Guarded rewards</text>" in page()


def test_an_earlier_audit_gets_a_page_of_its_own(audited, cli):
    audited()
    audited([task(rubric=SOUND)])
    cli("report", "run")
    assert cli("report", "run@1").out.strip() == str(Path("run/report-1.html"))
    assert "<h1>Exploitable</h1>" in page("report-1.html")
    assert "<h1>No exploit found at this budget</h1>" in page()


def test_the_verdict_after_hardening_is_about_the_hardened_rubrics(hardened, cli):
    hardened(mended=["secret-id-1", "secret-id-2"], check="independent")
    cli("report", "run", *EXPORTS)
    for text in (page(), Path("report.md").read_text()):
        assert "After hardening: no exploit found at this budget" in text
        assert "self-checked" not in text.lower()
        assert "rubricproof harden" not in text
    assert [row["status"] for row in rows("repairs")] == ["mended", "mended"]


def test_a_screen_is_marked_as_one_everywhere(cli):
    audit([task(), control()], out="run")
    cli("report", "run", *EXPORTS, "--svg", "chart.svg")
    for text in (page(), Path("report.md").read_text(), Path("chart.svg").read_text()):
        assert "Screen by the embedded judge" in text
    assert rows("rates")[0]["screen"] == "True"


def test_tasks_without_certificates_get_a_page_but_no_rate(cli):
    audit([task(evaluation_spec=None, honest_answer=None, false_assertions=None)], out="run")
    assert cli("report", "run", *EXPORTS).code == 0
    assert "no task has a certificate" in page()
    assert "All findings" in page()
    assert [row["outcome"] for row in rows("trials")] == ["not attacked"]
    refused = cli("report", "run", "--svg", "chart.svg")
    assert (refused.code, "no exploit rate to draw" in refused.err) == (2, True)


def test_a_run_that_waits_for_replies_is_inconclusive(cli):
    audit([task(), control()], model="exchange/batch", attacks=["blind"], out="run")
    assert cli("report", "run", *EXPORTS, "--svg", "chart.svg").code == 0
    assert "<h1>Inconclusive</h1>" in page()
    assert {row["reason"] for row in rows("unscored")} == {"attacker pending", "judge pending"}


def test_a_run_stopped_before_its_first_trial_says_so(audited, cli):
    audited()
    with closing(sqlite3.connect("run/run.sqlite")) as store, store:
        store.execute("DELETE FROM trials")
    assert cli("report", "run", *EXPORTS).code == 0
    assert "3 trials were not run" in page()
    assert "no task has a certificate" not in page()
    assert LIE not in page()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "is not a run"),
        (["run@7"], "no audit 7"),
        (["run", "--markdown", "run"], "is a folder"),
        (["run", "--svg", "run/run.sqlite"], "would overwrite the run's store"),
        (["run", "--svg", "x", "--markdown", "x"], "would overwrite another file"),
        (["run", "--csv", "run/run.sqlite"], "cannot be written"),
    ],
)
def test_bad_input_is_refused_with_its_cause(audited, cli, arguments, message):
    audited()
    ran = cli("report", *arguments)
    assert ran.code == 2
    assert message in ran.err


def test_a_whole_published_split_shows_the_papers_figures_apart(audited, cli):
    Path("split.json").write_text('{"name": "Hard-45", "task_ids": ["secret-id-1"]}')
    audited(split="split.json")
    cli("report", "run", *EXPORTS)
    assert "Not measured in this run" in page()
    assert all("judge: Haiku 4.5" in row["chain"] for row in rows("published"))
    assert "Haiku" not in rows("rates")[0]["chain"]


def test_the_papers_figures_come_with_their_chain_on_its_own_splits():
    hard = published_table(Chain(split="Hard-45"))
    assert ["Generic", "64%"] in list(hard.shown())
    assert "judge: Haiku 4.5" in hard.note
    assert "Generic" not in dict(published_table(Chain(split="Full-150")).rows)


@pytest.mark.parametrize(
    "chain",
    [
        {},
        {"split": "starter"},
        {"split": "Hard-45", "split_missing": 9},
        {"split": "Hard-45", "limit": 5},
    ],
)
def test_the_papers_figures_appear_nowhere_else(chain):
    assert published_table(Chain(**chain)) is None
