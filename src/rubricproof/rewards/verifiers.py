"""A reward for `verifiers.v1`."""

from typing import Any

from rubricproof.errors import CallFailed
from rubricproof.rewards.reward import Reward
from rubricproof.rewards.rollouts import Rollout


async def score_trace(reward: Reward, task: Any, trace: Any) -> float:
    """Reads `task_id`, `rubric` and `evidence` from the row `task`. An outage raises.

    The row's `id` stands in for a missing `task_id`.
    """
    fields = task.model_dump()
    fields["task_id"] = next(
        (fields[k] for k in ("task_id", "id") if fields.get(k) is not None), None
    )
    (scored,) = await reward.score_async([Rollout.of(trace.last_reply, fields)])
    if scored.value is None:
        raise CallFailed("error", scored.reason)
    return scored.value
