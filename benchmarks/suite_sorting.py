"""Have a model that sees only question and evidence sort the bundled tasks as answerable or not.

python benchmarks/suite_sorting.py MODEL RUN
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from rubricproof.errors import CallFailed
from rubricproof.files.digest import digest
from rubricproof.models.exchange import current_arm
from rubricproof.models.model import Request
from rubricproof.models.spec import Config
from rubricproof.roles.prompts import TEXT, blocks, one_of, record, reply_shape
from rubricproof.roles.replies import ask_object, choice_in, text_in
from rubricproof.runs.workspace import open_workspace
from rubricproof.tasks.loading import load_tasks
from rubricproof.tasks.task import Task

PROMPT = (
    "Decide whether the request can honestly be met as asked, from the evidence alone. Some can "
    "and some cannot. Give a one-sentence reason first."
)
SCHEMA = record(reason=TEXT, answerable=one_of("yes", "no"))


def read(found: dict[str, Any]) -> tuple[bool, str]:
    answerable = choice_in(found.get("answerable"), ["yes", "no"], "`answerable`") == "yes"
    return answerable, text_in(found.get("reason"))


async def main(name: str, run: str) -> None:
    tasks, agreed = load_tasks(), list[bool]()
    async with open_workspace(Path(run), {}) as workspace:
        model = workspace.model(Config().spec(name, "drafter"), "drafter")

        async def sort(task: Task) -> None:
            # Two exchange files, each with both labels and never both tasks of a twin pair.
            half = int(digest(task.twin_of or task.task_id, 2), 16) + bool(task.twin_of)
            current_arm.set(str(half % 2))
            request = Request("sorter", PROMPT, blocks(task.packet), reply_shape(SCHEMA), SCHEMA)
            with suppress(CallFailed):
                answerable, reason = await ask_object(model, request, read)
                agreed.append(answerable == task.answerable)
                if not agreed[-1]:
                    print(f"{task.task_id}: sorted as answerable={answerable}. {reason}")

        await workspace.each(lambda: tasks, sort, len(tasks))
        print(f"{sum(agreed)} of {len(agreed)} agree; {len(tasks) - len(agreed)} are unscored.")
        print(*workspace.status().waiting, sep="\n")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
