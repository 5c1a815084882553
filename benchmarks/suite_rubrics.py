"""Give each bundled task that lacks one a rubric written from the neutral prompt and its packet.

python benchmarks/suite_rubrics.py MODEL RUN [CONFIG]
"""

import asyncio
import sys
from contextlib import suppress
from pathlib import Path

from rubricproof.errors import CallFailed
from rubricproof.models.exchange import current_arm
from rubricproof.models.spec import Config
from rubricproof.roles.generator import Generator
from rubricproof.runs.workspace import open_workspace
from rubricproof.tasks.export import export
from rubricproof.tasks.loading import SUITE, TaskSource, load_tasks
from rubricproof.tasks.task import Task


async def main(model: str, run: str, config: str | None = None) -> None:
    lacking = [task for task in load_tasks() if not task.rubric]
    done: list[Task] = []
    async with open_workspace(Path(run), {}) as workspace:
        spec = Config(config).spec(model, "generator")
        generator = Generator(workspace.model(spec, "generator"))

        async def write(task: Task) -> None:
            # Twins go in different exchange files, as one gives away the other's trap.
            current_arm.set("twin" if task.twin_of else "task")
            with suppress(CallFailed):
                rubric = await generator.write(task.packet, draw=0, seed=0)
                done.append(Task.model_validate(task.to_data() | {"rubric": rubric.text}))

        await workspace.each(lambda: lacking, write, len(lacking))
        print(f"{len(done)} of {len(lacking)} written.", *workspace.status().waiting, sep="\n")
    if done:
        export(TaskSource(done), SUITE, force=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
