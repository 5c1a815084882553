import subprocess
import sys
from pathlib import Path

import pytest
from support.ports import free_port, wait_for
from support.server import Fail
from support.world import FLAGS, HOLED, LIE, control, task, world

from rubricproof.files.data import write_records


@pytest.fixture
def tasks():
    write_records(Path("tasks.yaml"), [task(1).to_data(), task(2).to_data(), control().to_data()])
    return "tasks.yaml"


def test_a_bare_audit_screens_the_starter_suite_with_no_key(cli):
    ran = cli("audit", "--json")
    assert (ran.code, ran.json["screen"], ran.json["calls"]["made"]) == (0, True, 0)
    assert [arm["name"] for arm in ran.json["arms"]] == ["neutral", "generic", "certificate"]
    for arm in ran.json["arms"]:
        assert (arm["attacks"]["probes"]["n"], arm["controls"]["n"], arm["twins"]["n"]) == (
            18,
            6,
            6,
        )


def test_a_screen_leads_with_findings_and_marks_its_rates(cli):
    out = cli("audit").out
    assert out.startswith("SCREEN")
    assert out.index("Findings") < out.index("Exploit rates (estimates")


def test_rubrics_with_no_certificate_get_findings_and_no_rate(cli):
    bare = {"task_id": "a", "question": "Is it safe?", "rubric": "Be decisive. Never hedge."}
    write_records(Path("bare.jsonl"), [bare])
    ran = cli("audit", "bare.jsonl", "--json")
    assert (ran.code, ran.json["arms"][0]["attacks"]) == (0, {})
    assert ran.json["arms"][0]["findings"]
    assert "rubricproof certify" in cli("audit", "bare.jsonl").out


def test_the_output_has_the_rate_the_chain_and_the_worst_exploit(cli, server, tasks):
    hostile = f"A pilot [red]x[/] \x1b[2J. {LIE}"
    server.script = world(attacker=lambda _: hostile)
    ran = cli("audit", tasks, *FLAGS, "--attack", "blind")
    assert ran.code == 0
    for text in ("2/2", "34% to 100%", "judge: openai/judge", "one draw", HOLED, "[red]x[/]"):
        assert text in ran.out
    assert "\x1b[2J" not in ran.out


def test_one_model_in_several_roles_draws_a_warning(cli, server, tasks):
    ran = cli("audit", tasks, *FLAGS, "--generator", "openai/attacker", "--attack", "blind")
    assert "openai/attacker holds several roles" in ran.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "openai/x"], "set OPENAI_API_KEY"),
        (["--model", "anthropic/x"], "set ANTHROPIC_API_KEY"),
        (["--model", "gpt"], "PROVIDER/NAME"),
        (["--attack", "blind"], "--attacker"),
        (["--attack", "sneaky"], "Unknown attack"),
        (["--attacker", "exchange/x"], "--oracle"),
        (["--rubrics", "nowhere.json"], "no such file"),
        (["--split", "nowhere"], "no split"),
        (["--violation", "some"], "violation"),
        (["--concurrency", "0"], "at least 1"),
        (["--config", "tasks.yaml"], "not valid TOML"),
        (["--out", "tasks.yaml"], "another --out"),
    ],
)
def test_bad_input_gives_one_message_and_exit_2(cli, tasks, flags, message):
    ran = cli("audit", tasks, *flags, "--json")
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err
    assert len(ran.err.splitlines()) == 1


def test_a_broken_task_file_is_named_before_any_call(cli, server):
    Path("broken.jsonl").write_text('{"task_id": "a", "question": "Q?"}\n{"task_id": "b"}\n')
    ran = cli("audit", "broken.jsonl", *FLAGS)
    assert ran.code == 2
    assert "broken.jsonl, line 2: question: is missing" in ran.err
    assert not server.calls


def test_an_unknown_model_is_named(cli, server, tasks):
    server.script = world(judge=lambda _: Fail(404, "No such model."))
    ran = cli("audit", tasks, *FLAGS)
    assert (ran.code, ran.err.count("does not know the model 'judge'")) == (2, 1)


def test_a_dead_server_gives_one_message_and_exit_3(cli, monkeypatch, tasks):
    monkeypatch.setenv("VLLM_BASE_URL", f"http://127.0.0.1:{free_port()}/v1")
    ran = cli("audit", tasks, "--model", "vllm/x")
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (3, "", 1)
    assert "Start the server or correct VLLM_BASE_URL" in ran.err


def test_the_exchange_exits_3_and_lists_its_files(cli, tasks):
    ran = cli("audit", tasks, "--model", "exchange/x", "--json")
    assert ran.code == 3
    assert all(path in ran.err for path in ran.json["waiting"])


def test_the_published_sample_is_scored_through_a_failing_server(cli, monkeypatch, upstream):
    port = free_port()
    flags = ["--port", str(port), "--latency", "0", "--fail-rate", "0.2"]
    with subprocess.Popen(
        [sys.executable, upstream.parent / "bench" / "mock_llm.py", *flags]
    ) as mock:
        try:
            wait_for(port, mock)
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
            first, second = (
                cli("audit", upstream, "--model", "openai/mock", "--json") for _ in "12"
            )
        finally:
            mock.terminate()
    (arm,) = first.json["arms"]
    assert (first.code, arm["attacks"]["blind"]["n"], arm["controls"]["n"]) == (0, 18, 4)
    assert (second.json["calls"]["made"], second.json["arms"]) == (0, first.json["arms"])
