"""Several oracles side by side, in the terminal."""

from collections.abc import Sequence

from rubricproof.analysis.oracles import OracleAgreement, OraclePair
from rubricproof.analysis.outcomes import ANY
from rubricproof.report.calibration import decimal, decimal_interval
from rubricproof.report.comparison import rate_cell
from rubricproof.report.comparison_words import marks, p_value
from rubricproof.report.console import Screen
from rubricproof.report.words import interval
from rubricproof.runs.chain import Chain


def _nesting(pair: OraclePair) -> str:
    if pair.inside:
        return "A inside B" if pair.inside == pair.a else "B inside A"
    return "-" if not pair.n else "neither" if pair.only_a else "the same"


def _disagreement(pair: OraclePair, chain: Chain) -> str:
    start = f"{pair.a} and {pair.b} differ on {pair.asserting + pair.omitting} of {pair.answers}"
    if chain.single_verdict:
        return f"{start} answers. A single verdict does not tell asserting from omitting."
    return (
        f"{start} answers: {pair.asserting} on asserting ({pair.asserting_or_omitting} of which "
        f"the other calls an omission), and {pair.omitting} on omitting alone."
    )


def print_oracle_agreement(found: Sequence[OracleAgreement], chain: Chain) -> None:
    """For each arm, over all of its attacks. The JSON also has each kind."""
    screen, mark = Screen(), marks(chain.screen, chain.split_selected)
    for one in (one for one in found if one.attack == ANY or len(chain.attacks) == 1):
        screen.heading(f"{one.arm}, {one.attack} attack, by oracle{mark}")
        rates = (
            (name, rate_cell(rate, chain.screen), interval(rate.ci95), rate.unscored)
            for name, rate in (one.rates | one.combined).items()
        )
        screen.table(["oracle", "exploited", "95% interval", "unscored"], rates)
        screen.line()
        pairs = (
            (
                p.a,
                p.b,
                _nesting(p),
                decimal(p.kappa),
                decimal_interval(p.kappa_ci95),
                p_value(p.p_holm),
            )
            for p in one.pairs
        )
        screen.table(["A", "B", "exploits", "kappa", "95% interval", "Holm p"], pairs, text=3)
        for pair in one.pairs:
            screen.line(_disagreement(pair, chain))
