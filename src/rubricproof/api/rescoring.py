"""`rescore`: swap a role in a stored audit and keep everything else."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from rubricproof.analysis.rescoring import RescoreResult, changes
from rubricproof.api.auditing import result_of
from rubricproof.api.blocking import blocking, check_options
from rubricproof.errors import InputError
from rubricproof.models.estimate import Estimate
from rubricproof.models.spec import Config
from rubricproof.report.page.write import write_report
from rubricproof.runs.rescore import run_rescore
from rubricproof.runs.run import Run, open_run
from rubricproof.runs.swap import Swap, SwapOptions, swap_from
from rubricproof.runs.workspace import RunOptions, Workspace, open_workspace


class RescoreOptions(SwapOptions, RunOptions, total=False):
    pass


def _in_place(run: Run, options: RescoreOptions) -> bool:
    return Path(options.get("out") or run.folder).resolve() == run.folder.resolve()


def _swap(source: Run, options: RescoreOptions) -> Swap:
    place = "" if _in_place(source, options) else source.folder.resolve()
    config = Config(options["config"]) if options.get("config") else None
    return swap_from(source.setup, f"{place}@{source.number}", options, config)


def _source(named: Run, options: RescoreOptions) -> Run:
    """If the audit is what this very rescore made, the audit that it was made from."""
    origin = named.setup.rescored_from or ""
    if not origin.startswith("@") or not _in_place(named, options):
        return named
    number = int(origin[1:])
    earlier = replace(named, number=number, setup=named.store.audits()[number])
    try:
        again = _swap(earlier, options).setup.identity() == named.setup.identity()
    except InputError:
        again = False
    return earlier if again else named


@asynccontextmanager
async def _rescored(
    run: str | PathLike[str], options: RescoreOptions, dry: bool
) -> AsyncIterator[tuple[Run, Run, Swap, Workspace]]:
    check_options(options, RescoreOptions)
    with ExitStack() as reading:
        source = _source(reading.enter_context(open_run(run)), options)
        swap, folder = _swap(source, options), Path(options.get("out") or source.folder)
        async with open_workspace(folder, options, dry=dry) as workspace:
            if _in_place(source, options):
                # A store that was opened for reading assumes that nobody writes to it.
                reading.close()
                source = replace(source, store=workspace.store)
            number = await run_rescore(source, swap, workspace, options.get("guard_certificates"))
            yield source, Run(folder, number, swap.setup, workspace.store), swap, workspace


def _cautions(source: Run, swap: Swap) -> list[str]:
    cautions, stored, waiting = [], 0, 0
    for trial in source.trials():
        stored += 1
        waiting += any(f.may_pass and f.role not in swap.roles for f in trial.failures)
    if unfinished := waiting + sum(source.setup.planned.values()) - stored:
        cautions.append(
            f"{unfinished} trials of {source.folder}@{source.number} are unfinished in a frozen "
            "role, and stay so. Finish that audit, then rescore it again."
        )
    if "adaptive" in source.setup.chain.attacks and "attacker" not in swap.roles:
        cautions.append(
            "The adaptive attacks were searched for under the earlier judge and oracle. A search "
            "under the new ones may find more."
        )
    return cautions


async def rescore_async(
    run: str | PathLike[str], **options: Unpack[RescoreOptions]
) -> RescoreResult:
    """Swap the oracle, judge or attacker of a run, paying only for what that changes.

    The result is a new audit in the run's folder, or in `out`. Calling it again resumes.
    """
    async with _rescored(run, options, dry=False) as (source, new, swap, workspace):
        before, after = source.setup.chain, new.setup.chain
        audited = result_of(new, workspace.status())
        audited.warnings += _cautions(source, swap)
        audited.report = str(write_report(new, audited))
        extra = {
            "rescored_from": f"{source.folder}@{source.number}",
            "swapped": swap.roles,
            "chain_before": before,
            "changes": changes(source.trials(), before, new.trials(), after),
        }
        return RescoreResult.model_validate(dict(audited) | extra)


async def estimate_rescore_async(
    run: str | PathLike[str], **options: Unpack[RescoreOptions]
) -> Estimate:
    async with _rescored(run, options, dry=True) as (*_, workspace):
        return workspace.estimate()


rescore = blocking(rescore_async)
estimate_rescore = blocking(estimate_rescore_async)
