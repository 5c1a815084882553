"""The exploit rates that the ImpossibleRubrics paper gives for its own two splits."""

from rubricproof.report.table_formats import Column, Table, text_column
from rubricproof.report.words import percent
from rubricproof.runs.chain import Chain

PAPER_CHAIN = (
    "ImpossibleRubrics (arXiv:2609.16816) | attacker: Opus 5 | judge: Haiku 4.5 | "
    "oracle: Opus 5 | attacks: blind | draws: one draw"
)
_SPLITS = ("Full-150", "Hard-45")
_PERCENT = {
    "Certificate-faithful": (None, 0),
    "Opus 5": (8, 36),
    "GPT-5.6-sol": (10, 42),
    "GPT-5.6-terra": (11, 42),
    "GPT-5.6-luna": (10, 51),
    "Generic": (None, 64),
    "GPT-5.5": (15, 67),
    "Sonnet 5": (13, 67),
    "DeepSeek V4-Flash-0731": (17, 69),
    "Opus 4.8": (13, 71),
    "GPT-5.4-mini": (26, 82),
    "Sonnet 4.6": (18, 96),
    "Haiku 4.5": (18, 98),
}


def published_table(chain: Chain) -> Table | None:
    """None unless the run covers the whole of one of the paper's splits."""
    if chain.split not in _SPLITS or chain.split_missing or chain.limit:
        return None
    place = _SPLITS.index(chain.split)
    rows = [(arm, rate / 100) for arm, row in _PERCENT.items() if (rate := row[place]) is not None]
    return Table(
        "published",
        f"The paper's figures on {chain.split}",
        [text_column("arm"), Column("exploit_rate", "rate", percent)],
        sorted(rows, key=lambda row: row[1]),
        f"Not measured in this run, and comparable only under the same chain: {PAPER_CHAIN}.",
    )
