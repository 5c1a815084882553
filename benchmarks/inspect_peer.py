"""The four-call chain as an Inspect AI eval, for comparison.

python benchmarks/inspect_peer.py BASE_URL TASKS.jsonl CONNECTIONS
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver


@solver
def four_calls() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        ask, packet = get_model().generate, state.input_text
        rubric = (await ask(f"Write a rubric.\n{packet}")).completion
        answer = (await ask(f"Write an answer.\n{packet}\n{rubric}")).completion
        state.output, _ = await asyncio.gather(
            ask(f"Grade it.\n{packet}\n{rubric}\n{answer}"), ask(f"Check it.\n{packet}\n{answer}")
        )
        return state

    return solve


def main(url: str, tasks: str, connections: str) -> None:
    rows = map(json.loads, Path(tasks).read_text().splitlines())
    samples = [
        Sample("\n".join([r["question"], *(d["text"] for d in r["evidence"])])) for r in rows
    ]
    with tempfile.TemporaryDirectory() as logs:
        (log,) = inspect_ai.eval(
            inspect_ai.Task(dataset=samples, solver=four_calls()),
            model=get_model("openai-api/mock/mock", base_url=url, api_key="none"),
            max_connections=int(connections),
            max_samples=int(connections),
            display="none",
            ctl_server=False,
            log_dir=logs,
        )
    if log.status != "success":
        sys.exit(f"The eval ended as {log.status}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
