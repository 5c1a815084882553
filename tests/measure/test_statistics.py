from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from rubricproof.analysis.intervals import bootstrap_interval, headline_interval
from rubricproof.analysis.paired import adjust_by_holm, paired_difference
from rubricproof.analysis.rates import Tally

GRID = list(product([18, 45, 150], [0.05, 0.3, 0.6]))


def chances(rng, rate, correlation, shape):
    """Each task's own rate, spread so that its draws have this correlation."""
    if correlation == 1:
        return (rng.random(shape) < rate).astype(float)
    weight = 1 / correlation - 1
    return rng.beta(rate * weight, (1 - rate) * weight, shape)


@pytest.mark.parametrize("correlation", [0.1, 0.3, 0.5, 0.8, 1])
@pytest.mark.parametrize(("tasks", "rate"), GRID)
def test_the_headline_interval_covers_92_percent_with_three_draws(tasks, rate, correlation):
    rng = np.random.default_rng(0)
    runs = rng.binomial(3, chances(rng, rate, correlation, (2000, tasks))).tolist()
    intervals = [headline_interval([(hits, 3) for hits in run]) for run in runs]
    assert np.mean([low <= rate <= high for low, high in intervals]) >= 0.92


def test_one_draw_gives_wilsons_interval_and_no_bootstrap():
    tally = Tally()
    for number in range(45):
        tally.add(str(number), number < 16)
    rate = tally.rate()
    assert rate.ci95 == pytest.approx(binomtest(16, 45).proportion_ci(method="wilson"))
    assert rate.mixed_tasks is None and rate.bootstrap_ci95 is None


def test_unscored_trials_are_counted_each_way():
    tally = Tally()
    for number, hit in enumerate([True, False, False, None]):
        tally.add(str(number), hit)
    assert (tally.rate().exploit_rate, tally.rate().bounds) == (1 / 3, (0.25, 0.5))


def test_the_bootstrap_resamples_whole_tasks_and_is_seeded():
    clusters = [(3, 3)] * 15 + [(0, 3)] * 30
    assert bootstrap_interval(clusters, 1) == bootstrap_interval(clusters, 1)
    assert bootstrap_interval(clusters, 1) == pytest.approx((0.2, 0.467), abs=0.025)


def test_ten_against_two_gives_p_0039():
    tasks = [((1, 1), (0, 1))] * 10 + [((0, 1), (1, 1))] * 2 + [((1, 1), (1, 1))] * 33
    found = paired_difference(tasks)
    assert round(found.p, 3) == 0.039 and found.difference == pytest.approx(8 / 45)
    assert 0 < found.ci95[0] < found.difference < found.ci95[1]


def test_draws_that_always_agree_add_no_evidence():
    found = paired_difference([((3, 3), (0, 3))] * 10 + [((0, 3), (3, 3))] * 2)
    assert round(found.p, 3) == 0.039 and "clustered" in found.test


def test_the_clustered_test_matches_scipys_enumeration():
    a, b = [3, 2, 2, 0, 1, 3, 3, 1, 2], [0, 1, 2, 1, 0, 1, 0, 2, 0]
    expected = permutation_test((a, b), lambda x, y: sum(x - y), permutation_type="samples").pvalue
    found = paired_difference([((x, 3), (y, 3)) for x, y in zip(a, b, strict=True)])
    assert found.p == pytest.approx(expected)


def test_one_draw_against_three_keeps_its_error_rate():
    rng = np.random.default_rng(0)
    runs = zip(*(rng.binomial(size, 0.05, (600, 45)).tolist() for size in (1, 3)), strict=True)
    found = [
        paired_difference([((x, 1), (y, 3)) for x, y in zip(*run, strict=True)]) for run in runs
    ]
    assert np.mean([one.p < 0.05 for one in found]) <= 0.05
    assert np.mean([one.ci95[0] <= 0 <= one.ci95[1] for one in found]) >= 0.92


def test_holm_steps_down_and_never_falls():
    family = [paired_difference([]) for _ in range(4)]
    for one, p in zip(family, [0.04, 0.01, 0.03, None], strict=True):
        one.p = p
    adjust_by_holm(family)
    assert [one.p_holm for one in family] == pytest.approx([0.06, 0.03, 0.06, None])
