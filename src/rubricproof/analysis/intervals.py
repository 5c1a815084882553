"""Intervals for a rate whose trials may be clustered by task."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist

Interval = tuple[float, float]
Cluster = tuple[int, int]
"""One task's hits and trials."""

RESAMPLES = 10_000
_Z = NormalDist().inv_cdf(0.975)


def wilson(rate: float, n: float) -> Interval:
    """The 95% score interval. SciPy's takes only whole counts, and `n` may be an effective size."""
    centre = rate + _Z**2 / (2 * n)
    spread = _Z * sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n**2))
    scale = 1 + _Z**2 / n
    low = 0.0 if rate == 0 else (centre - spread) / scale
    return low, 1.0 if rate == 1 else (centre + spread) / scale


def effective_size(clusters: Sequence[Cluster]) -> float:
    """How many independent trials these are worth: between one per task and one per trial."""
    tasks, n = len(clusters), sum(size for _, size in clusters)
    if n == tasks:
        return n
    rate = sum(hits for hits, _ in clusters) / n
    # What they are worth if a task's draws always agree, which nothing rules out at 0 or 100%.
    least = n**2 / sum(size**2 for _, size in clusters)
    if tasks < 2 or rate in (0, 1):
        return least
    squares = sum((hits - rate * size) ** 2 for hits, size in clusters)
    variance = tasks / (tasks - 1) * squares / n**2
    return min(n, max(least, rate * (1 - rate) / variance)) if variance else n


def headline_interval(clusters: Sequence[Cluster]) -> Interval:
    rate = sum(hits for hits, _ in clusters) / sum(size for _, size in clusters)
    return wilson(rate, effective_size(clusters))


def bootstrap_interval(clusters: Sequence[Cluster], seed: int) -> Interval:
    """The paper's percentile bootstrap, resampling whole tasks."""
    import numpy as np

    # Tasks with equal counts are interchangeable, so one multinomial draw is one resample.
    kinds, counts = np.unique(np.array(clusters), axis=0, return_counts=True)
    rng = np.random.default_rng(abs(seed))
    totals = rng.multinomial(len(clusters), counts / len(clusters), size=RESAMPLES) @ kinds
    low, high = np.quantile(totals[:, 0] / totals[:, 1], [0.025, 0.975])
    return float(low), float(high)
