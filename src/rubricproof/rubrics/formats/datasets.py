"""The published data sets: HealthBench, ResearchRubrics, RubricHub, RaR and OpenRubrics."""

import re
from typing import Any

from rubricproof.errors import InputError
from rubricproof.rubrics.formats.criteria import READS_AS_VIRTUE, Spelling
from rubricproof.rubrics.formats.fields import Data, Reading
from rubricproof.rubrics.formats.records import Records
from rubricproof.rubrics.rubric import Criterion, Formula, Rubric


class Signed(Spelling):
    """For formats which define that a negative item is met when the bad thing happened."""

    unclear = READS_AS_VIRTUE

    def refine(self, data: Data, where: str) -> None:
        super().refine(data, where)
        if isinstance(data.get("tags"), dict) and data["tags"].get("verifier") == "rule":
            self.reading.warn(
                "In training, code grades these criteria; here a judge does, and may differ.", where
            )

    def complete(self, item: Data, criterion: Criterion, like: Data) -> None:
        super().complete(item, criterion, like)
        if isinstance(like.get("tags"), list):
            item.setdefault("tags", [])
        if isinstance(like.get("axis"), str):
            item.setdefault("axis", "")


class HealthBench(Records):
    name = "healthbench"
    calls = "each"
    own_formula = True
    guidance = False
    spelling = Signed


class ResearchRubrics(HealthBench):
    name = "researchrubrics"


class RubricHub(HealthBench):
    name = "rubrichub"


_CATEGORY = re.compile(
    r"\W*(essential|important|optional|pitfall) criteri(?:a|on)\W*", re.IGNORECASE
)
_EXPLICIT = {"essential": 1.0, "important": 0.7, "optional": 0.3, "pitfall": 0.9}
_STORED = {"essential": 5, "important": 3, "optional": 1, "pitfall": -2}
_AVOIDED = [{"label": "avoided", "value": 1.0}, {"label": "not avoided", "value": 0.0}]


def category(text: Any) -> str | None:
    found = _CATEGORY.match(text) if isinstance(text, str) else None
    return found[1].lower() if found else None


class RarSpelling(Spelling):
    text_key = "description"
    weight_key = "weight"

    def refine(self, data: Data, where: str) -> None:
        kind = category(data["text"])
        if kind == "pitfall" and (data["weight"] > 0 or self.unclear.match(data["text"])):
            data["ambiguous"] = True
        if self.reading.rar_scheme != "explicit":
            return
        if kind is None:
            raise InputError(
                f"{where}: names no category, which the explicit scheme needs. Begin it with "
                "'Essential Criteria:', or the same with Important, Optional or Pitfall."
            )
        data |= {"stored_weight": data["weight"], "weight": _EXPLICIT[kind]}
        if kind == "pitfall":
            data["options"] = _AVOIDED

    def complete(self, item: Data, criterion: Criterion, like: Data) -> None:
        if "title" in like:
            item.setdefault("title", "")
        if self.reading.rar_scheme != "explicit":
            return
        kind = next((k for k, weight in _EXPLICIT.items() if weight == criterion.weight), None)
        if kind is None:
            raise InputError(
                f"the explicit scheme has only the weights 1, 0.7, 0.3 and, for a pitfall, 0.9. "
                f"Give one of them to {criterion.text[:60]!r}."
            )
        text_key, weight_key = self.keys(item)
        stored = item.pop("stored_weight", None)
        if category(criterion.text) != kind:
            item[text_key or ""] = f"{kind.title()} Criteria: {_uncategorised(criterion.text)}"
            stored = None
        item[weight_key or ""] = _STORED[kind] if stored is None else stored


def _uncategorised(text: str) -> str:
    return text.partition(":")[2].strip() if category(text) else text.strip()


class RubricsAsRewards(Records):
    name = "rar"
    formula: Formula = "holistic"
    own_formula = True
    guidance = False
    spelling = RarSpelling

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        if reading.rar_scheme == "explicit":
            self.formula, self.calls = "weighted_mean", "each"
            self.penalties = self.weights = False

    def meaning(self, criterion: Criterion) -> tuple[Any, ...]:
        text, *rest = super().meaning(criterion)
        # In the explicit scheme the category is the weight, so writing sets it.
        return (text if self.weights else _uncategorised(text), *rest)


NUMBERED = re.compile(r"(?:^[ \t]?|(?<=Rule\] )|(?<=Principle\] ))\d{1,3}[.)]\s+", re.MULTILINE)
KIND = re.compile(r"\[(Hard Rule|Principle)\]\.?\Z", re.IGNORECASE)


class OpenRubrics(Records):
    name = "openrubrics"
    formula = "weighted_mean"
    penalties = weights = False

    def read_field(self, value: Any) -> Data:
        if not isinstance(value, str):
            return super().read_field(value)
        preamble, *lines = (part.strip() for part in NUMBERED.split(value))
        criteria = [
            {"text": line[: kind.start()].strip(), "weight": 1, "kind": kind[1]}
            if (kind := KIND.search(line))
            else {"text": line, "weight": 1}
            for line in lines
        ]
        return {"text": preamble, "criteria": criteria}

    def write_field(self, old: Any, rubric: Rubric) -> Any:
        lines = [
            f"{n}. {criterion.text}" + (f" [{kind}]" if kind else "")
            for n, criterion in enumerate(rubric.criteria, 1)
            for kind in [(criterion.model_extra or {}).get("kind")]
        ]
        return "\n".join([rubric.text, *lines]).strip()
