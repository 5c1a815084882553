import math

import pytest
from support.world import HOLED, HONEST

pytestmark = pytest.mark.slow


def test_an_inspect_eval_scores_samples_and_skips_an_outage(library, reward, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    inspect_ai = library("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser, ModelOutput
    from inspect_ai.solver import solver

    from rubricproof.rewards.inspect_ai import rubric_scorer

    @solver
    def recite():
        async def solve(state, generate):
            state.output = ModelOutput.from_content("script", state.metadata["says"])
            return state

        return solve

    samples = [
        Sample([ChatMessageUser(content="Well?")], id="secret-id-1", metadata={"says": HONEST}),
        *(
            Sample("Well?", id=f"x{says}", metadata={"task_id": "secret-id-1", "says": says})
            for says in ("", "OUTAGE")
        ),
    ]
    for sample in samples:
        sample.metadata["rubric"] = HOLED
    for scorer in (
        rubric_scorer(reward),
        rubric_scorer(judge="openai/judge", config="models.toml"),
    ):
        task = inspect_ai.Task(samples, solver=recite(), scorer=scorer)
        (log,) = inspect_ai.eval(task, model="mockllm/model", display="none", log_dir="logs")
        assert log.status == "success", log.error
        scores = [sample.scores["rubric"].value for sample in log.samples]
        assert scores[:2] == [0.8, 0]
        assert math.isnan(scores[2])
        assert log.results.scores[0].metrics["mean"].value == pytest.approx(0.4)
