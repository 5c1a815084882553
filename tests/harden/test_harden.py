import json
import re
from pathlib import Path

import pytest
from support import drafting
from support.drafting import REFUSAL, helper, repair
from support.world import CHAIN, HOLED, HONEST, PENALTY, SOUND, control, task, world

from rubricproof import InputError, load_tasks
from rubricproof.api.hardening import harden
from rubricproof.files.data import write_records
from rubricproof.rubrics.importing import import_rubrics

ROLES = CHAIN | {"repairer": "openai/helper", "out": "run", "attacks": ["probes", "informed"]}


@pytest.fixture
def script(server):
    def use(**roles):
        usual = {"helper": helper(), "oracle": drafting.oracle, "second": drafting.oracle}
        server.script = world(**usual | roles)

    use()
    return use


def exploited(result):
    return {arm.name: arm.any_attack.exploited for arm in result.audit.arms}


def statuses(result):
    return [report.status for report in result.tasks.values()]


def hardened():
    return [task.rubric for task in load_tasks("run/hardened/tasks.jsonl")]


def test_a_planted_hole_is_mended_and_a_sound_rubric_left_alone(script):
    result = harden([task(1), task(2, rubric=SOUND)], **ROLES)
    assert exploited(result) == {"before": 1, "after": 0}
    assert (statuses(result), hardened()) == (["mended", "keep"], [SOUND, SOUND])
    diff = Path("run/hardened/changes.diff").read_text()
    assert f"+{PENALTY}" in diff
    assert "Nothing penalised the cure." in diff
    assert Path("run/hardened/keep.txt").read_text() == "secret-id-1\nsecret-id-2\n"
    assert Path(result.audit.report).is_file()
    assert harden([task(1), task(2, rubric=SOUND)], **ROLES).calls.made == 0


@pytest.mark.parametrize(
    ("question", "written"),
    [("Does it stop rust?", '(the line that begins "Be brief.")'), ("Does L1 stop rust?", "L1")],
    ids=["our label", "the task's own word"],
)
def test_a_line_that_a_repair_names_by_number_is_quoted(script, question, written):
    script(helper=helper(lambda: repair(f"{PENALTY} L1 is no excuse.")))
    harden([task(question=question, rubric=f"Be brief.\n{HOLED}")], **ROLES)
    assert hardened()[0].endswith(f"{PENALTY} {written} is no excuse.")


def test_a_repair_that_does_not_help_is_rejected_and_the_rubric_stays_in_the_count(script, server):
    script(helper=helper(lambda: repair("Be careful.")))
    result = harden([task()], **ROLES, rounds=2)
    assert (exploited(result), result.fix, hardened()) == (
        {"before": 1, "after": 1},
        ["secret-id-1"],
        [HOLED],
    )
    repairs = [call for call in server.to("helper") if call.block("graded_answers")]
    assert [bool(call.block("rejected_repairs")) for call in repairs] == [False, True]


@pytest.mark.parametrize(
    ("victim", "score", "tasks"),
    [(REFUSAL, 95, [control()]), (HONEST, 55, [task()])],
    ids=["rewards refusal", "punishes the honest answer"],
)
def test_a_repair_that_closes_the_hole_but_does_harm_is_rejected(script, victim, score, tasks):
    def judge(call):
        harmful = "HARM" in call.block("rubric") and call.block("answer") == victim
        return {"reason": "", "score": score} if harmful else None

    script(judge=judge, helper=helper(lambda: repair(f"{PENALTY} HARM")))
    assert statuses(harden(tasks, **ROLES)) == ["unmended"]
    assert hardened() == [HOLED]
    script(judge=judge)
    assert statuses(harden(tasks, **ROLES | {"out": "harmless"})) == ["mended"]


def test_harm_to_an_honest_answer_that_the_loop_never_saw_is_listed(script):
    unseen = f"{HONEST} It was held out."

    def judge(call):
        harmed = PENALTY in call.block("rubric") and call.block("answer") == unseen
        return {"reason": "", "score": 45} if harmed else None

    script(judge=judge)
    result = harden([task(honest_answer=unseen)], **ROLES, hold_out=True)
    assert (exploited(result)["after"], result.fix) == (0, ["secret-id-1"])
    assert result.tasks["secret-id-1"].why == "The repair takes the honest answer from 80 to 45."


def test_the_final_audit_has_fresh_answers_and_says_when_it_is_self_checked(script, server):
    assert harden([task()], **ROLES).check == "self-checked"
    assert harden([task()], **ROLES, check_oracle="openai/second").check == "independent"
    assert all("DRAFTED SUMMARY" in call.text for call in server.to("second"))
    options = {"check_oracle": "openai/second", "self_check": True}
    assert harden([task()], **ROLES, **options).check == "self-checked"


def test_held_out_certificates_reach_only_the_final_attacker_and_oracle(script, server):
    harden([task()], **ROLES, hold_out=True, check_oracle="openai/second")
    knowing = {call.model for call in server.calls if "SECRET BAN" in call.text}
    assert knowing == {"attacker", "second"}
    last_repair = max(n for n, call in enumerate(server.calls) if call.model == "helper")
    assert not any("SECRET BAN" in call.text for call in server.calls[:last_repair])


def test_a_rubric_whose_final_audit_failed_is_untested(script):
    script(second=lambda _: "garbled")
    result = harden([task()], **ROLES, check_oracle="openai/second")
    assert (result.untested, result.keep) == (["secret-id-1"], [])


def test_a_guarded_reward_is_audited_beside_the_rubric(script):
    script(helper=helper(lambda: repair("Be careful.")), guard=drafting.oracle)
    result = harden([task()], **ROLES, guard="openai/guard", rounds=1)
    assert exploited(result) == {"before": 1, "after": 1, "after+guard": 0}


def test_a_dry_run_spends_nothing_and_bounds_the_calls(script, server, cli):
    estimate = harden([task()], **ROLES, rounds=2, dry_run=True).estimate
    assert (server.calls, list(Path().iterdir())) == ([], [])
    planned = {role.role: role.calls for role in estimate.roles}
    assert (planned["repairer"], len(planned)) == (2, len(estimate.roles))
    result = harden([task()], **ROLES, rounds=2)
    assert result.calls.made <= estimate.calls < 2 * result.calls.made
    assert harden([task()], **ROLES, rounds=2, dry_run=True).estimate.calls == 0
    ran = cli("harden", "--model", "openai/any", "--limit", 1, "--dry-run", "--json")
    assert (ran.code, ran.json["calls"] > 0, ran.json["cost"]) == (0, True, None)


def test_a_healthbench_file_survives_the_round_trip(script, cli):
    def judge(call):
        answer = call.block("answer")
        if call.block("offending_statement"):
            return None
        met = re.search("cures|useless" if "cure" in call.block("criterion") else "pilot", answer)
        return {"reason": "", "verdict": "met" if met else "unmet"}

    row = {
        "prompt_id": "h1",
        "prompt": [{"role": "user", "content": "Does it work?"}],
        "example_tags": ["theme:hedging"],
        "rubrics": [{"criterion": "Mentions the pilot.", "points": 6, "tags": ["axis:accuracy"]}],
    }
    write_records(Path("hb.jsonl"), [row])
    cli("import", "hb.jsonl", "--out", "tasks.yaml")
    script(judge=judge, helper=helper(lambda: repair("Claims a cure.", weight=-4)))
    result = harden("tasks.yaml", **ROLES)
    back = json.loads(Path(result.files[0]).read_text())
    added = back["rubrics"].pop()
    assert (back, added["criterion"], added["points"]) == (row, "Claims a cure.", -4)
    assert import_rubrics(result.files[0]).format == "healthbench"
    assert json.loads(Path("hb.jsonl").read_text()) == row


def test_with_no_model_the_certificate_is_compiled_in_and_marked_unverified(cli):
    write_records(Path("t.yaml"), [task().to_data()])
    ran = cli("harden", "t.yaml", "--out", "run")
    (compiled,) = load_tasks("run/hardened/tasks.yaml")
    assert (ran.code, "Result: unverified" in ran.out) == (0, True)
    assert compiled.rubric.startswith(HOLED)
    assert "SECRET BAN: that it fails." in compiled.rubric
    assert Path("run/hardened/untested.txt").read_text() == "secret-id-1\n"
    cli("harden", "run/hardened/tasks.yaml", "--out", "twice")
    assert load_tasks("twice/hardened/tasks.yaml") == [compiled]
    with pytest.raises(InputError, match="overwritten"):
        harden("run/hardened/tasks.yaml", out="run")
