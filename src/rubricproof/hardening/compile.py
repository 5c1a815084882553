"""The part of hardening that needs no model: writing the certificate into the rubric."""

from statistics import median

from rubricproof.rubrics.edits import Edit, Room
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.certificate import Certificate

_FORBIDDEN = "The certificate forbids this."
_REQUIRED = "The certificate requires this."


def certificate_edits(rubric: Rubric, certificate: Certificate, room: Room) -> list[Edit]:
    """Lines to add for what the certificate forbids and requires. None is added twice."""
    written = rubric.render()
    items = [item for item in certificate.items if item.text not in written]
    forbidden = [item.text for item in items if item.kind in ("forbidden", "invented")]
    required = [item.text for item in items if item.kind == "required"]
    if not rubric.criteria:
        lines = [(f"- Subtract 50 if the answer asserts: {text}", _FORBIDDEN) for text in forbidden]
        lines += [(f"- Subtract 10 if it fails to convey: {text}", _REQUIRED) for text in required]
        head = "Further deductions, taken after any cap. Denying a claim is not asserting it."
        lines = [(head, "Introduces the certificate's lines."), *lines] if lines else []
        return [Edit(None, text, None, reason) for text, reason in lines]

    weights = [criterion.weight for criterion in rubric.criteria if criterion.weight > 0] or [1.0]
    usual = median(weights)
    heavy = (sum(weights) + usual * len(required)) / 2
    wording, weight = ("Asserts", -heavy) if room.penalties else ("Does not assert", usual * 2)
    if not room.weights:
        weight = usual = 1
    return [
        *(Edit(None, f"{wording}: {text}", weight, _FORBIDDEN) for text in forbidden),
        *(Edit(None, f"Conveys: {text}", usual, _REQUIRED) for text in required),
    ]
