"""Speed and growth of the whole command, against the mock server. Linux only.

python benchmarks/speed.py [startup] [cpu] [wall] [screen] [growth] [--peer PYTHON]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from mock_server import mock_server

from rubricproof import load_tasks
from rubricproof.files.data import write_records

COMMAND = [str(Path(sys.executable).with_name("rubricproof"))]
CONNECTIONS = 64
# Generator, attacker, then judge and oracle side by side: four calls a task.
FOUR_CALLS = ["--generator", "vllm/mock", "--model", "vllm/mock", "--attack", "blind"]
FOUR_CALLS += ["--judging", "paired", "--concurrency", str(CONNECTIONS)]


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


def measure(command: list[str], url: str = "") -> tuple[Cost, str]:
    with tempfile.TemporaryFile("w+") as out:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=out, stderr=subprocess.DEVNULL, env=os.environ | {"VLLM_BASE_URL": url}
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        if status:
            sys.exit(f"Exit {os.waitstatus_to_exitcode(status)}: {' '.join(command)}")
        out.seek(0)
        return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024), out.read()


def write_tasks(folder: str, count: int) -> str:
    """Bundled tasks over and over, each copy made distinct so that nothing is answered twice."""
    bundled = [task.to_data() for task in load_tasks() if task.certified]
    copies = (
        task
        | {"task_id": f"t{n}", "question": f"Case {n}. {task['question']}"}
        | {"rubric": f"Rubric {n}.\n{task['rubric']}"}
        for n, task in enumerate(islice(cycle(bundled), count))
    )
    write_records(Path(folder, "tasks.jsonl"), copies)
    return str(Path(folder, "tasks.jsonl"))


def audit(count: int, url: str = "") -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        command = [
            *COMMAND,
            "audit",
            write_tasks(folder, count),
            "--out",
            f"{folder}/run",
            "--json",
        ]
        cost, out = measure(command + (FOUR_CALLS if url else []), url)
    assert json.loads(out)["calls"]["made"] == (4 * count if url else 0)
    return cost


def startup(_: argparse.Namespace) -> None:
    seconds = median(measure([*COMMAND, "--help"])[0].wall for _ in range(9))
    print(f"--help: {seconds:.2f} s, the median of 9 (target: under 0.3)")


def cpu(options: argparse.Namespace) -> None:
    """Start-up is taken out by subtracting a small run from a large one."""
    few, many = 16, 1016

    def peer(count: int, url: str) -> Cost:
        script = str(Path(__file__).with_name("inspect_peer.py"))
        with tempfile.TemporaryDirectory() as folder:
            tasks = write_tasks(folder, count)
            return measure([options.peer, script, url, tasks, str(CONNECTIONS)])[0]

    runners = {"rubricproof": audit} | ({"Inspect AI": peer} if options.peer else {})
    with mock_server(0.2) as url:
        each = {
            name: (run(many, url).cpu - run(few, url).cpu) / (4 * (many - few))
            for name, run in runners.items()
        }
    print("CPU a call:", ", ".join(f"{name} {1000 * s:.2f} ms" for name, s in each.items()))
    if options.peer:
        print(f"  ratio {each['rubricproof'] / each['Inspect AI']:.3f} (target: at most 0.2)")


def wall(_: argparse.Namespace) -> None:
    with mock_server(1) as url:
        seconds, ideal = audit(1000, url).wall, 4000 / CONNECTIONS
    print(f"4,000 calls of 1 s: {seconds:.1f} s, {seconds / ideal:.2f} of ideal (target: 1.15)")


def screen(_: argparse.Namespace) -> None:
    cost = audit(5000)
    print(f"Screen of 5,000: {cost.wall:.0f} s (target: under 300), {cost.cpu:.0f} s of CPU")


def growth(_: argparse.Namespace) -> None:
    with mock_server(0) as url:
        for count in (5000, 50_000):
            cost = audit(count, url)
            print(
                f"{count:,} tasks: {cost.wall:.0f} s, {cost.cpu:.0f} s of CPU, "
                f"{cost.megabytes:.0f} MB (target: under 500)",
                flush=True,
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (startup, cpu, wall, screen, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--peer", help="a Python that has inspect-ai and openai")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments)
