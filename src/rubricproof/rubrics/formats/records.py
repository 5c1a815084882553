"""Files with a record per task, whose rubric is a list, sections, bullets or prose in one field."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rubricproof.errors import InputError
from rubricproof.rubrics.formats.cells import read_bullets, unpack, write_bullets
from rubricproof.rubrics.formats.criteria import Spelling
from rubricproof.rubrics.formats.fields import (
    Data,
    Reading,
    is_blank,
    value_at,
    with_value,
    without,
)
from rubricproof.rubrics.formats.format import Format, objects
from rubricproof.rubrics.formats.source import Source
from rubricproof.rubrics.rubric import Rubric

BARE = "$criteria"
_INNER = ("criteria", "rubric", "rubrics", "sections")


def is_bare_list(source: Source, reading: Reading) -> bool:
    """Whether the file is one rubric's criteria and nothing else."""
    first = source.records[0][1]
    if source.layout.get("shape") != "list" or "wrapper" in source.layout:
        return False
    if not isinstance(first, dict):
        return isinstance(first, str)
    has_task = reading.key(first, "question") or reading.key(first.keys() - {"id"}, "task_id")
    if _is_sections([first]):
        return not has_task and "name" in first
    return (
        not has_task
        and not reading.path(first, "rubric")
        and bool(Spelling(reading).keys(first)[0])
    )


def _is_sections(value: list[Any]) -> bool:
    return bool(value) and all(
        isinstance(item, dict) and isinstance(item.get("criteria"), list) for item in value
    )


def _inner_key(value: Data) -> str | None:
    return next((key for key in _INNER if not is_blank(value.get(key))), None)


def items_in(value: Any) -> list[Any]:
    """The criteria in a rubric field, past any wrappers and sections."""
    if isinstance(value, dict):
        return items_in(value.get(_inner_key(value) or ""))
    if not isinstance(value, list):
        return []
    return [i for section in value for i in section["criteria"]] if _is_sections(value) else value


class Records(Format):
    name = "records"
    guidance = True
    spelling = Spelling

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        self.criteria = self.spelling(reading)

    def split(self, source: Source) -> Iterator[tuple[str, Data]]:
        if is_bare_list(source, self.reading):
            yield str(self.reading.files[0]), {BARE: [item for _, item in source.records]}
        else:
            yield from objects(source)

    def join(self, records: list[Data]) -> list[Any]:
        return [item for record in records for item in record.get(BARE, [record])]

    def locate(self, record: Data) -> list[str]:
        path = [BARE] if BARE in record else self.reading.path(record, "rubric")
        if path is None:
            raise InputError(
                f"{self.reading.where}: has no rubric among its fields "
                f"({', '.join(list(record)[:20])}). Name it with --map rubric=FIELD."
            )
        return path

    def read(self, record: Data) -> tuple[Data, Data]:
        path = self.locate(record)
        rubric = self.read_field(
            unpack(value_at(record, path), f"{self.reading.where}, {path[-1]}")
        )
        if not rubric.get("criteria") and is_blank(rubric.get("text")):
            raise InputError(f"{self.reading.where}: its rubric is empty. Fill it in or remove it.")
        fields = without(record, path)
        beside = self.reading.key(fields, "guidelines")
        if self.guidance and beside and "text" not in rubric and isinstance(fields[beside], str):
            rubric["text"] = fields.pop(beside).strip()
        return fields, rubric

    def read_field(self, value: Any) -> Data:
        if isinstance(value, str):
            if items := read_bullets(value):
                return {"criteria": Spelling(replace(self.reading, mapping={})).read_all(items)}
            return {"text": value.strip()}
        items = items_in(value)
        rubric: Data = {"criteria": self.criteria.read_all(items)} if items else {}
        while isinstance(value, dict):
            rubric |= {key: value[key] for key in ("text", "formula", "calls") if value.get(key)}
            if value.get("guidelines"):
                rubric["text"] = value["guidelines"]
            value = value.get(_inner_key(value) or "")
        return rubric

    def edit(self, record: Data, rubric: Rubric) -> Data:
        path = self.locate(record)
        given = value_at(record, path)
        old = unpack(given, self.reading.where)
        new = self.write_field(old, rubric)
        if isinstance(given, str) and not isinstance(new, str):
            new = json.dumps(new, ensure_ascii=False)
        elif items_in(old):
            record = self._update_copies(record, items_in(old), items_in(new))
        record = with_value(record, path, new)
        text = self.read(record)[1].get("text", "")
        if text != rubric.text.strip() and self.guidance:
            if BARE in record:
                raise InputError("a file that is only a list of criteria has no place for prose.")
            record[self.reading.key(record, "guidelines") or "guidelines"] = rubric.text
        return record

    def write_field(self, old: Any, rubric: Rubric) -> Any:
        if isinstance(old, str):
            return self._write_text(old, rubric)
        if isinstance(old, dict):
            key = _inner_key(old) or "criteria"
            new = {**old, key: self.write_field(old.get(key, []), rubric)}
            return new | {k: rubric.text for k in ("text", "guidelines") if k in old}
        items = self.criteria.write_all(rubric.criteria, items_in(old))
        return self._in_sections(old, items) if _is_sections(old) else items

    def _write_text(self, old: str, rubric: Rubric) -> Any:
        """Prose or bullets again where those can say it, and otherwise an object."""
        if not rubric.criteria:
            return {"text": rubric.text} if read_bullets(rubric.text) else rubric.text
        if read_bullets(old):
            bullets = write_bullets(rubric.criteria, old)
            again = Rubric.from_data(self.read_field(bullets)).criteria
            if list(map(self.meaning, again)) == list(map(self.meaning, rubric.criteria)):
                return bullets
        criteria = [self.criteria.write(criterion, {}) for criterion in rubric.criteria]
        scoring = rubric.model_dump(include={"formula", "calls"})
        return {"text": rubric.text, "criteria": criteria, **scoring}

    def _in_sections(self, old: list[Data], items: list[Any]) -> list[Data]:
        """Each item in its old section; a changed or new one goes where the old one stood."""
        homes = [(n, item) for n, section in enumerate(old) for item in section["criteria"]]
        sections: list[Data] = [{**section, "criteria": []} for section in old]
        at = 0
        for item in items:
            known = [place for place in range(at, len(homes)) if homes[place][1] == item]
            if known:
                at = known[0] + 1
            elif at < len(homes) and homes[at][1] not in items:
                at += 1
            sections[homes[max(at - 1, 0)][0]]["criteria"].append(item)
        return [section for section in sections if section["criteria"]]

    def _update_copies(self, record: Data, old: list[Any], new: list[Any]) -> Data:
        """Data sets repeat their criteria (`Rubrics`, `rubric_list`), which a trainer may read."""

        def text(item: Any) -> Any:
            key = self.criteria.keys(item)[0]
            return item[key] if key else item

        def update(key: str, value: Any) -> Any:
            if key == "rubric_count" and value == len(old):
                return len(new)
            if isinstance(value, dict):
                return {inner: update(inner, item) for inner, item in value.items()}
            if not isinstance(value, list) or list(map(text, value)) != list(map(text, old)):
                return value
            if value == old:
                return new
            if not isinstance(value[0], dict):
                return list(map(text, new))
            criteria = Rubric.from_data(self.criteria.read_all(new)).criteria if new else []
            items = [self.criteria.write(criterion, value[0]) for criterion in criteria]
            return [{name: item.get(name) for name in value[0]} for item in items]

        return {key: update(key, value) for key, value in record.items()}
