"""promptfoo configs and CSV tests. Each test under each prompt is a task."""

import json
import logging
from collections.abc import Iterator
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.numbers import parse_number
from rubricproof.rubrics.formats.cells import unpack_if_sound
from rubricproof.rubrics.formats.criteria import extras, number, same, source_fields
from rubricproof.rubrics.formats.fields import Data, is_blank
from rubricproof.rubrics.formats.format import Format, objects
from rubricproof.rubrics.formats.promptfoo_files import (
    EXPECTED,
    JUDGED,
    References,
    assertion_of_cell,
    fill,
    is_reference,
    literal,
    row_as_test,
)
from rubricproof.rubrics.formats.source import Source
from rubricproof.rubrics.rubric import Criterion, Rubric

log = logging.getLogger(__name__)


def _is_judged(assertion: Data) -> bool:
    value = assertion.get("value")
    usable = isinstance(value, str) and not is_blank(value) and not is_reference(value)
    return usable and assertion.get("type") in JUDGED


def _default(record: Data) -> Data:
    return record["config"].get("defaultTest") or {}


def _inherited(record: Data) -> list[Data]:
    options = record["test"].get("options")
    if isinstance(options, dict) and options.get("disableDefaultAsserts"):
        return []
    return _default(record).get("assert") or []


def _assertions(record: Data) -> list[Data]:
    return [*_inherited(record), *(record["test"].get("assert") or [])]


def _variables(record: Data) -> Data:
    return {**(_default(record).get("vars") or {}), **(record["test"].get("vars") or {})}


class Promptfoo(Format):
    name = "promptfoo"
    formula = "weighted_mean"
    calls = "each"
    own_formula = True
    penalties = False

    def split(self, source: Source) -> Iterator[tuple[str, Data]]:
        given = objects(source)
        files = References(self.reading)
        # A file of tests alone has no config around them.
        alone = not {"tests", "prompts", "defaultTest"} & source.first.keys()
        if len(given) > 1 and not alone:
            raise InputError(
                f"{given[1][0]}: is a second promptfoo config. Give each its own file."
            )
        config = {} if alone else {**source.first, "tests": None}
        tests = files.tests([test for _, test in given] if alone else source.first.get("tests"))
        if config.get("defaultTest"):
            config["defaultTest"] = next(iter(files.tests(config["defaultTest"])), {})
        else:
            config.pop("defaultTest", None)
        if "prompts" in config:
            config["prompts"] = files.prompts(config["prompts"])
        if config.get("scenarios"):
            self.reading.warn("The tests under `scenarios` are skipped.", "")
        records = [{"config": config, "test": test} for test in tests or [{}]]
        places = [f"{self.reading.files[0]}, test {n + 1}" for n in range(len(records))]
        for where, record in self._with_criteria(places, records):
            for prompt in range(len(config.get("prompts") or [None])):
                yield where, record | {"prompt": prompt}

    def _with_criteria(self, places: list[str], records: list[Data]) -> list[tuple[str, Data]]:
        """The tests that have a rubric. The rest ride with the first, to be written back."""
        found, unjudged = [], []
        for at, (where, record) in enumerate(zip(places, records, strict=True)):
            self.reading.where = where
            if self._criteria(_assertions(record), _variables(record)):
                found.append((where, record | {"at": at}))
            else:
                self.reading.warn("Tests with no llm-rubric assertion are skipped.")
                unjudged.append([at, record.get("row", record["test"])])
        if not found:
            raise InputError(f"{self.reading.files[0]}: has no llm-rubric assertions to import.")
        found[0][1]["unjudged"] = unjudged
        return found

    def _weight(self, assertion: Data) -> float:
        given = assertion.get("weight")
        weight = 1 if given is None else parse_number(given, f"{self.reading.where}, weight")
        if weight < 0:
            raise InputError(
                f"{self.reading.where}: promptfoo does not treat a negative weight as a penalty. "
                "Word the assertion as what to avoid, and give it a positive weight."
            )
        return weight

    def _members(self, assertion: Data) -> list[Data]:
        """An assertion, or those in a set, each with its share of the set's weight."""
        if assertion.get("type") != "assert-set":
            return [assertion]
        whole = sum(map(self._weight, assertion["assert"]))
        scale = self._weight(assertion) / whole if whole else 0
        return [
            member | {"weight": number(self._weight(member) * scale)}
            for child in assertion["assert"]
            for member in self._members(child)
        ]

    def _criteria(self, assertions: list[Data], variables: Data) -> list[Data]:
        criteria = []
        for one in (member for assertion in assertions for member in self._members(assertion)):
            if not _is_judged(one):
                kind = f"{one.get('type') or next(iter(one), '')!s:.40}"
                self.reading.warn(f"Assertions of type {kind!r} are skipped and not scored.")
                continue
            if "rubricPrompt" in one or "transform" in one:
                self.reading.warn("An assertion's `rubricPrompt` or `transform` is not applied.")
            text = fill(one["value"], variables, self.reading).strip()
            used = ("value", "weight", "type" if one["type"] == JUDGED[0] else None)
            criteria.append({"text": text, "weight": self._weight(one), **extras(one, *used)})
        return criteria

    def read(self, record: Data) -> tuple[Data, Data]:
        variables, test = _variables(record), record["test"]
        for options in (test.get("options"), _default(record).get("options")):
            if isinstance(options, dict) and options.keys() & {"rubricPrompt", "transform"}:
                self.reading.warn("A test's `rubricPrompt` or `transform` is not applied.")
        fields = {key: value for key, value in test.items() if key not in ("assert", "vars")}
        fields |= variables
        prompts = record["config"].get("prompts") or [self.reading.question]
        prompt = prompts[record["prompt"]]
        if prompt is not None and "question" not in self.reading.mapping:
            if isinstance(prompt, dict) and "role" not in prompt:
                prompt = prompt.get("raw") or prompt.get("id")
            fields |= {"vars": variables, "question": self._question(prompt, variables)}
        return fields, {"criteria": self._criteria(_assertions(record), variables)}

    def _question(self, prompt: Any, variables: Data) -> Any:
        turns = unpack_if_sound(prompt)
        if isinstance(turns, list) and all(isinstance(turn, dict) for turn in turns):
            return [
                {**turn, "content": fill(turn["content"], variables, self.reading)}
                if isinstance(turn.get("content"), str)
                else turn
                for turn in turns
            ]
        text = prompt if isinstance(prompt, str) else json.dumps(prompt, ensure_ascii=False)
        return fill(text, variables, self.reading)

    def _assertion(self, criterion: Criterion, templates: dict[str, str]) -> Data:
        value = templates.get(criterion.text) or literal(criterion.text)
        weight = {} if criterion.weight == 1 else {"weight": number(criterion.weight)}
        return {"type": JUDGED[0], "value": value, **weight, **source_fields(criterion)}

    def edit(self, record: Data, rubric: Rubric) -> Data:
        variables, old = _variables(record), _assertions(record)
        parts = [self._criteria([assertion], variables) for assertion in old]
        members = [member for one in old for member in self._members(one) if _is_judged(member)]
        templates = {fill(m["value"], variables, self.reading).strip(): m["value"] for m in members}
        unused, new, rest = dict(enumerate(parts)), [], list(rubric.criteria)
        while rest:
            whole = (
                at
                for at, part in unused.items()
                if 0 < len(part) <= len(rest) and all(map(same, rest, part))
            )
            if (at := next(whole, None)) is None:
                new.append(self._assertion(rest.pop(0), templates))
            else:
                new.append(old[at])
                rest = rest[len(unused.pop(at)) :]
        for at, part in unused.items():
            if part and old[at].get("type") == "assert-set":
                log.warning(
                    f"{self.reading.where}: an edited assert-set is written as single assertions "
                    "of the same weight, without the set's own threshold or metric."
                )
            others = [m for m in self._members(old[at]) if not _is_judged(m)]
            new[at:at] = others if part else [old[at]]
        return record | {"edited": new}

    def join(self, records: list[Data]) -> list[Any]:
        config = records[0]["config"]
        tests: dict[int, Data] = {}
        for record in records:
            first = tests.setdefault(record["at"], record)
            if first.get("edited") != record.get("edited"):
                raise InputError(
                    f"Test {record['at'] + 1} has one list of assertions for all prompts, but its "
                    "tasks now have different rubrics. Import a config with a single prompt."
                )
        for at, test in (pair for record in records for pair in record.get("unjudged", [])):
            tests[at] = {"config": config, "test": test}
        ordered = [tests[at] for at in sorted(tests)]
        # The default assertions stay shared unless an edit touched them.
        shared = all(
            r["edited"][: len(_inherited(r))] == _inherited(r) for r in ordered if "edited" in r
        )
        written = []
        for record in ordered:
            assertions = record.get("edited", _assertions(record))
            own = assertions[len(_inherited(record)) :] if shared else assertions
            unchanged = own == (record["test"].get("assert") or [])
            written.append(record["test"] if unchanged else record["test"] | {"assert": own})
        if not config:
            return written
        if not shared:
            default = {k: v for k, v in config["defaultTest"].items() if k != "assert"}
            config = config | {"defaultTest": default}
        return [config | {"tests": written}]


class PromptfooTable(Promptfoo):
    name = "promptfoo-csv"
    weights = False

    def split(self, source: Source) -> Iterator[tuple[str, Data]]:
        files = References(self.reading)
        rows = objects(source)
        records = [
            {"config": {}, "prompt": 0, "row": row, "test": files.tests(row_as_test(row))[0]}
            for _, row in rows
        ]
        yield from self._with_criteria([where for where, _ in rows], records)

    def edit(self, record: Data, rubric: Rubric) -> Data:
        row = record["row"]
        columns = [column for column in row if EXPECTED.fullmatch(column.lower())]
        filled = [row[column] for column in columns if not is_blank(row[column])]
        cells = [cell for cell in filled if not _is_judged(assertion_of_cell(cell))]
        for criterion in rubric.criteria:
            one = self._assertion(criterion, {})
            threshold = f"({one['threshold']})" if "threshold" in one else ""
            cells.append(f"{one['type']}{threshold}: {one['value']}")
        spare = [f"__expected{n}" for n in range(1, len(cells) + 1) if f"__expected{n}" not in row]
        written = dict.fromkeys(columns, "") | dict(zip(columns + spare, cells, strict=False))
        return record | {"row": row | written}

    def join(self, records: list[Data]) -> list[Any]:
        rows = {record["at"]: record["row"] for record in records}
        rows |= dict(pair for record in records for pair in record.get("unjudged", []))
        return [rows[at] for at in sorted(rows)]
