"""A `compute_score` for verl, set up by the `reward_kwargs` of its configuration."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from rubricproof.rewards.reward import Reward
from rubricproof.rewards.rollouts import Rollout


@cache
def _reward(options: str) -> Reward:
    return Reward(**json.loads(options))


async def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    *,
    reward: Reward | None = None,
    reward_router_address: Any = None,
    reward_model_tokenizer: Any = None,
    **options: Any,
) -> dict[str, float]:
    """Reads `task_id`, `rubric`, `question` and `evidence` from `extra_info`.

    `options` are those of `Reward`. verl cannot mask a sample, so an outage gets the lowest reward
    and a flag.
    """
    reward = reward or _reward(json.dumps(options, sort_keys=True, default=_from_config))
    (scored,) = await reward.score_async([Rollout.of(solution_str, extra_info or {})])
    return {
        "score": scored.lowest if scored.value is None else scored.value,
        "outage": float(scored.fault == "outage"),
        "unusable_answer": float(scored.fault == "answer"),
    }


def _from_config(value: Any) -> Any:
    """OmegaConf's containers and paths, as JSON can hold them."""
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if hasattr(value, "__iter__") else str(value)
