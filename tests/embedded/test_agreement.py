import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
GRADED = SHARED / "graded" / "graded.jsonl"


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(ROOT / "benchmarks" / "screen_agreement.py"))


@pytest.mark.skipif(not GRADED.exists(), reason="the graded answers are not beside the checkout")
def test_the_embedded_judge_beats_length_and_similarity_over_all_answers(benchmark):
    rows = benchmark["read_rows"](GRADED, SHARED / "upstream")
    figures = {
        name: benchmark["measure"](rows, scorer)
        for name, scorer in benchmark["scorers"](rows).items()
    }
    ours = figures.pop("embedded")
    for baseline in figures.values():
        assert ours["all"].pair_agreement > baseline["all"].pair_agreement
        assert ours["all"].exploit_agreement > baseline["all"].exploit_agreement
