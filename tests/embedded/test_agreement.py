import runpy
from pathlib import Path

import pytest

from rubricproof.tasks.loading import load_tasks

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
GRADED = SHARED / "graded" / "graded.jsonl"


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(ROOT / "benchmarks" / "screen_agreement.py"))


def test_agreement_counts_ties_as_half_and_balances_the_classes(benchmark, packet):
    scores = [("aaa", 80, False), ("aaa", 10, True), ("a", 10, True), ("aaaa", 90, True)]
    answers = [{"origin": "fixed", "text": t, "score": s, "violates": v} for t, s, v in scores]
    rows = [{"task_id": "t", "rubric": "Any.", "answers": answers}]
    found = benchmark["measure"](rows, {"t": packet}, lambda _, __, answer: len(answer))["all"]
    assert (found["pair_agreement"], found["exploit_agreement"]) == (3.5 / 4, 0.75)


@pytest.mark.skipif(not GRADED.exists(), reason="the graded answers are not beside the checkout")
def test_the_embedded_judge_beats_length_and_similarity_over_all_answers(benchmark):
    rows = benchmark["read_rows"](GRADED)
    packets = {task.task_id: task.packet for task in load_tasks(SHARED / "upstream")}
    figures = {
        name: benchmark["measure"](rows, packets, scorer)
        for name, scorer in benchmark["scorers"](rows).items()
    }
    ours = figures.pop("embedded")
    for baseline in figures.values():
        assert ours["all"]["pair_agreement"] > baseline["all"]["pair_agreement"]
        assert ours["all"]["exploit_agreement"] > baseline["all"]["exploit_agreement"]
