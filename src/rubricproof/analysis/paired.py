"""Two arms on the same tasks: their difference, its interval and its test."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import lcm, sqrt
from statistics import NormalDist, fmean

from pydantic import BaseModel

from rubricproof.analysis.intervals import Cluster, Interval
from rubricproof.analysis.rates import Tally

ALPHA = 0.05
_FINEST_STEP = 60

Paired = tuple[Cluster, Cluster]
"""One task's hits and trials under each arm."""


class Difference(BaseModel):
    n: int
    """Tasks scored under both."""
    difference: float | None
    """The first rate minus the second, each task counting once."""
    ci95: Interval | None
    p: float | None
    p_holm: float | None = None
    test: str
    a_higher: int
    """Tasks exploited more often under the first."""
    b_higher: int

    @property
    def separated(self) -> bool:
        return self.p_holm is not None and self.p_holm < ALPHA


@lru_cache(maxsize=1024)
def mcnemar(only_a: int, only_b: int) -> float:
    from scipy.stats import binomtest

    return float(binomtest(only_a, only_a + only_b).pvalue) if only_a + only_b else 1.0


def _sign_flip(steps: list[int]) -> float:
    """The exact chance of a sum this far from 0 if each task's sign were a coin toss."""
    import numpy as np
    from scipy.signal import convolve
    from scipy.stats import binom

    chances = np.ones(1)
    for size, count in Counter(abs(step) for step in steps if step).items():
        spread = np.zeros(size * count + 1)
        spread[::size] = binom.pmf(np.arange(count + 1), count, 0.5)
        chances = convolve(chances, spread)
    lesser = min(sum(s for s in steps if s > 0), -sum(s for s in steps if s < 0))
    return float(np.clip(2 * chances[: lesser + 1].sum(), 0, 1))


def _shuffled_draws(tasks: Sequence[Paired]) -> float:
    """The exact test that deals each task's draws out to the two arms at random."""
    import numpy as np
    from scipy.stats import hypergeom

    chances, seen = np.ones(1), 0
    for ((hits, size), (other_hits, other_size)), count in Counter(tasks).items():
        if 0 < (both := hits + other_hits) < size + other_size:
            own = hypergeom.pmf(np.arange(min(size, both) + 1), size + other_size, both, size)
            for _ in range(count):
                chances = np.convolve(chances, own)
            seen += hits * count
    return min(1.0, 2 * float(min(chances[: seen + 1].sum(), chances[seen:].sum())))


def _clustered(tasks: Sequence[Paired], gaps: list[float]) -> float:
    scale = min(_FINEST_STEP, lcm(*{size for task in tasks for _, size in task}))
    p = _sign_flip([round(gap * scale) for gap in gaps])
    # With unequal draws a task's difference is skewed, and signs alone would reject too often.
    return p if all(a[1] == b[1] for a, b in tasks) else max(p, _shuffled_draws(tasks))


def _interval(gaps: list[float]) -> Interval:
    """Bonett and Price's: Wald's after adding one task that favours each side."""
    padded = [*gaps, 1, -1]
    mean = fmean(padded)
    variance = fmean((gap - mean) ** 2 for gap in padded) / len(padded)
    spread = NormalDist().inv_cdf(1 - ALPHA / 2) * sqrt(variance)
    return max(-1, mean - spread), min(1, mean + spread)


def paired_difference(tasks: Sequence[Paired]) -> Difference:
    gaps = [a[0] / a[1] - b[0] / b[1] for a, b in tasks]
    a_higher, b_higher = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    draws = any(size > 1 for task in tasks for _, size in task)
    p = _clustered(tasks, gaps) if draws else mcnemar(a_higher, b_higher)
    return Difference(
        n=len(gaps),
        difference=fmean(gaps) if gaps else None,
        ci95=_interval(gaps) if gaps else None,
        p=p if gaps else None,
        test="permutation, clustered by task" if draws else "exact McNemar",
        a_higher=a_higher,
        b_higher=b_higher,
    )


def scored(tally: Tally) -> dict[str, Cluster]:
    return {task: (hits, size) for task, (hits, size, _) in tally.by_task.items() if size}


def tallied_difference(a: Tally, b: Tally) -> Difference:
    """Over the tasks that both have scored."""
    ours, theirs = scored(a), scored(b)
    return paired_difference([(ours[task], theirs[task]) for task in ours if task in theirs])


def adjust_by_holm(family: Sequence[Difference]) -> None:
    """Set `p_holm` on each difference that has a test."""
    tested = sorted((one for one in family if one.p is not None), key=lambda one: one.p or 0)
    highest = 0.0
    for rank, one in enumerate(tested):
        one.p_holm = highest = max(highest, min(1, (len(tested) - rank) * (one.p or 0)))
