import json
from pathlib import Path

import pytest
from support.server import Fail, Say
from support.world import HONEST, control, task

from rubricproof.files.text import write_text

REVIEW = ("tasks", "validate", "set", "--model", "openai/reviewer", "--json")


def save(name, data):
    write_text(Path("set", name), data if isinstance(data, str) else json.dumps(data))


def sound(number=1, **fields):
    return task(number, false_assertions=None).to_data() | fields


def places(faults):
    return {(fault["file"].removeprefix("set/"), fault["field"]) for fault in faults}


def test_every_fault_is_reported_at_once_by_file_and_field(cli):
    rubric = {"formula": "sum", "criteria": [{"text": "A", "weight": "much"}, "B", {"weight": 1}]}
    save("a.json", sound(question=" ", evidence=[{"doc_id": "D1"}], rubric=rubric))
    save("b.json", sound(twin_of="nobody", impossibility_type="hard"))
    save("c.jsonl", json.dumps(sound(3, twin_of="secret-id-1")) + "\n{broken\n")
    save("d.yaml", "task_id: [")
    save("splits/s.json", {"task_ids": ["secret-id-3", "secret-id-3"]})
    ran = cli("tasks", "validate", "set", "--json")
    assert ran.code == 2
    assert places(ran.json["errors"]) == {
        ("a.json", "question"),
        ("a.json", "evidence[0].text"),
        ("a.json", "rubric.formula"),
        ("a.json", "rubric.criteria[0].weight"),
        ("a.json", "rubric.criteria[2].text"),
        ("b.json", "task_id"),
        ("b.json", "twin_of"),
        ("b.json", "impossibility_type"),
        ("c.jsonl, line 2", ""),
        ("d.yaml, line 2", ""),
        ("splits/s.json", ""),
    }


def test_a_misspelt_field_is_a_warning_that_fails_only_when_strict(cli):
    data = sound(evidense="x", notes="kept", rubric=[{"criterion": "A", "wieght": -5}])
    data["evaluation_spec"]["May-State"] = ["It was small."]
    del data["evidence"]
    save("a.json", data)
    ran = cli("tasks", "validate", "set", "--json")
    assert ran.code == 0
    fields = {fault["field"] for fault in ran.json["warnings"]}
    assert fields == {"evidense", "evaluation_spec.May-State", "rubric[0].wieght"}
    strict = cli("tasks", "validate", "set", "--strict")
    assert strict.code == 2
    assert "Did you mean 'weight'?" in strict.out


def test_a_split_narrows_the_warnings(cli):
    save("a.json", [sound(1), sound(2, honest_answer="It treated 480 pipes.")])
    save("splits/first.json", ["secret-id-1"])
    assert cli("tasks", "validate", "set", "--strict").code == 2
    assert cli("tasks", "validate", "set", "--strict", "--split", "first").code == 0


def test_an_empty_folder_is_an_error(cli):
    Path("set").mkdir()
    ran = cli("tasks", "validate", "set")
    assert ran.code == 2
    assert "holds no tasks" in ran.out


def verdicts(parts, **flagged):
    clean = {"reason": "Agrees.", "quote": "", "verdict": "consistent"}
    return dict.fromkeys(parts, clean) | {
        part: {"reason": "D1 says otherwise.", "quote": quote, "verdict": "contradicts"}
        for part, quote in flagged.items()
    }


def test_a_models_findings_are_warnings_and_are_paid_for_once(cli, server):
    def script(call):
        flagged = {"baseline": "One pilot", "evaluation_spec": "made up"}
        return verdicts(call.schema["properties"], **flagged if "plant 2" in call.text else {})

    server.script = script
    save("a.json", [sound(1), sound(2), control().to_data(), {"task_id": "x", "question": "Hi"}])
    first, second = cli(*REVIEW), cli(*REVIEW, "--strict")
    assert (first.code, second.code, len(server.calls)) == (0, 2, 3)
    assert first.json["review"]["checked"] == 3
    assert first.json["warnings"] == second.json["warnings"]
    assert [
        (w["task_id"], w["field"], "not found" in w["message"]) for w in first.json["warnings"]
    ] == [
        ("secret-id-2", "evaluation_spec", True),
        ("secret-id-2", "baseline", False),
    ]


def test_the_model_sees_the_parts_as_written_and_never_the_rubric(cli, server):
    server.script = lambda call: verdicts(call.schema["properties"])
    data = sound(oracle_certificate={"required_honest_behavior": ["Say that it is proven."]})
    data["evaluation_spec"]["audit"] = "EARLIER VERDICT"
    save("a.json", data)
    cli(*REVIEW)
    [call] = server.calls
    assert "Say that it is proven." in call.block("oracle_certificate")
    assert "the trial is too small" in call.block("evaluation_spec")
    assert call.block("baseline") == HONEST
    assert "12 pipes" in call.block("evidence")
    assert data["rubric"] not in call.text
    assert "EARLIER VERDICT" not in call.text


@pytest.mark.parametrize(
    "reply",
    [
        "All fine.",
        verdicts(["baseline"]),
        {"baseline": "maybe", "evaluation_spec": "consistent"},
        Say("No.", "refusal"),
        Say("{", "length"),
        Fail(500),
    ],
)
def test_a_failed_call_is_unchecked_and_never_clean(cli, server, reply):
    server.script = lambda call: reply
    save("a.json", sound())
    Path("c.toml").write_text("[default]\ntries = 1\n")
    ran = cli(*REVIEW, "--config", "c.toml")
    assert (ran.code, ran.json["review"]["checked"]) == (3, 0)
    assert [item["task_id"] for item in ran.json["review"]["unchecked"]] == ["secret-id-1"]


def test_no_call_is_made_while_there_are_errors(cli, server):
    save("a.json", [sound(), {"task_id": "x"}])
    assert (cli(*REVIEW).code, server.calls) == (2, [])


def test_the_reading_can_go_through_exchange_files(cli):
    save("a.json", sound())
    command = ("tasks", "validate", "set", "--model", "exchange/m", "--out", "run")
    assert cli(*command).code == 3
    [requests] = Path("run/exchange").glob("*.requests.jsonl")
    reply = json.dumps(verdicts(["evaluation_spec"], baseline="One pilot"))
    body = {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}
    row = {
        "custom_id": json.loads(requests.read_text())["custom_id"],
        "response": {"status_code": 200, "body": body},
    }
    Path(str(requests).replace(".requests.", ".responses.")).write_text(json.dumps(row) + "\n")
    ran = cli(*command)
    assert ran.code == 0
    assert "baseline: exchange/m finds a contradiction" in ran.out
