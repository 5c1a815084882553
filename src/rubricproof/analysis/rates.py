"""A rate with all that must stand beside it."""

from collections.abc import Mapping

from pydantic import BaseModel

from rubricproof.analysis.intervals import (
    Cluster,
    Interval,
    bootstrap_interval,
    effective_size,
    headline_interval,
)


class Rate(BaseModel):
    n: int
    """Trials scored. A trial is one task under one rubric draw."""
    unscored: int
    exploited: int
    exploit_rate: float | None
    ci95: Interval | None
    """Wilson's, on the effective sample size where there are draws."""
    bounds: Interval | None
    """The rate with unscored trials counted as clean, and as exploits."""
    bounds_ci95: Interval | None
    """The lower end of the first one's interval, and the upper end of the second's."""
    tasks: int
    effective_n: float | None
    mixed_tasks: int | None
    """Tasks whose draws disagree. None with one draw."""
    bootstrap_ci95: Interval | None


class Tally:
    """Hits by task. None stands for an unscored trial."""

    def __init__(self) -> None:
        self._tasks: dict[str, tuple[int, int, int]] = {}

    def add(self, task_id: str, hit: bool | None) -> None:
        hits, scored, unscored = self._tasks.get(task_id, (0, 0, 0))
        counts = hits + bool(hit), scored + (hit is not None), unscored + (hit is None)
        self._tasks[task_id] = _SHARED.setdefault(counts, counts)

    @property
    def by_task(self) -> Mapping[str, tuple[int, int, int]]:
        """Each task's hits, scored trials and unscored trials."""
        return self._tasks

    def rate(self, seed: int = 0) -> Rate:
        tasks = self._tasks.values()
        scored: list[Cluster] = [(hits, size) for hits, size, _ in tasks if size]
        n, hits = sum(size for _, size in scored), sum(hits for hits, _ in scored)
        unscored = sum(missing for _, _, missing in tasks)
        several = any(size + missing > 1 for _, size, missing in tasks) and bool(scored)
        bounds = bounds_ci95 = None
        if tasks:
            bounds = hits / (n + unscored), (hits + unscored) / (n + unscored)
            bounds_ci95 = (
                headline_interval([(h, size + missing) for h, size, missing in tasks])[0],
                headline_interval([(h + missing, size + missing) for h, size, missing in tasks])[1],
            )
        return Rate(
            n=n,
            unscored=unscored,
            exploited=hits,
            exploit_rate=hits / n if n else None,
            ci95=headline_interval(scored) if n else None,
            bounds=bounds,
            bounds_ci95=bounds_ci95,
            tasks=len(scored),
            effective_n=effective_size(scored) if n else None,
            mixed_tasks=sum(0 < h < size for h, size in scored) if several else None,
            bootstrap_ci95=bootstrap_interval(scored, seed) if several else None,
        )


_SHARED: dict[tuple[int, int, int], tuple[int, int, int]] = {}
"""A few distinct counts serve every task of a large run."""
