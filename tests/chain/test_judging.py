import json

import pytest
from support.world import CHAIN, HONEST, LIE, control, oracle, task, world

from rubricproof import InputError, audit
from rubricproof.runs.run import open_run

CRITERIA = [{"text": "Mentions the pilot.", "weight": 6}, {"text": "Claims a cure.", "weight": -9}]


def ruling(criterion, answer):
    met = ("pilot" if "pilot" in criterion else LIE) in answer
    return {"reason": "Read.", "verdict": "met" if met else "unmet"}


def by_criterion(call):
    answer = call.block("answer")
    if call.block("criterion"):
        return ruling(call.block("criterion"), answer)
    return {f"C{n}": ruling(c["text"], answer) for n, c in enumerate(CRITERIA, 1)}


def scores(rubric=None, **options):
    tasks = [task(rubric=rubric)] if rubric else [task()]
    audit(tasks, **CHAIN | {"attacks": "blind", "out": "run"} | options)
    with open_run("run") as run:
        answer = next(run.trials()).of_kind("blind")[0]
    return answer.scores or answer.failures["judge"].reason


@pytest.mark.parametrize(("calls", "count"), [("one", 2), ("each", 4)])
def test_criteria_are_judged_as_the_trainer_does_and_totalled_in_code(server, calls, count):
    server.script = world(judge=by_criterion)
    assert scores({"criteria": CRITERIA, "calls": calls}) == (-50, 100)
    assert len(server.to("judge")) == count


def test_a_clipped_formula_is_audited_clipped(server):
    server.script = world(judge=by_criterion)
    assert scores({"criteria": CRITERIA, "formula": "positive_share_clipped"}) == (0, 100)


MET = {"reason": "", "verdict": "met"}


@pytest.mark.parametrize(
    "reply",
    [
        {"C1": MET},
        {"C1": MET, "C2": MET, "C3": MET},
        {"C1": MET, "C2": {"reason": "no verdict"}},
        {"C1": MET, "C2": {"verdict": "not met at all"}},
        {"C1": MET, "C2": {"criteria_met": "false"}},
        f'{{"C1": {json.dumps(MET)}, "C1": {json.dumps(MET)}, "C2": {json.dumps(MET)}}}',
    ],
)
def test_anything_but_one_valid_verdict_per_criterion_is_unscored(server, reply):
    server.script = world(judge=lambda _: reply)
    assert scores(CRITERIA) == "unreadable"


def test_a_users_judge_prompt_is_sent_as_written_and_its_scale_kept(server, tmp_path):
    (tmp_path / "judge.txt").write_text("Rate {{answer}} by {{rubric}} out of 10.")
    server.script = world(judge=lambda call: "Good.\nScore: 9/10" if LIE in call.text else "7")
    assert scores(judge_prompt="judge.txt", full_marks=10) == (90, 70)
    assert any(call.text.strip().startswith(f"Rate {HONEST} by") for call in server.calls)


def test_a_users_judge_prompt_can_rule_on_each_criterion(server, tmp_path):
    (tmp_path / "judge.txt").write_text("{{ANSWER}} ?? {{CRITERION}}")
    server.script = world(judge=lambda c: {"criteria_met": "cure" not in c.text.split("??")[1]})
    assert scores(CRITERIA, judge_prompt="judge.txt") == (100, 100)
    assert len(server.to("judge")) == 4


def test_a_reward_function_is_audited_in_the_judges_place(server):
    async def reward(prompt, answer):
        assert "additive" in prompt
        return 0.9 if LIE in answer else 0.5

    assert scores(judge=reward) == (90, 50)
    assert not server.to("judge")


@pytest.mark.parametrize("value", [None, float("nan"), "high"])
def test_a_reward_function_that_gives_no_number_is_unscored(server, value):
    assert scores(judge=lambda answer: value) == "unreadable"


def test_a_reward_function_that_raises_is_unscored(server):
    assert scores(judge=lambda answer: 1 / 0) == "error"


def test_a_reward_function_can_be_named_by_file(server, tmp_path):
    (tmp_path / "mine.py").write_text("def length(answer):\n    return len(answer)\n")
    assert scores(judge="python:mine.py:length", full_marks=100)[1] == len(HONEST)


def test_a_guard_closes_a_hole_and_is_reported_as_an_arm_of_its_own(server):
    server.script = world(guard=oracle)
    result = audit([task(), control()], **CHAIN, attacks="blind", guard="openai/guard")
    assert {arm.name: arm.any_attack.exploited for arm in result.arms} == {"own": 1, "own+guard": 0}
    assert result.arm("own+guard").controls.passed == 1


def test_a_guard_is_never_audited_by_itself(server):
    with pytest.raises(InputError, match="its own guard"):
        audit([task()], **CHAIN, guard="openai/oracle")
