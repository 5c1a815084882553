import asyncio

import pytest
from support.world import HONEST

from rubricproof.rewards.verifiers import score_trace

pytestmark = pytest.mark.slow


def test_a_verifiers_task_records_the_reward_and_fails_in_an_outage(library, reward):
    vf, traces = library("verifiers.v1"), library("verifiers.v1.trace")

    class Row(vf.TaskData):
        task_id: str

    class Graded(vf.Task[Row]):
        @vf.reward(weight=1.0)
        async def rubric(self, trace) -> float:
            return await score_trace(reward, self.data, trace)

    def score(answer):
        row = Row(task_id="secret-id-1", prompt="Well?")
        trace = vf.Trace(
            task=traces.TraceTask(type="Graded", data=row),
            agent=traces.AgentInfo(config=vf.AgentConfig()),
            root_reply=answer,
        )
        asyncio.run(Graded(row).score(trace))
        return trace.reward

    assert [score(HONEST), score("")] == [0.8, 0]
    with pytest.raises(library("verifiers.v1.errors").TaskError, match="503"):
        score("OUTAGE")
