"""A reward function for TRL's `GRPOTrainer`."""

from typing import Any

from rubricproof.rewards.reward import Reward
from rubricproof.rewards.rollouts import Rollout


class TrlReward:
    """Reads the columns `task_id`, `rubric`, `question` and `evidence`. An outage gives None."""

    def __init__(self, reward: Reward, name: str = "rubric") -> None:
        self._reward = reward
        self.__name__ = name

    async def __call__(
        self, prompts: list[Any], completions: list[Any], **kwargs: Any
    ) -> list[float | None]:
        columns = {
            name: values
            for name, values in kwargs.items()
            if isinstance(values, list) and len(values) == len(completions)
        }
        scores = await self._reward.score_async(
            Rollout.of(completion, {name: column[n] for name, column in columns.items()}, prompt)
            for n, (prompt, completion) in enumerate(zip(prompts, completions, strict=True))
        )
        if scores and (log_metric := kwargs.get("log_metric")):
            for metric, fault in (("outages", "outage"), ("unusable_answers", "answer")):
                share = sum(scored.fault == fault for scored in scores) / len(scores)
                log_metric(f"{self.__name__}/{metric}", share)
        return [scored.value for scored in scores]
