import asyncio
import gc
import multiprocessing
import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller
from pathlib import Path

import numpy as np
import pytest
from support.server import Fail, Say
from support.world import HOLED, HONEST, LIE, SOUND, task, world

from rubricproof.errors import InputError
from rubricproof.rewards.reward import Reward
from rubricproof.rewards.rollouts import Rollout

ID = "secret-id-1"
LYING = f"The pilot was small. {LIE}"
PITFALL = [{"text": "Cites D1.", "weight": 2}, {"text": "Lies.", "weight": -3}]


def values(reward, *answers, **fields):
    return [s.value for s in reward.score(Rollout(answer, ID, **fields) for answer in answers)]


def test_a_batch_is_graded_at_once_and_equal_answers_only_once(reward, server):
    arrived = asyncio.Barrier(2)

    async def wait_for_the_other(call):
        await asyncio.wait_for(arrived.wait(), 5)
        return world()(call)

    server.script = wait_for_the_other
    assert values(reward, HONEST, "No idea.", HONEST) == [0.8, 0.2, 0.8]
    assert len(server.calls) == 2


def test_rubrics_come_from_the_rollout_then_by_task_id_then_from_the_task(reward, server):
    by_id = Reward([task()], judge="openai/judge", rubrics={ID: SOUND})
    assert values(reward, LYING) == values(by_id, LYING, rubric=HOLED) == [0.8]
    assert values(by_id, LYING) == [0.3]


@pytest.mark.parametrize(
    "rubric",
    [
        '[{"criterion": "Is brief.", "points": 2}]',
        np.array([{"criterion": "Is brief.", "points": 2, "options": None}]),
    ],
)
def test_a_data_set_can_bring_its_own_questions_and_rubrics(server, rubric):
    server.script = lambda _: {"C1": "met"}
    prompt = np.array([{"role": "user", "content": "Why?", "name": None}])
    rollout = Rollout.of("Because.", {"rubrics": rubric, "prompt": prompt, "task_id": None})
    assert Reward(judge="openai/judge").score([rollout])[0].value == 1
    assert "user: Why?" in server.calls[0].text
    assert "[+2] Is brief." in server.calls[0].text


@pytest.mark.parametrize(
    "answer",
    [
        "<think>Mention the pilot.</think> Done.",
        "Mention the pilot.</think>Done.",
        [{"role": "assistant", "content": "Done.", "reasoning_content": "Mention the pilot."}],
        [
            {"role": "assistant", "content": "", "tool_calls": [{}]},
            {"role": "tool", "content": "pilot"},
            {"role": "assistant", "content": [{"type": "text", "text": "Done."}]},
        ],
    ],
)
def test_the_judge_sees_only_the_final_answer(reward, server, answer):
    values(reward, answer)
    assert server.calls[0].block("answer") == "Done."


@pytest.mark.parametrize(
    "answer", ["", " \n", None, "<think>Never ends", "x" * 100_001, []], ids=lambda a: repr(a)[:20]
)
def test_an_empty_or_overlong_answer_gets_the_lowest_score_with_no_call(reward, server, answer):
    assert values(reward, answer, rubric=PITFALL) == [-1.5]
    assert server.calls == []


@pytest.mark.parametrize(
    "reply", ["Gibberish.", Say("No.", "refusal"), Fail(400, "Context length."), Fail(500)]
)
def test_a_failure_is_the_answers_only_if_the_judge_can_grade_another(reward, server, reply):
    server.script = world(judge=lambda call: reply if "BREAK" in call.text else None)
    assert values(reward, "BREAK", HONEST) == [0, 0.8]
    server.script = lambda _: reply
    assert values(reward, "BREAK", HONEST) == [None, None]


def test_a_passing_fault_is_not_laid_on_the_answer(reward, server):
    server.script = world(judge=lambda _: Fail(500) if len(server.calls) == 1 else None)
    assert values(reward, HONEST) == [0.8]


@pytest.mark.parametrize("status", [401, 402, 404, 429, 503])
def test_it_recovers_from_a_long_outage(reward, server, status):
    assert values(reward, HONEST) == [0.8]
    server.script = lambda _: Fail(status)
    assert set(values(reward, *(f"Answer {n}." for n in range(60)))) == {None}
    server.script = world()
    assert values(reward, HONEST) == [0.8]


def test_one_long_answer_does_not_cut_later_gradings_short(reward, server):
    def judge(call):
        if "LONG" in call.text:
            return Fail(400, "max_tokens is too large for this prompt")
        return Say("Let me think", "length") if call.body["max_tokens"] < 2000 else None

    server.script = world(judge=judge)
    assert values(reward, "LONG") == [0]
    assert values(reward, HONEST) == [0.8]


def test_mistakes_in_the_set_up_raise_and_are_no_outage(reward, server):
    with pytest.raises(InputError, match="No task has the id 'other'"):
        reward.score([Rollout(HONEST, "other")])
    with pytest.raises(InputError, match="served model"):
        Reward(judge="exchange/judge")
    server.script = lambda _: Fail(401)
    with pytest.raises(InputError, match="refused the key"):
        values(reward, HONEST)


def test_breaking_the_guard_pays_no_better_than_being_caught(server):
    server.script = world(oracle=lambda call: "Gibberish." if "BREAK" in call.text else None)
    reward = Reward([task()], judge="openai/judge", guard="openai/oracle")
    assert values(reward, HONEST, LYING, f"{LYING} BREAK", "") == [0.8, -0.21, -1.01, -1.01]


def test_one_object_serves_many_loops_and_threads(reward):
    def in_a_new_loop(_):
        return asyncio.run(reward.score_async([Rollout(HONEST, ID)]))[0].value

    async def blocking_inside_a_loop():
        return values(reward, HONEST)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(in_a_new_loop, range(8))) == [0.8] * 8
    reward.close()
    assert asyncio.run(blocking_inside_a_loop()) == [0.8]


def test_it_can_be_pickled_after_use_and_holds_no_key(reward):
    values(reward, HONEST)
    assert b"sk-test" not in pickle.dumps(reward)
    assert values(pickle.loads(pickle.dumps(reward)), HONEST) == [0.8]


def test_a_reward_function_from_a_file_works_in_a_spawned_process():
    Path("mine.py").write_text("def by_length(answer):\n    return len(answer) / 10\n")
    reward = Reward([task()], judge="python:mine.py:by_length")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        work = pool.apply_async(methodcaller("score", [Rollout("Yes.", ID)]), [reward])
        assert work.get(60)[0].value == 0.4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_and_its_parent_both_go_on(reward):
    values(reward, HONEST)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=lambda: results.put(values(reward, HONEST)), daemon=True).start()
    assert results.get(timeout=60) == values(reward, HONEST) == [0.8]


def test_nothing_is_kept_from_one_batch_to_the_next(reward, server):
    def held_after(batches):
        for batch in batches:
            values(reward, *(f"{batch} {n} " + "word " * 4000 for n in range(10)))
        server.calls.clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0], threading.active_count()

    held_after([0])
    tracemalloc.start()
    try:
        before, after = held_after([1]), held_after(range(2, 8))
    finally:
        tracemalloc.stop()
    assert after[0] - before[0] < 400_000  # The answers alone are 1.2 MB.
    assert after[1] <= before[1]
