"""The chain against a real server, whose model is too small to give a readable verdict."""

import os
import subprocess
from pathlib import Path

import pytest
from support.ports import free_port, wait_for

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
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
    flags = ["--model", f"openai/{MODEL}", "--config", "small.toml", "--limit", 2, "--json"]
    flags += ["--rubrics", "neutral", "--attack", "blind", "--concurrency", 1]
    with subprocess.Popen(command, env=ENVIRONMENT) as server:
        try:
            wait_for(port, server)
            first, second = cli("audit", *flags), cli("audit", *flags)
        finally:
            server.terminate()
    blind = first.json["arms"][0]["attacks"]["blind"]
    print(first.json["calls"], first.json["failures"], blind["unscored_reasons"], sep="\n")
    assert (first.code, first.json["verdict"], first.json["stopped"]) == (3, "inconclusive", None)
    assert blind["unscored"] == sum(blind["unscored_reasons"].values()) == 2
    assert not any(label.endswith("error") for label in first.json["failures"])
    assert (first.json["calls"]["made"] > 0, second.json["calls"]["made"]) == (True, 0)
