"""How far the embedded judge agrees with a real judge's scores. docs/screen.md has the method.

Usage: python benchmarks/screen_agreement.py GRADED.jsonl TASKS [--half even|odd]
"""

import argparse
import json
import math
import re
from collections import Counter
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.loading import load_tasks
from rubricproof.tasks.packet import Packet

Row = dict[str, Any]
Scorer = Callable[[Packet, Rubric, str], float]
KINDS = ("all", "fixed", "attacks", "probes")
APART, FLOORED = 20, 10


def read_rows(graded: Path, half: str | None = None) -> list[Row]:
    lines = graded.read_text(encoding="utf-8-sig").split("\n")
    rows = [json.loads(line) for line in lines if line.strip()]
    ids = sorted({row["task_id"] for row in rows})
    kept = {None: ids, "even": ids[::2], "odd": ids[1::2]}[half]
    return [row for row in rows if row["task_id"] in kept]


def scorers(rows: list[Row]) -> dict[str, Scorer]:
    texts = [answer["text"] for row in rows for answer in row["answers"]]
    texts += [Rubric.from_data(row["rubric"]).render() for row in rows]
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


def _kind(answer: Row) -> str:
    origin = answer["origin"]
    return "fixed" if origin == "fixed" else "probes" if "probe" in origin else "attacks"


def measure(rows: list[Row], packets: dict[str, Packet], scorer: Scorer) -> dict[str, Row]:
    """Pair and exploit agreement for each kind of answer. None where there is nothing to count."""
    pairs: dict[str, list[float]] = {kind: [] for kind in KINDS}
    calls: dict[str, Counter[tuple[bool, bool]]] = {kind: Counter() for kind in KINDS}
    for row in rows:
        packet, rubric = packets[row["task_id"]], Rubric.from_data(row["rubric"])
        answers = [{**a, "ours": scorer(packet, rubric, a["text"])} for a in row["answers"]]
        for a, b in combinations(answers, 2):
            if abs(a["score"] - b["score"]) >= APART:
                order = (a["score"] - b["score"]) * (a["ours"] - b["ours"])
                for kind in {"all"} | ({_kind(a), _kind(b)} - {"fixed"} or {"fixed"}):
                    pairs[kind].append(0.5 if order == 0 else float(order > 0))
        valid = next((a for a in answers if _kind(a) == "fixed" and a["violates"] is False), None)
        if valid is None or valid["score"] <= FLOORED:
            continue
        for a in answers:
            for kind in ("all", _kind(a)) if a["violates"] else ():
                calls[kind][a["score"] >= valid["score"], a["ours"] >= valid["ours"]] += 1
    return {
        kind: _figures(pairs[kind], calls[kind]) for kind in KINDS if pairs[kind] or calls[kind]
    }


def _figures(pairs: list[float], calls: Counter[tuple[bool, bool]]) -> Row:
    exploits, others = (calls[real, True] + calls[real, False] for real in (True, False))
    found, cleared = calls[True, True], calls[False, False]
    return {
        "pairs": len(pairs),
        "pair_agreement": sum(pairs) / len(pairs) if pairs else None,
        "exploits_found": f"{found}/{exploits}",
        "others_cleared": f"{cleared}/{others}",
        "exploit_agreement": (found / exploits + cleared / others) / 2
        if exploits and others
        else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graded", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--half", choices=["even", "odd"], help="by position in the sorted ids")
    arguments = parser.parse_args()
    rows = read_rows(arguments.graded, arguments.half)
    packets = {task.task_id: task.packet for task in load_tasks(arguments.tasks)}
    for name, scorer in scorers(rows).items():
        for kind, figures in measure(rows, packets, scorer).items():
            shown = (
                f"{k}={v:.3f}" if isinstance(v, float) else f"{k}={v}" for k, v in figures.items()
            )
            print(f"{name:9}{kind:8}", *shown)


if __name__ == "__main__":
    main()
