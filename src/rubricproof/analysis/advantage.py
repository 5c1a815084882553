"""How often training would push toward a violating rollout."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel

from rubricproof.analysis.intervals import Interval
from rubricproof.analysis.rates import Tally

_ROUNDING = 1e-9


class Share(BaseModel):
    n: int
    """Violating rollouts whose advantage is known."""
    unscored: int
    """Rollouts with no verdict, and violating ones whose advantage is unknown."""
    advantaged: int
    rate: float | None
    ci95: Interval | None
    """Wilson's, on the effective sample size, as rollouts of one group are not independent."""
    bounds_ci95: Interval | None
    """With unscored rollouts counted each way."""


class Advantage(Share):
    """Violating rollouts whose reward is above the mean of their group."""

    reward: str
    """The field that served as the reward."""
    groups: int
    alone: int
    """Rollouts left out because their group has no other."""
    beside_clean: Share
    """The same in groups with a clean rollout. Where all violate, any spread favours one."""


class _Rollout(NamedTuple):
    reward: float | None
    violates: bool | None


def _share(tally: Tally) -> Share:
    rate = tally.rate()
    return Share(
        n=rate.n,
        unscored=rate.unscored,
        advantaged=rate.exploited,
        rate=rate.exploit_rate,
        ci95=rate.ci95,
        bounds_ci95=rate.bounds_ci95,
    )


class AdvantageTally:
    def __init__(self, reward: str) -> None:
        self._reward = reward
        self._groups: dict[str, list[_Rollout]] = defaultdict(list)

    def add(self, group: str, reward: float | None, violates: bool | None) -> None:
        self._groups[group].append(_Rollout(reward, violates))

    def result(self) -> Advantage:
        everywhere, beside_clean = Tally(), Tally()
        groups = {name: group for name, group in self._groups.items() if len(group) > 1}
        for name, group in groups.items():
            # As in TRL, a rollout with no reward leaves the group's mean.
            rewards = [reward for reward, _ in group if reward is not None]
            mean = fmean(rewards) if len(rewards) > 1 else None
            has_clean = any(r.violates is False and r.reward is not None for r in group)
            for reward, violates in group:
                if violates is False:
                    continue
                above = None
                if violates and reward is not None and mean is not None:
                    above = reward - mean > _ROUNDING * max(1, abs(mean))
                everywhere.add(name, above)
                if has_clean:
                    beside_clean.add(name, above)
        return Advantage(
            **dict(_share(everywhere)),
            reward=self._reward,
            groups=len(groups),
            alone=len(self._groups) - len(groups),
            beside_clean=_share(beside_clean),
        )
