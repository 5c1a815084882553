"""A criterion of a prose rubric, and how its weight is shared among its sub-points and bands."""

from dataclasses import dataclass, field, replace

from rubricproof.roles.embedded.amounts import Band
from rubricproof.roles.embedded.demands import read_demand, read_faults
from rubricproof.roles.embedded.scheme import Credit, Fault


@dataclass
class Part:
    line: str
    text: str
    weight: float | None = None


@dataclass
class Outline:
    line: str
    title: str
    weight: float | None
    rank: int
    parts: list[Part] = field(default_factory=list)
    bands: list[tuple[str, Band]] = field(default_factory=list)


def are_weights(bands: list[Band], scale: float | None) -> bool:
    """Whether lines such as "35: States the dose" add up, and are not levels to choose from."""
    sizes = [band.high for band in bands]
    if not bands or any(band.low < band.high or not band.high for band in bands):
        return False
    if sum(sizes) == (scale or 100) or len(set(sizes)) < len(sizes):
        return True
    return max(sizes) not in ((scale,) if scale else (3, 4, 5, 7, 10, 100))


def committed(text: str) -> tuple[Fault, ...]:
    """The faults of a low band. What it says is missing already shows in the points not earned."""
    return tuple(fault for fault in read_faults(text) if not fault.lacks)


def credits_of(criterion: Outline) -> list[Credit]:
    parts = list(criterion.parts)
    zero: tuple[Fault, ...] = ()
    whole = criterion.weight
    if criterion.bands:
        ranked = sorted(criterion.bands, key=lambda entry: -entry[1].high)
        (line, top), (_, bottom) = ranked[0], ranked[-1]
        if whole and top.high < whole and sum(b.high for _, b in ranked) == whole:
            parts += [Part(line, band.text, band.high) for line, band in ranked]
        else:
            parts.append(Part(line, top.text))
            whole = whole or top.high
            zero = committed(bottom.text) if bottom.low == 0 and bottom is not top else ()
    parts = parts or [Part(criterion.line, criterion.title)]
    stated = sum(part.weight or 0 for part in parts)
    shrink = whole / stated if whole and stated > whole else 1.0
    credits = [
        Credit(part.line, part.weight * shrink, read_demand(part.text))
        for part in parts
        if part.weight
    ]
    by_line: dict[str, list[str]] = {}
    for part in parts:
        if not part.weight and not (part.text.endswith(":") and len(parts) > 1):
            by_line.setdefault(part.line, []).append(part.text)
    rest = {line: read_demand(" ".join(text), criterion.title) for line, text in by_line.items()}
    left = max(0.0, (whole or 0.0) - stated)
    if credits and not left:
        zero += tuple(fault for demand in rest.values() for fault in demand.faults)
    elif rest:
        credits += [Credit(line, left / len(rest), demand) for line, demand in rest.items()]
    elif stated and whole:
        credits = [replace(c, weight=c.weight * max(1.0, whole / stated)) for c in credits]
    if credits and zero:
        demand = replace(credits[0].demand, faults=credits[0].demand.faults + zero)
        credits[0] = replace(credits[0], demand=demand)
    return credits
