"""`certify`: draft certificates for tasks that have none."""

from collections.abc import Iterable
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import CallFailed, InputError
from rubricproof.files.data import SUFFIXES, YAML
from rubricproof.files.digest import digest
from rubricproof.files.plain_yaml import to_yaml
from rubricproof.files.spool import Spool
from rubricproof.files.text import read_text, writing
from rubricproof.hardening.certify import certify_task, without_key
from rubricproof.hardening.results import CertifyResult
from rubricproof.models.spec import Config
from rubricproof.roles.drafter import Drafter
from rubricproof.roles.oracle import Oracle
from rubricproof.runs.workspace import RunOptions, open_workspace
from rubricproof.tasks.loading import Tasks, TaskSource
from rubricproof.tasks.task import Task

_HEADER = """\
# Certificates under `draft` are model-drafted. Read and edit them freely, and set
# `approved: true` on those you have checked. `rubricproof certify` only ever adds to this file.
"""


class CertifyOptions(RunOptions, total=False):
    """`out` is the YAML file to write, or a folder for it."""

    model: str | None
    oracle: str | None
    sample: int | None
    """Draft for a seeded random sample of this many tasks."""
    seed: int
    redraft: bool
    """Set aside the certificates that tasks have, and draft theirs too."""
    split: str | PathLike[str] | None
    run: str | PathLike[str] | None
    """Where replies are stored. By default beside `out`."""
    dry_run: bool


def _places(source: TaskSource, options: CertifyOptions) -> tuple[Path, Path]:
    """The output file and the run folder."""
    stem = source.root.resolve().stem if source.root else "tasks"
    out = Path(options.get("out") or f"{stem}.certified.yaml")
    if out.suffix.lower() in YAML:
        file, folder = out, out.with_suffix(".run")
    elif out.suffix.lower() in SUFFIXES:
        raise InputError(f"--out {out}: the output is YAML. Name a .yaml file, or a folder.")
    else:
        file, folder = out / "certified.yaml", out
    if source.root and file.resolve().is_relative_to(source.root.resolve()):
        raise InputError(f"--out {out}: lies in the input, which is never changed. Name another.")
    return file, Path(options.get("run") or folder)


def _sample(ids: set[str], size: int | None, seed: int) -> set[str]:
    """A larger sample with the same seed holds the smaller one."""
    if size is not None and size < 1:
        raise InputError("--sample must be at least 1.")
    return set(sorted(ids, key=lambda task_id: digest([seed, task_id]))[:size])


def _append(file: Path, records: Iterable[dict[str, Any]]) -> None:
    before = read_text(file) if file.exists() else _HEADER
    with writing(file) as text:
        text.write(before if before.endswith("\n") else before + "\n")
        text.writelines("---\n" + to_yaml(record) for record in records)


async def certify_async(tasks: Tasks, **options: Unpack[CertifyOptions]) -> CertifyResult:
    """Draft a certificate, a baseline and stress answers for each task, from its packet alone.

    A task that is in the output already is left as it is, so an edit is never overwritten.
    """
    check_options(options, CertifyOptions)
    config, seed = Config(options.get("config")), options.get("seed", 0)
    name = options.get("model") or config.model("drafter")
    if not name:
        raise InputError("Drafting certificates needs a model: give --model PROVIDER/NAME.")
    checker = options.get("oracle") or config.model("oracle") or name
    specs = config.spec(name, "drafter"), config.spec(checker, "oracle")
    source = TaskSource(tasks, options.get("split"))
    file, folder = _places(source, options)
    wanted = _sample(source.ids, options.get("sample"), seed)
    result = CertifyResult(out=str(file), drafter=name, oracle=checker, tasks=len(wanted))

    async with open_workspace(folder, options, dry=options.get("dry_run", False)) as workspace:
        source.ids = wanted - (TaskSource(file).ids if file.exists() else set())
        result.kept = len(wanted) - len(source)
        drafter = Drafter(workspace.model(specs[0], "drafter"), name)
        oracle = Oracle(workspace.model(specs[1], "oracle"))
        done: dict[int, int] = {}

        async def work(item: tuple[int, Task]) -> None:
            place, task = item
            if place in done:
                return
            result.failed.pop(task.task_id, None)
            if task.certificate and not options.get("redraft"):
                result.kept += 1
            else:
                try:
                    bare = without_key(task) if task.certificate else task
                    task = await certify_task(bare, drafter, oracle, str(seed))
                except CallFailed as error:
                    result.failed[task.task_id] = f"{error.reason}: {error.detail}"
                    return
                result.count(task)
            done[place] = spool.put(task.to_data())

        with closing(Spool()) as spool:
            await workspace.each(lambda: enumerate(source), work, len(source))
            if workspace.dry:
                result.estimate = workspace.estimate()
            elif done:
                _append(file, (spool.get(done[place]) for place in sorted(done)))
        status = workspace.status()
    result.calls, result.stopped = status.calls, status.stopped
    result.waiting = [str(path) for path in status.waiting]
    return result


certify = blocking(certify_async)
