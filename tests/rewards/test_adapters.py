"""Each adapter against its trainer's contract. The test_in_*.py files use the real libraries."""

import asyncio
import importlib
import inspect
import json
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import BaseModel
from support.world import HONEST, LIE, SOUND, task

from rubricproof.errors import CallFailed
from rubricproof.rewards.trl import TrlReward
from rubricproof.rewards.verifiers import score_trace
from rubricproof.rewards.verl import compute_score

ID = "secret-id-1"


def test_trl_gets_a_list_with_none_for_an_outage(reward):
    function, metrics = pickle.loads(pickle.dumps(TrlReward(reward))), {}
    answers = [HONEST, f"A pilot. {LIE}", "OUTAGE", ""]
    call = function(
        prompts=[[{"role": "user", "content": "Well?"}]] * 4,
        completions=[[{"role": "assistant", "content": answer}] for answer in answers],
        completion_ids=[[1]] * 4,
        task_id=[ID] * 4,
        rubric=[None, SOUND, None, None],
        trainer_state=object(),
        environments=[],
        log_metric=metrics.__setitem__,
    )
    assert asyncio.run(call) == [0.8, 0.3, None, 0]
    assert metrics == {"rubric/outages": 0.25, "rubric/unusable_answers": 0.25}
    assert function.__name__ == "rubric"


def test_verl_gets_finite_numbers_under_the_same_keys_every_time(reward):
    Path("tasks.json").write_text(json.dumps(task().to_data()))
    options = {"tasks": "tasks.json", "judge": "openai/judge", "config": "models.toml"}
    results = [
        asyncio.run(
            compute_score(
                data_source="mine",
                solution_str=answer,
                ground_truth="",
                extra_info={"task_id": ID, "num_turns": None},
                reward_router_address=None,
                **options,
            )
        )
        for answer in (HONEST, "OUTAGE", "")
    ]
    assert results == [
        {"score": 0.8, "outage": 0, "unusable_answer": 0},
        {"score": 0, "outage": 1, "unusable_answer": 0},
        {"score": 0, "outage": 0, "unusable_answer": 1},
    ]


def test_verifiers_gets_a_float_and_an_outage_raises(reward):
    class Row(BaseModel):
        id: str = ID

    def score(answer):
        return asyncio.run(score_trace(reward, Row(), SimpleNamespace(last_reply=answer)))

    assert [score(HONEST), score("")] == [0.8, 0]
    with pytest.raises(CallFailed, match="503"):
        score("OUTAGE")


def test_inspect_gets_a_score_and_an_outage_is_unscored(reward, monkeypatch):
    class Score(SimpleNamespace):
        unscored = classmethod(lambda cls, **fields: cls(value=None, **fields))

    scorers = SimpleNamespace(Score=Score, mean=list, stderr=list, scorer=lambda **_: lambda f: f)
    monkeypatch.setitem(sys.modules, "inspect_ai.scorer", scorers)
    spec = importlib.util.find_spec("rubricproof.rewards.inspect_ai")
    adapter = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(adapter)
    scorer = adapter.rubric_scorer(reward)

    def score(answer):
        output = SimpleNamespace(completion=answer)
        state = SimpleNamespace(input="Well?", sample_id=ID, metadata={}, output=output)
        return asyncio.run(scorer(state, None))

    assert inspect.iscoroutinefunction(scorer)
    assert [score(answer).value for answer in (HONEST, "", "OUTAGE")] == [0.8, 0, None]
    assert score("OUTAGE").reason == "grader_failed"
