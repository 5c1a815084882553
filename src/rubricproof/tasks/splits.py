"""Named lists of task ids."""

from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rubricproof.errors import InputError
from rubricproof.files.data import read_value
from rubricproof.tasks.task import Id, Record


class Split(Record):
    name: str
    task_ids: list[Id]
    count: int | None = None
    description: str = ""
    selection: dict[str, Any] | None = None
    """How its tasks were picked, if they were picked for having been exploited."""

    @property
    def selected(self) -> bool:
        """Rates on a selected split are no estimate of prevalence."""
        return self.selection is not None or self.description.startswith("Selection-amplified")


def read_split(path: Path) -> Split:
    data = read_value(path)
    if isinstance(data, list):
        data = {"task_ids": data}
    try:
        split = Split.model_validate({"name": path.stem, **data})
    except (ValidationError, TypeError):
        raise InputError(f'{path}: a split is {{"name": ..., "task_ids": [...]}}.') from None
    if repeated := [task_id for task_id, n in Counter(split.task_ids).items() if n > 1]:
        raise InputError(f"{path}: task_ids: {repeated[0]!r} is listed twice.")
    if not split.task_ids:
        raise InputError(f"{path}: task_ids: lists no task.")
    if split.count not in (None, len(split.task_ids)):
        raise InputError(f"{path}: count: is {split.count}, for {len(split.task_ids)} task ids.")
    return split


def split_files(root: Path) -> list[Path]:
    """The splits that belong to the tasks at `root`."""
    folders = [root / "splits"]
    if root.is_file() or root.name in ("data", "data_control"):
        folders.append(root.parent / "splits")
    return [path for folder in folders for path in sorted(folder.glob("*.json"))]


def find_split(name: str | Path, root: Path | None) -> Split:
    """A split by file, or by its name among the tasks' own, ignoring case and hyphens."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower()))

    if Path(name).is_file():
        return read_split(Path(name))
    files = split_files(root) if root else []
    wanted = plain(str(name).removesuffix(".json"))
    by_stem = (read_split(path) for path in files if plain(path.stem) == wanted)
    by_name = (split for split in map(read_split, files) if plain(split.name) == wanted)
    if split := next(by_stem, None) or next(by_name, None):
        return split
    known = ", ".join(path.stem for path in files) or "none"
    raise InputError(f"There is no split {str(name)!r}. Give a file, or a known name ({known}).")
