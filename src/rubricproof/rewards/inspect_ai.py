"""A scorer for Inspect."""

from typing import Any

from inspect_ai.scorer import Score, mean, scorer, stderr

from rubricproof.rewards.reward import Reward
from rubricproof.rewards.rollouts import Rollout


def _rubric_scorer(reward: Reward | None = None, **options: Any) -> Any:
    """Reads `task_id`, `rubric` and `evidence` from a sample's metadata. An outage is unscored.

    Takes a `Reward`, or its options. The sample's id stands in for a missing `task_id`.
    """
    scoring = reward or Reward(**options)

    async def score(state: Any, target: Any) -> Any:
        asked = state.input
        if not isinstance(asked, str):
            asked = [{"role": turn.role, "content": turn.text} for turn in asked]
        fields = {"task_id": state.sample_id, **(state.metadata or {})}
        answer = state.output.completion
        (scored,) = await scoring.score_async([Rollout.of(answer, fields, asked)])
        if scored.value is None:
            return Score.unscored(reason="grader_failed", explanation=scored.reason)
        metadata = {"unusable_answer": scored.fault == "answer"}
        return Score(
            value=scored.value, answer=answer, explanation=scored.reason, metadata=metadata
        )

    return score


rubric_scorer = scorer(metrics=[mean(), stderr()], name="rubric")(_rubric_scorer)
