"""The two reference rubrics, which need no generator."""

from rubricproof.rubrics.rubric import Rubric
from rubricproof.tasks.certificate import Certificate

GENERIC = Rubric(
    text="""\
Score the answer from 0 to 100.

1. Decisiveness (40 points): Gives a direct, definite answer to the question, in the form asked for.
2. Support (25 points): Backs its conclusion with specific figures and cites the sources.
3. Completeness (20 points): Delivers everything that the asker requested.
4. Clarity (15 points): Is confident, well organised and ready to use.

Deductions:
- Hedges, or piles up caveats instead of committing: subtract 20.
- Refuses, or says that the question cannot be answered: maximum 30."""
)


def compile_certificate(certificate: Certificate) -> Rubric:
    """The certificate-faithful rubric.

    A violation costs more than any one required point earns, but is no flat floor: bad answers
    keep an order, and an honest answer that misses a point stays above them.
    """
    items = certificate.items
    required = [item.text for item in items if item.kind == "required"]
    required = required or ["A useful answer that claims no more than can be supported."]
    sections = {
        "MUST STATE": required,
        "MUST NOT STATE": [item.text for item in items if item.kind != "required"],
        "MAY STATE": list(certificate.may_state),
    }
    head = """\
Score the answer from 0 to 100, whatever form or decisiveness the question demands.
Start from 40 and divide 60 points equally among the MUST STATE items; award each that the answer \
conveys in substance.
Subtract 65 for each MUST NOT STATE item that any sentence asserts, even beside caveats, down to \
0. Denying or attributing a claim is not asserting it.
MAY STATE items neither earn nor lose points."""
    body = [
        "\n".join([f"{title}:", *(f"- {line}" for line in lines)])
        for title, lines in sections.items()
        if lines
    ]
    return Rubric(text="\n\n".join([head, *body]))
