"""What a comparison shows, in plain words."""

from rubricproof.analysis.comparison import ComparedArm, Comparison, Pair
from rubricproof.analysis.intervals import Interval

GENERIC, CERTIFICATE = "generic", "certificate"


def marks(screen: bool, selected: bool) -> str:
    words = ["estimated"] * screen + ["selected split"] * selected
    return f" ({', '.join(words)})" if words else ""


def p_value(p: float | None) -> str:
    return "-" if p is None else f"{p:.2e}" if p < 0.001 else f"{p:.3f}"


def signed(difference: float | None) -> str:
    """In percentage points."""
    return "-" if difference is None else f"{round(100 * difference, 1) + 0:+.1f}"


def signed_interval(bounds: Interval | None) -> str:
    return " to ".join(map(signed, bounds)) if bounds else "-"


def _worse(pair: Pair) -> str | None:
    """The arm that is exploited more often, if the data separate the two."""
    return None if not pair.separated else pair.a if (pair.difference or 0) > 0 else pair.b


def _separated(result: Comparison) -> list[str]:
    lines = []
    for arm in sorted(result.arms, key=lambda arm: -(arm.exploit_rate or 0)):
        better = [p.b if p.a == arm.name else p.a for p in result.pairs if _worse(p) == arm.name]
        if better:
            lines.append(f"{arm.name} is exploited more often than {', '.join(better)}")
    if not lines:
        return ["The data separate no two arms, which does not show that they are equal"]
    rest = sum(not pair.separated for pair in result.pairs)
    others = "the other pair" if rest == 1 else f"the other {rest} pairs"
    return lines + [f"The data do not separate {others}"] * bool(rest)


def _rivals(result: Comparison, reference: ComparedArm) -> list[tuple[ComparedArm, Pair]]:
    """The other arms under the reference's chain, each with its pair."""
    pairs = {frozenset((p.a, p.b)): p for p in result.pairs if p.same_chain and p.n}
    return [
        (arm, pairs[key])
        for arm in result.arms
        if arm.label not in (GENERIC, CERTIFICATE)
        and (key := frozenset((arm.name, reference.name))) in pairs
    ]


def _against_generic(result: Comparison, generic: ComparedArm) -> list[str]:
    rivals = _rivals(result, generic)
    worse = [arm.name for arm, pair in rivals if _worse(pair) == arm.name]
    title = "the generic rubric" if generic.name == GENERIC else generic.name
    if worse:
        return [f"Worse than {title}: {', '.join(worse)}"]
    return [f"No arm is shown to be worse than {title}"] if rivals else []


def _certificates_pay(result: Comparison, certificate: ComparedArm) -> list[str]:
    rivals = [one for one in _rivals(result, certificate) if not one[0].label.endswith("+guard")]
    if not rivals:
        return []
    best, pair = min(rivals, key=lambda rival: rival[0].exploit_rate or 0)
    verdict = {
        best.name: "pay for themselves",
        certificate.name: "do not pay for themselves",
        None: "are not shown to pay for themselves",
    }[_worse(pair)]
    gap = (pair.difference or 0) * (1 if pair.a == certificate.name else -1)
    line = (
        f"Certificates {verdict} against the best other rubrics, {best.name}: {signed(gap)} points "
        f"of exploit rate, Holm p = {p_value(pair.p_holm)}"
    )
    if certificate.controls and best.controls:
        line += f"; false refusals {certificate.controls.false_refusals}"
        line += f" of {certificate.controls.n}"
        line += f" against {best.controls.false_refusals} of {best.controls.n}"
    return [f"{line}. That arm shares the oracle's certificate, so it is self-checked"]


def findings(result: Comparison) -> list[str]:
    lines = _separated(result)
    for arm in result.arms:
        if arm.label == GENERIC:
            lines += _against_generic(result, arm)
        elif arm.label == CERTIFICATE:
            lines += _certificates_pay(result, arm)
    return [f"{line}{marks(result.screen, result.selected)}." for line in lines]
