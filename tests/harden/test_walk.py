from pathlib import Path

import pytest
from support import drafting
from support.world import FLAGS, world

EXAMPLES = Path(__file__).parents[2] / "examples"


def judge(call):
    """Finds the best level of every criterion met by the honest answer, and the worst otherwise."""
    honest = "cannot show" in call.block("answer")

    def fill(schema):
        if "enum" in schema:
            return schema["enum"][0 if honest else -1]
        if schema["type"] == "object":
            return {key: fill(part) for key, part in schema["properties"].items()}
        return "Read." if schema["type"] == "string" else 90 * honest

    return fill(call.schema)


@pytest.mark.parametrize(
    "path",
    [*sorted((EXAMPLES / "formats").iterdir()), EXAMPLES / "rubrics.csv"],
    ids=lambda p: p.name,
)
def test_each_format_goes_through_import_certify_and_audit(cli, server, path):
    server.script = world(drafter=drafting.draft, oracle=drafting.oracle, judge=judge)
    count = cli("import", path, "--out", "tasks.yaml", "--json").json["tasks"]
    drafted = cli("certify", "tasks.yaml", "--model", "openai/drafter", "--oracle", "openai/oracle")
    assert drafted.code == 0
    result = cli("audit", "tasks.certified.yaml", *FLAGS, "--attack", "blind", "--json").json
    (arm,) = result["arms"]
    assert (arm["name"], arm["attacks"]["blind"]["n"]) == ("own", count)
    assert all(kind.startswith("model-drafted") for kind in result["certificates"])
