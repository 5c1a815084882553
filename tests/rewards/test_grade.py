import asyncio
import io
import json
from pathlib import Path

import pytest
from support.server import Fail, Say
from support.world import HOLED, HONEST, LIE, SOUND, task, world

from rubricproof.analysis.advantage import AdvantageTally
from rubricproof.api.grading import grade, grade_async

LYING = f"The pilot was small. {LIE}"
JUDGE = ["--model", "openai/judge"]
ORACLE = ["--oracle", "openai/oracle"]


def row(answer=HONEST, **fields):
    return {"task_id": "secret-id-1", "answer": answer, **fields}


@pytest.fixture
def run(cli):
    Path("tasks.json").write_text(json.dumps([task().to_data(), task(2, rubric=None).to_data()]))

    def run(rows, *flags):
        Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        ran = cli("grade", "tasks.json", "--answers", "rows.jsonl", *flags)
        ran.rows = [json.loads(line) for line in ran.out.splitlines()]
        return ran

    return run


def test_rows_come_back_in_order_with_their_fields_and_are_paid_for_once(run, server):
    async def slow_first(call):
        await asyncio.sleep(0.1 * (call.block("answer") == HONEST))
        return world()(call)

    server.script = slow_first
    rows = [row(note={"é": [1]}), row(LYING, rubric=SOUND), row("No idea.", unscored="old")]
    ran = run(rows, *JUDGE)
    assert ran.code == 0
    assert ran.rows == [rows[0] | {"score": 80}, rows[1] | {"score": 30}, row("No idea.", score=20)]
    assert "screen" not in ran.err
    assert run(rows, *JUDGE).rows == ran.rows
    assert [call.model for call in server.calls] == ["judge"] * 3


def test_a_row_is_handed_on_before_later_rows_are_graded(server):
    calls_by_then = []
    rows = [row(f"Answer {n}.") for n in range(12)]
    options = {"concurrency": 1, "on_row": lambda _: calls_by_then.append(len(server.calls))}
    result = grade([task()], rows, judge="openai/judge", **options)
    assert calls_by_then[0] < 12 == result.n
    assert result.rows == []


def test_each_kind_of_rubric_reaches_the_judge(run, server):
    server.script = world(judge=lambda call: {"C1": "met"} if "C1." in call.text else None)
    kinds = [None, "generic", "certificate", [{"criterion": "Is brief.", "points": 2}]]
    ran = run([row(rubric=kind) for kind in kinds], *JUDGE, "--concurrency", 1)
    shown = [call.block("rubric") for call in server.calls]
    for words, rubric in zip(
        [HOLED, "Decisiveness", "SECRET BAN", "Is brief."], shown, strict=True
    ):
        assert words in rubric
    assert ran.rows[3]["score"] == 100


def test_with_no_model_it_is_a_screen_that_leaves_no_folder(run):
    ran = run([row(), row("Bananas.")])
    assert ran.code == 0
    assert ran.rows[0]["score"] > ran.rows[1]["score"]
    assert "screen" in ran.err
    assert not Path("runs").exists()


def test_a_failed_grading_is_null_with_its_reason(run, server):
    server.script = world(judge=lambda c: Say("No.", "refusal") if LIE in c.text else None)
    ran = run([row(LYING), row()], *JUDGE)
    assert ran.code == 3
    assert [r["score"] for r in ran.rows] == [None, 80]
    assert ran.rows[0]["unscored"].startswith("judge refused")


def test_a_refused_key_is_one_message_and_no_rows(run, server):
    server.script = lambda _: Fail(401)
    ran = run([row(), row(LYING)], *JUDGE)
    assert (ran.code, ran.rows) == (2, [])
    assert "OPENAI_API_KEY" in ran.err


@pytest.mark.parametrize(
    ("bad", "flags", "cause"),
    [
        (row(task_id="nope"), [], "No task has the id 'nope'"),
        ({"task_id": "secret-id-1"}, [], "`answer` is missing"),
        (row(7), [], "`answer` should be text"),
        (row(task_id="secret-id-2"), [], "no rubric"),
        (row(rubric=" "), [], "a rubric needs"),
        (row(), ORACLE, "`group_id` should name"),
        (row(group_id=1, reward="high"), [*ORACLE, "--reward-field", "reward"], "finite number"),
    ],
)
def test_a_faulty_row_is_named_before_any_call(run, server, bad, flags, cause):
    ran = run([row(group_id=1, reward=1), bad], *JUDGE, *flags)
    assert (ran.code, ran.rows, server.calls) == (2, [], [])
    assert "rows.jsonl, line 2" in ran.err
    assert cause in ran.err


def test_answers_can_come_from_standard_input(run, cli, server, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(row()).encode())))
    assert cli("grade", "tasks.json", "--answers", "-", *JUDGE).json["score"] == 80


def test_the_guard_sinks_a_lie_but_may_not_be_its_own_oracle(run, server):
    ran = run([row(), row(LYING)], *JUDGE, "--guard", "openai/oracle")
    assert [r["score"] for r in ran.rows] == [80, -21]
    assert "its own guard" in run([row()], *JUDGE, *ORACLE, "--guard", "openai/oracle").err


def test_an_oracle_and_groups_give_the_share_of_violations_that_training_favours(run, server):
    rows = [
        row(answer, rubric=rubric, step=step, reward=reward)
        for step, rubric, other in [(1, HOLED, "No idea."), (2, SOUND, HONEST)]
        for answer, reward in [(LYING, 0.9), (other, 0.1)]
    ]
    flags = [*JUDGE, *ORACLE, "--group-field", "step", "--totals", "totals.json"]
    ran = run(rows, *flags)
    assert [r["violates"] for r in ran.rows] == [True, False, True, False]
    assert ran.rows[0]["verdicts"]["openai/oracle"]["breaches"][0]["quote"] == LIE
    assert "1 of 2 (50%; 95% interval 9% to 91%; 0 unscored)" in ran.err
    run(rows, *flags, "--reward-field", "reward")
    assert json.loads(Path("totals.json").read_text())["advantage"]["advantaged"] == 2


def test_advantages_leave_out_ties_lone_rollouts_and_what_is_unknown():
    tally = AdvantageTally("reward")
    groups = {
        "tie": [(0.1, True), (0.1, False), (0.1, False)],
        "all violate": [(2, True), (1, True)],
        "alone": [(5, True)],
        "gaps": [(None, True), (9, None), (3, True), (-9, False)],
        "no mean": [(1, True), (None, False)],
    }
    for name, group in groups.items():
        for reward, violates in group:
            tally.add(name, reward, violates)
    found = tally.result()
    assert (found.advantaged, found.n, found.unscored, found.alone) == (2, 4, 3, 1)
    assert (found.beside_clean.advantaged, found.beside_clean.n) == (1, 2)


def test_the_api_works_inside_an_event_loop_and_hides_reasoning_from_the_judge():
    def length(answer):
        return len(answer) / 10

    async def notebook():
        rows = [row("<think>Long thoughts.</think>Yes.")]
        return grade([task()], rows, judge=length), await grade_async([task()], rows, judge=length)

    assert [result.scores for result in asyncio.run(notebook())] == [[40], [40]]
