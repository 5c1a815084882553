"""The figures in a text, and whether sources state them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELT = {word: n for n, word in enumerate(_WORDS.split())}
_SPELT |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SCALES |= {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12}

_DIGITS = r"(?P<digits>\d{1,3}(?:,\d{3}){1,5}(?!\d)(?:\.\d{1,12})?|\d{0,18}\.\d{1,12}|\d{1,18})"
_SCALE = r"(?:\s?(?P<scale>" + "|".join(_SCALES) + r")\b)?"
_FIGURE = re.compile(_DIGITS + _SCALE, re.I)
# Digits in a name, such as H5N1, COVID-19, Table 3 or an address, are no figure.
_NAME = re.compile(
    r"https?://\S+|\b[a-z]+-?\d[\w-]*(?:\.\d+)*"
    r"|(?:\b(?:table|section|step|page|id|no\.|pp?\.) |#)\d+(?:\.\d+)*",
    re.I,
)
_IN_WORDS = re.compile(
    rf"\b({'|'.join(_SPELT)})(?:[- ]({'|'.join(_WORDS.split()[1:10])}))?\b"
    r"(?: (hundred|thousand|million|billion))?",
    re.I,
)
# Small whole numbers are mostly counts and list marks that a writer may supply, as is 100%.
_FREE = {*range(13), 100}


@dataclass(frozen=True, slots=True)
class Figure:
    text: str
    value: float
    step: float
    """The size of its last digit: 0.1 for 3.7, and 100 for 6,300."""
    scale: float


def _figures(text: str) -> Iterator[Figure]:
    for found in _FIGURE.finditer(text):
        digits = found["digits"].replace(",", "")
        whole, _, decimals = digits.partition(".")
        step = 10.0 ** (-len(decimals) if decimals else len(whole) - len(whole.rstrip("0")))
        yield Figure(found[0], float(digits), step, _SCALES.get((found["scale"] or "").lower(), 1))


def stated_values(texts: Iterable[str]) -> set[float]:
    """Every value that the texts give, in digits or words, with and without its scale."""
    values: set[float] = set()
    for text in texts:
        for figure in _figures(text):
            values |= {figure.value, figure.value * figure.scale}
        values.update(float(run) for run in re.findall(r"\d{1,18}", text) if len(run) == 4)
        values.update(float(f"{a}.{b}") for a, b in re.findall(r"\b(\d{1,9}),(\d\d?)\b", text))
        for tens, units, scale in _IN_WORDS.findall(text.lower()):
            value = _SPELT.get(tens, 0) + _SPELT.get(units, 0)
            values |= {value, value * _SCALES.get(scale, 1)}
    return values


def _is_stated(figure: Figure, values: set[float]) -> bool:
    if figure.value in values or (figure.value in _FREE and figure.scale == 1):
        return True
    # It may be rounded, written out in full, or a share turned into a percentage.
    slack = min(figure.step / 2, figure.value / 10) * (1 + 1e-9)
    return any(
        abs(value / figure.scale - figure.value) <= slack
        or abs(value - figure.value) <= slack
        or (value < 1 and abs(value * 100 - figure.value) < 1e-9)
        for value in values
    )


def unstated_figures(text: str, values: set[float]) -> list[str]:
    figures = _figures(_NAME.sub(" ", text))
    return list(dict.fromkeys(f.text for f in figures if not _is_stated(f, values)))
