"""Read a label file's probability, weight and weakness, as people and spreadsheets write them."""

import re

from gitvec.errors import GitvecError

_NUMBER = re.compile(r"(\+?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*(%?)")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_CWE = re.compile(r"CWE[-_\s\u2010-\u2015]?0*([1-9]\d{0,4})\b", re.IGNORECASE)
_NOTHING = frozenset(["", "-", "na", "n/a", "nan", "none", "null", "unknown"])
_UNNAMED_WEAKNESSES = frozenset(["nvd-cwe-other", "nvd-cwe-noinfo"])
_MOST_WEIGHT = 1000


def read_probability(cell: str, place: str) -> float | None:
    """`place` names the file and the line, for an error."""
    if cell.lower() in _NOTHING:
        return None
    if (value := _number(cell)) is None or value > 1:
        raise GitvecError(f"{place}: the probability {cell!r} is not a number from 0 to 1; write it like 0.85 or 85%")
    return value


def read_weight(cell: str, place: str) -> float:
    if cell.lower() in _NOTHING:
        return 1
    if _MAYBE_THOUSANDS.fullmatch(cell):
        raise GitvecError(
            f"{place}: the weight {cell!r} could be {cell.replace(',', '.')} or {cell.replace(',', '')}; write either"
        )
    if (value := _number(cell)) is None or value > _MOST_WEIGHT:
        raise GitvecError(f"{place}: the weight {cell!r} is not a number from 0 to {_MOST_WEIGHT}; the usual one is 1")
    return value


def read_weakness(cell: str, place: str) -> str | None:
    """Return a CWE id in its usual spelling. Of several, the first counts."""
    if found := _CWE.search(cell):
        return f"CWE-{found[1]}"
    if cell.lower() not in _NOTHING | _UNNAMED_WEAKNESSES:
        raise GitvecError(f"{place}: the weakness {cell!r} is not a CWE id; write it like CWE-79, or leave it empty")
    return None


def _number(cell: str) -> float | None:
    if not (found := _NUMBER.fullmatch(cell)):
        return None
    value = float(found[1].replace(",", "."))
    return round(value / 100, 12) if found[2] else value
