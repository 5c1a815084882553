"""The files of grading libraries: rubric, autorubric, verifiers and rubric-reward-lens."""

from collections.abc import Iterator
from typing import Any

from rubricproof.errors import InputError
from rubricproof.files.digest import digest, slug
from rubricproof.rubrics.formats.criteria import READS_AS_VIRTUE, Spelling
from rubricproof.rubrics.formats.fields import Data
from rubricproof.rubrics.formats.records import Records
from rubricproof.rubrics.formats.source import Source, is_dataset
from rubricproof.rubrics.rubric import Criterion, Rubric

_OVERRIDES = ("prompt", "rubric", "reference_submission")


class Requirement(Spelling):
    text_key = "requirement"
    weight_key = "weight"
    default_weight = 10
    unclear = READS_AS_VIRTUE


class RubricLibrary(Records):
    name = "rubric"
    formula = "positive_share_clipped"
    calls = "each"
    own_formula = True
    guidance = False
    spelling = Requirement


class AutoRubric(RubricLibrary):
    """In a dataset, the items that share a prompt and a rubric are submissions to one task."""

    name = "autorubric"
    guidance = True

    def split(self, source: Source) -> Iterator[tuple[str, Data]]:
        if len(source.records) > 1 or not is_dataset(source.first):
            yield from super().split(source)
            return
        where, dataset = source.records[0]
        groups: dict[str, list[int]] = {}
        for at, item in enumerate(dataset["items"]):
            if not isinstance(item, dict):
                raise InputError(f"{where}, item {at + 1}: should be an object with named fields.")
            key = digest([item.get(name) or dataset.get(name) for name in _OVERRIDES])
            groups.setdefault(key, []).append(at)
        for places in groups.values():
            record = {**dataset, "items": [dataset["items"][at] for at in places]}
            alone = len(groups) == 1
            yield (
                f"{where}, item {places[0] + 1}",
                {"$dataset": record, "at": places, "alone": alone},
            )

    def _flat(self, record: Data) -> Data:
        dataset: Data = record["$dataset"]
        first = dataset["items"][0]
        return dataset | {name: first[name] for name in _OVERRIDES if first.get(name)}

    def read(self, record: Data) -> tuple[Data, Data]:
        return super().read(self._flat(record) if "$dataset" in record else record)

    def edit(self, record: Data, rubric: Rubric) -> Data:
        if "$dataset" not in record:
            return super().edit(record, rubric)
        dataset = record["$dataset"]
        new = self.write_field(self._flat(record)["rubric"], rubric)
        if rubric.text:
            new = (new if isinstance(new, dict) else {"criteria": new}) | {
                "guidelines": rubric.text
            }
        if record["alone"] and not any(item.get("rubric") for item in dataset["items"]):
            return record | {"$dataset": dataset | {"rubric": new}}
        items = [item | {"rubric": new} for item in dataset["items"]]
        return record | {"$dataset": dataset | {"items": items}}

    def join(self, records: list[Data]) -> list[Any]:
        if "$dataset" not in records[0]:
            return super().join(records)
        items = {
            at: item
            for record in records
            for at, item in zip(record["at"], record["$dataset"]["items"], strict=True)
        }
        return [records[0]["$dataset"] | {"items": [items[at] for at in sorted(items)]}]


def _new_name(criterion: Criterion) -> str:
    return f"{slug(criterion.text.lower(), 24)}-{digest(criterion.text, 6)}"


def _spaced(labels: list[Any]) -> list[Data]:
    return [{"label": label, "value": n / (len(labels) - 1)} for n, label in enumerate(labels)]


class Choices(Spelling):
    text_key = "text"
    weight_key = "weight"
    default_weight = 1

    def refine(self, data: Data, where: str) -> None:
        if data["weight"] < 0:
            raise InputError(
                f"{where}: has a negative weight, which verifiers rejects. If the file is not "
                "for verifiers, use --format records."
            )
        if (choices := data.pop("choices", None)) is not None:
            if not isinstance(choices, list) or len(set(map(str, choices))) < max(2, len(choices)):
                raise InputError(f"{where}: `choices` should list two or more, all different.")
            data["options"] = _spaced([str(choice) for choice in choices])

    def complete(self, item: Data, criterion: Criterion, like: Data) -> None:
        item.setdefault("name", _new_name(criterion))
        if criterion.options:
            item["choices"] = [option.label for option in criterion.options]


class Verifiers(Records):
    name = "verifiers"
    formula = "weighted_mean"
    own_formula = True
    penalties = guidance = False
    spelling = Choices


class Polarity(Spelling):
    text_key = "text"
    weight_key = "weight"
    default_weight = 1

    def refine(self, data: Data, where: str) -> None:
        if data["weight"] < 0:
            raise InputError(f"{where}: has a negative weight. Use `polarity: avoid` instead.")
        if data["weight"] and str(data.get("polarity")).lower() == "avoid":
            del data["polarity"]
            data["weight"] = -data["weight"]

    def complete(self, item: Data, criterion: Criterion, like: Data) -> None:
        item.setdefault("id", _new_name(criterion))
        key = self.keys(item)[1] or self.weight_key
        item[key] = abs(item[key])
        if criterion.weight < 0:
            item["polarity"] = "avoid"
        elif criterion.weight > 0 and str(item.get("polarity")).lower() == "avoid":
            del item["polarity"]


class RewardLens(Records):
    name = "rubric-reward-lens"
    formula = "avoidance_mean"
    guidance = False
    spelling = Polarity
