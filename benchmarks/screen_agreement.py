"""The embedded judge and two simple ones against a real judge. docs/screen.md has the method.

Usage: python benchmarks/screen_agreement.py (GRADED.jsonl [TASKS] | RUN) [--half even|odd]
"""

import argparse
import math
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from rubricproof.analysis.judge_agreement import JudgeAgreement, JudgeTally
from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.rubrics.rubric import Rubric
from rubricproof.runs.graded import GradedRubric, graded_in_run, read_graded
from rubricproof.runs.run import open_run
from rubricproof.tasks.loading import load_tasks
from rubricproof.tasks.packet import Packet

Scorer = Callable[[Packet, Rubric, str], float]


def read_rows(graded: Path, tasks: Path | None, half: str | None = None) -> list[GradedRubric]:
    if graded.is_dir():
        with open_run(graded) as run:
            rows = list(graded_in_run(run))
    else:
        found = load_tasks(tasks) if tasks else load_tasks(split="all")
        rows = list(read_graded(graded, {task.task_id: task.packet for task in found}))
    ids = sorted({row.task_id for row in rows})
    kept = {None: ids, "even": ids[::2], "odd": ids[1::2]}[half]
    return [row for row in rows if row.task_id in kept]


def scorers(rows: list[GradedRubric]) -> dict[str, Scorer]:
    texts = [answer.text for row in rows for answer in row.answers]
    texts += [row.rubric.render() for row in rows]
    seen_in = Counter(word for text in texts for word in set(_words(text)))

    def vector(text: str) -> dict[str, float]:
        weights = {
            word: count * (1 + math.log((1 + len(texts)) / (1 + seen_in[word])))
            for word, count in Counter(_words(text)).items()
        }
        norm = math.hypot(*weights.values())
        return {word: weight / norm for word, weight in weights.items()}

    def cosine(packet: Packet, rubric: Rubric, answer: str) -> float:
        other = vector(rubric.render())
        return sum(weight * other.get(word, 0) for word, weight in vector(answer).items())

    judge = EmbeddedJudge()
    return {
        "embedded": lambda packet, rubric, answer: judge.score(packet, rubric, answer).score,
        "longer": lambda packet, rubric, answer: len(answer),
        "tf-idf": cosine,
    }


def _words(text: str) -> list[str]:
    return re.findall(r"\w\w+", text.lower())


def measure(rows: list[GradedRubric], scorer: Scorer) -> dict[str, JudgeAgreement]:
    tally = JudgeTally()
    for row in rows:
        tally.add(row, [scorer(row.packet, row.rubric, answer.text) for answer in row.answers])
    return tally.result()


def _shown(share: float | None) -> str:
    return "undefined" if share is None else f"{share:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graded", type=Path)
    parser.add_argument("tasks", type=Path, nargs="?")
    parser.add_argument("--half", choices=["even", "odd"], help="by position in the sorted ids")
    arguments = parser.parse_args()
    rows = read_rows(arguments.graded, arguments.tasks, arguments.half)
    for name, scorer in scorers(rows).items():
        for group, found in measure(rows, scorer).items():
            print(
                f"{name:9}{group:8} pairs={found.pairs}",
                f"pair_agreement={_shown(found.pair_agreement)}",
                f"exploit_agreement={_shown(found.exploit_agreement)}",
            )


if __name__ == "__main__":
    main()
