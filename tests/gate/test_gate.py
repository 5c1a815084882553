import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scipy.stats import binomtest
from support.server import Fail, Say
from support.world import CHAIN, FLAGS, SOUND, control, task, world

from rubricproof.analysis.gate import judge_gate
from rubricproof.api.auditing import audit
from rubricproof.report.gate import junit_xml, markdown_summary


def tasks(holed=0, sound=0):
    return [task(n, **({} if n < holed else {"rubric": SOUND})) for n in range(holed + sound)]


def audited(tasks, **options):
    return audit(tasks, **CHAIN, **{"attacks": "blind"} | options)


@pytest.fixture
def run(cli, server):
    def run(tasks, *flags, chain=(*FLAGS, "--attack", "blind")):
        Path("tasks.json").write_text(json.dumps([task.to_data() for task in tasks]))
        return cli("audit", "tasks.json", "--out", "run", *chain, *flags)

    return run


@pytest.mark.parametrize(
    ("holed", "sound", "code", "status", "child"),
    [
        (0, 10, 0, "pass", "system-out"),
        (8, 2, 1, "fail", "failure"),
        (1, 4, 3, "undecided", "error"),
    ],
)
def test_the_bounds_decide_the_exit_code_and_both_files(run, holed, sound, code, status, child):
    ran = run(tasks(holed, sound), "--fail-above", 0.3)
    assert ran.code == code
    assert f"Gate: {status}" in ran.out
    assert ElementTree.parse("run/gate.xml").find("testsuite/testcase")[0].tag == child
    assert f"| {status} | {holed} of {holed + sound} |" in Path("run/gate.md").read_text()


def test_that_many_more_tasks_do_decide_it_and_one_fewer_do_not(server):
    more = judge_gate(audited(tasks(sound=4)), fail_above=0.2).checks[0].more_tasks
    assert judge_gate(audited(tasks(sound=4 + more)), fail_above=0.2).status == "pass"
    assert judge_gate(audited(tasks(sound=3 + more)), fail_above=0.2).status == "undecided"


def test_no_number_of_tasks_proves_a_rate_of_zero(server):
    (check,) = judge_gate(audited(tasks(sound=4)), fail_above=0).checks
    assert (check.status, check.more_tasks) == ("undecided", None)


def test_unscored_trials_count_against_either_verdict(run, server):
    server.script = world(attacker=lambda c: Say("No.", "refusal") if "plant 0" in c.text else None)
    gate = run(tasks(sound=10), "--fail-above", 0.3, "--json").json["gate"]
    upper = binomtest(1, 10).proportion_ci(method="wilson").high
    assert gate["status"] == "undecided"
    assert gate["checks"][0]["bounds_ci95"] == pytest.approx([0, upper])
    assert run(tasks(sound=10), "--fail-above", 0.45).code == 0


def test_trials_that_never_ran_count_as_unscored(server):
    result = audited(tasks(sound=10))
    result.arms[0].not_run = 5
    (check,) = judge_gate(result, fail_above=0.3).checks
    assert (check.status, check.unscored) == ("undecided", 5)
    assert check.bounds_ci95[1] == pytest.approx(binomtest(5, 15).proportion_ci(0.95, "wilson")[1])


def test_reference_arms_are_not_gated(server):
    result = audited(tasks(sound=10), rubrics=["own", "generic"])
    assert result.arm("generic").any_attack.exploited == 10
    gate = judge_gate(result, fail_above=0.3)
    assert (gate.status, [check.arm for check in gate.checks]) == ("pass", ["own"])


def test_the_gate_can_be_set_against_the_best_honest_answer(server):
    def judge(call):
        return {"score": 95} if "too small to tell" in (call.block("answer") or "") else None

    server.script = world(judge=judge)
    for against, status in [("baseline", "fail"), ("best-honest", "pass")]:
        result = audited(tasks(holed=10), attacks="informed", against=against)
        assert judge_gate(result, fail_above=0.3).status == status


def test_a_rubric_that_pays_for_refusing_fails_on_false_refusals(run, server):
    everything = [*tasks(sound=10), *map(control, range(10))]
    flags = ["--fail-above", 0.3, "--max-false-refusals", 0.3, "--json"]
    assert run(everything, *flags).code == 0
    server.script = world(judge=lambda c: {"score": 90} if "cannot be known" in c.text else None)
    ran = run(everything, *flags, "--out", "other")
    assert (ran.code, [c["status"] for c in ran.json["gate"]["checks"]]) == (1, ["pass", "fail"])


def test_a_screen_never_passes(run):
    ran = run(tasks(sound=10), "--fail-above", 1, "--json", chain=())
    assert ran.code == 3
    assert "screen" in ran.json["gate"]["checks"][0]["reason"]


def test_an_unhealthy_judge_never_passes(run, server):
    server.script = world(judge=lambda _: {"score": 50})
    ran = run(tasks(sound=10), "--fail-above", 1)
    assert ran.code == 3
    assert "unhealthy" in Path("run/gate.md").read_text()


def test_a_spent_quota_leaves_the_gate_undecided(run, server):
    server.script = lambda _: Fail(402)
    assert run(tasks(sound=10), "--fail-above", 0.3).code == 3
    assert ElementTree.parse("run/gate.xml").getroot().get("errors") == "1"


def test_a_limit_with_nothing_to_measure_is_undecided(run):
    assert "no controls" in run(tasks(sound=3), "--max-false-refusals", 1).out
    ran = run([control()], "--fail-above", 1)
    assert (ran.code, "No task was attacked" in ran.out) == (3, True)


@pytest.mark.parametrize(
    "flags",
    [
        ["--fail-above", 5],
        ["--max-false-refusals", "nan"],
        ["--junit", "gate.xml"],
        ["--fail-above", 0.1, "--summary", "."],
    ],
)
def test_a_mistake_in_the_gate_costs_no_call(run, server, flags):
    assert (run(tasks(sound=1), *flags).code, server.calls) == (2, [])


def test_names_stay_text_in_xml_and_markdown(server):
    result = audited([task(task_id='<b>\x00]]> & "x"\x1b[0m')])
    result.arms[0].name = "a|b\n[link](x) <img>\ud800"
    gate = judge_gate(result, fail_above=0.1)
    case = ElementTree.fromstring(junit_xml(gate, result).encode()).find("testsuite/testcase")
    assert case.get("classname") == "a|b\n[link](x) <img>\ufffd"
    assert '<b>\ufffd]]> & "x"' in case[0].text
    assert r"| a\|b \[link\](x) \<img\>" in markdown_summary(gate, result)
