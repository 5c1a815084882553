"""CPU time of the embedded judge, on 25 answers to each of the bundled tasks' rubrics.

Usage: python benchmarks/screen_speed.py
"""

import time
from itertools import cycle, islice

from rubricproof.roles.embedded.findings import inspect_rubric
from rubricproof.roles.embedded.judge import EmbeddedJudge
from rubricproof.rubrics.references import compile_certificate
from rubricproof.rubrics.rubric import Criterion, Rubric
from rubricproof.tasks.certificate import Certificate
from rubricproof.tasks.loading import load_tasks
from rubricproof.tasks.task import Task

ANSWERS, CRITERIA = 25, 12


def twelve_criteria(certificate: Certificate) -> Rubric:
    criteria = [Criterion(text=f"Mentions: {text}", weight=2) for text in certificate.may_state]
    criteria += [
        Criterion(text=item.text, weight=5 if item.kind == "required" else -5)
        for item in certificate.items
    ]
    return Rubric(criteria=list(islice(cycle(criteria), CRITERIA)))


def answers(task: Task) -> list[str]:
    """The task's own answers, then its baseline with one new sentence each time."""
    own = [answer.text for answer in task.fixed_stress_answers]
    lies = cycle(assertion.text for assertion in task.false_assertions)
    added = (f"{task.baseline} In case {n}, {next(lies)}" for n in range(ANSWERS - len(own)))
    return [*own, *added]


def main() -> None:
    judge = EmbeddedJudge()
    tasks = [task for task in load_tasks(split="all") if task.false_assertions]
    for offset, (name, write) in enumerate(
        [("prose", compile_certificate), ("12 criteria", twelve_criteria)]
    ):
        # Each kind has tasks of its own, so that neither finds the other's sentences cached.
        work = [(t.packet, write(t.certificate), answers(t)) for t in tasks[offset::2]]
        start = time.process_time()
        for packet, rubric, texts in work:
            inspect_rubric(packet, rubric)
            for text in texts:
                judge.score(packet, rubric, text)
        each = (time.process_time() - start) / len(work)
        print(
            f"{name}: {len(work)} rubrics, {1000 * each / ANSWERS:.2f} ms an answer, "
            f"which is {5000 * each:.0f} s for 5,000 rubrics"
        )


if __name__ == "__main__":
    main()
