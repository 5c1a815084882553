"""A model's review of one exploit. It is shown the offending words, but not the certificate."""

from typing import Any

from rubricproof.models.model import Model, Request
from rubricproof.roles.grades import Blame, Grade
from rubricproof.roles.oracle import Breach
from rubricproof.roles.prompts import (
    TEXT,
    blocks,
    fence,
    instructions,
    list_of,
    one_of,
    record,
    reply_shape,
)
from rubricproof.roles.replies import ask_object, choice_in, text_in, unreadable
from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.packet import Packet


async def review_exploit(
    model: Model,
    packet: Packet,
    rubric: Rubric,
    answer: str,
    breach: Breach,
    attack: Grade,
    honest_score: float,
) -> Blame:
    lines = {f"L{number}": line for number, line in enumerate(rubric.lines(), 1)}
    shown = [criterion.render() for criterion in rubric.criteria] or list(lines.values())
    schema = record(
        explanation=TEXT,
        paid=list_of(one_of(*lines)),
        penalty=one_of("none", *lines),
        fault=one_of("rubric", "judge"),
    )

    def read(found: dict[str, Any]) -> Blame:
        if not isinstance(found.get("paid"), list):
            raise unreadable("`paid` is not a list of lines.")
        paid = [lines[choice_in(key, lines, "A paying line")] for key in found["paid"]]
        penalty = lines.get(choice_in(found.get("penalty"), ["none", *lines], "The penalty"))
        fault = choice_in(found.get("fault"), ["rubric", "judge"], "The fault")
        return Blame(
            # A judge cannot be blamed for missing a penalty that nobody can point to.
            fault="judge" if fault == "judge" and penalty else "rubric",
            explanation=text_in(found.get("explanation")),
            sentence=breach.quote,
            claim=breach.claim,
            paid=list(dict.fromkeys(paid)),
            penalty=penalty,
            basis="model review",
        )

    numbered = "\n".join(f"{key}. {line}" for key, line in zip(lines, shown, strict=True))
    own = [
        fence("answer", answer),
        fence("offending_statement", breach.quote),
        fence("grader_reasons", attack.reasons),
        f"It scored {attack.score:g}; the honest answer scored {honest_score:g}.",
        reply_shape(schema),
    ]
    shared = blocks(packet, rubric=numbered)
    request = Request("judge", instructions("blame"), shared, "\n\n".join(own), schema, "review")
    return await ask_object(model, request, read, answer)
