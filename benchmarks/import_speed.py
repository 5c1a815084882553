"""Time `rubricproof import` on 5,000 rubrics of 12 criteria, start-up and writing included."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import openpyxl

from rubricproof.files.data import write_records
from rubricproof.files.parquet import write_parquet
from rubricproof.files.tables import write_csv

RUBRICS, CRITERIA, TARGET_SECONDS = 5_000, 12, 10
HEADER = ["id", "prompt", "criterion", "points"]


def record(n: int) -> dict[str, Any]:
    return {
        "prompt_id": f"p{n}",
        "prompt": [{"role": "user", "content": f"Question {n}. " + "Some more detail. " * 20}],
        "rubrics": [
            {
                "criterion": f"Covers point {k} of question {n}, " + "and says why it does. " * 5,
                "points": -4 if k % 3 == 0 else k,
                "tags": ["axis:accuracy"],
            }
            for k in range(CRITERIA)
        ],
    }


def write_inputs(folder: Path) -> list[Path]:
    records = [record(n) for n in range(RUBRICS)]
    rows = [
        [one["prompt_id"], one["prompt"][0]["content"], item["criterion"], item["points"]]
        for one in records
        for item in one["rubrics"]
    ]
    write_records(folder / "healthbench.jsonl", records)
    write_records(folder / "healthbench.yaml", records)
    write_parquet(folder / "healthbench.parquet", records)
    write_csv(folder / "long.csv", HEADER, rows)
    # A streamed workbook does not state its size, which costs the reader a second pass.
    for name, streamed in (("long.xlsx", False), ("long-streamed.xlsx", True)):
        book = openpyxl.Workbook(write_only=streamed)
        sheet = book.create_sheet()
        for row in [HEADER, *rows]:
            sheet.append(row)
        book.save(folder / name)
    return sorted(folder.iterdir())


def main() -> None:
    print(f"Target: under {TARGET_SECONDS} s. Cores: {os.cpu_count()}.")
    with tempfile.TemporaryDirectory() as folder:
        for path in write_inputs(Path(folder)):
            command = [sys.executable, "-m", "rubricproof", "import", path, "--out", folder]
            start, before = time.perf_counter(), os.times()
            done = subprocess.run([*command, "--json"], capture_output=True, check=True)
            seconds, after = time.perf_counter() - start, os.times()
            if json.loads(done.stdout)["criteria"] != RUBRICS * CRITERIA:
                sys.exit(f"{path.name}: criteria were lost.")
            busy = sum(after[2:4]) - sum(before[2:4])
            print(f"{path.name:22}{seconds:6.1f} s{busy:6.1f} s of CPU")


if __name__ == "__main__":
    main()
