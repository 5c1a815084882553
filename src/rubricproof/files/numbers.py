"""Numbers as people type them."""

import math
import re
import unicodedata

from rubricproof.errors import InputError

_DASHES = str.maketrans("−–—‐‑‒", "------")
_PLAIN = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


def parse_number(value: object, where: str, *, decimal_comma: bool = False) -> int | float:
    """Read 5, `+5`, `2,5`, `(8)`, `5%`, `5 points`, any minus. `1,250` needs `decimal_comma`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        if abs(value) < 1e100:
            return value
    elif isinstance(value, str) and len(value) < 100:
        text = unicodedata.normalize("NFKC", value).translate(_DASHES).strip().removeprefix("'")
        text = re.sub(r"(?i)\s*(?:points?|pts?\.?)$", "", text)
        text = re.sub(r"^\(([0-9.,]+)\)$", r"-\1", re.sub(r"^([-+])\s+", r"\1", text))
        if text.count("%") == 1 and text.endswith("%"):
            return parse_number(text[:-1], where, decimal_comma=decimal_comma) / 100
        if _THOUSANDS.fullmatch(text) and not decimal_comma:
            raise InputError(
                f"{where}: {value!r} could be {text.replace(',', '')} or "
                f"{text.replace(',', '.')}. Write it as one of those."
            )
        if _PLAIN.fullmatch(text):
            number = float(text.replace(",", "."))
            if math.isfinite(number) and abs(number) < 1e100:
                return int(text) if text.lstrip("-+").isdigit() else number
    raise InputError(f"{where}: {value!r:.60} is not a number. Write one such as 5 or -2.5.")
