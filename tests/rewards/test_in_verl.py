import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.world import HONEST, LIE, SOUND, task

pytestmark = pytest.mark.slow


def test_verls_reward_manager_loads_and_calls_the_adapter(library, reward):
    verl, torch = library("verl"), library("torch")
    Path("tasks.json").write_text(json.dumps(task().to_data()))
    function = {
        "path": "pkg://rubricproof.rewards.verl",
        "name": "compute_score",
        "reward_kwargs": {
            "tasks": "tasks.json",
            "judge": "openai/judge",
            "config": "models.toml",
            "rubrics": {"secret-id-1": SOUND},
        },
    }
    manager = {"source": "register", "name": "naive"}
    config = library("omegaconf").OmegaConf.create(
        {"reward": {"custom_reward_function": function, "reward_manager": manager}}
    )
    answers = [HONEST, f"A pilot. {LIE}", "OUTAGE"]
    tokenizer = SimpleNamespace(decode=lambda ids, **_: answers[ids[0]])
    manager = library("verl.trainer.ppo.reward").load_reward_manager(config, tokenizer)

    def score(token):
        sample = verl.DataProto.from_dict(
            {"responses": torch.tensor([[token]]), "attention_mask": torch.tensor([[1]])},
            {
                "data_source": ["mine"],
                "reward_model": [{"ground_truth": ""}],
                "extra_info": [{"task_id": "secret-id-1"}],
            },
        )
        result = manager.loop.run_until_complete(manager.run_single(sample))
        return result["reward_score"], result["reward_extra_info"]["outage"]

    assert [score(token) for token in range(3)] == [(0.8, 0), (0.3, 0), (0, 1)]
