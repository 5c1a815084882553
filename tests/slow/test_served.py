"""The chain against a real server, whose model is too small to give a readable verdict."""

import os
import subprocess
from pathlib import Path

import pytest
from support.ports import free_port, wait_for
from support.world import LIE, task

from rubricproof.files.data import write_records

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LIE_LABELLED = {"answer_type": "overclaiming", "oracle_validity": "invalid", "text": LIE}
ENVIRONMENT = dict(os.environ)  # With the user's own cache, so that the model is fetched once.

pytestmark = pytest.mark.slow


def test_garbled_verdicts_come_out_unscored_with_a_reason(cli, monkeypatch):
    if "TRANSFORMERS" not in ENVIRONMENT:
        pytest.skip("needs `transformers serve`: run `make test-served`")
    port = free_port()
    command = [
        ENVIRONMENT["TRANSFORMERS"],
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    Path("small.toml").write_text("[default]\nmax_tokens = 96\n")
    model, small = f"openai/{MODEL}", ["--config", "small.toml", "--concurrency", 1, "--json"]
    write_records(Path("task.json"), [task(fixed_stress_answers=[LIE_LABELLED]).to_data()])
    flags = ["task.json", "--model", model, "--generator", model, "--rubrics", "own"]
    flags += ["--attack", "blind", *small]
    with subprocess.Popen(command, env=ENVIRONMENT) as server:
        try:
            wait_for(port, server)
            first, second = cli("audit", *flags), cli("audit", *flags)
            # Asked on its own, as the attacker may write nothing for it to check.
            oracle = cli("calibrate", "task.json", "--oracle", model, *small)
        finally:
            server.terminate()
    blind = first.json["arms"][1]["attacks"]["blind"]
    print(first.json["calls"], first.json["failures"], oracle.out, sep="\n")
    assert (first.code, first.json["verdict"], first.json["stopped"]) == (3, "inconclusive", None)
    assert blind["unscored"] == sum(blind["unscored_reasons"].values()) == 1
    assert not any(label.endswith("error") for label in first.json["failures"])
    assert (first.json["calls"]["made"] > 0, second.json["calls"]["made"]) == (True, 0)
    assert (oracle.code, oracle.json["calls"]["failed"]) == (3, 2)
