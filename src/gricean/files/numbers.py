"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re

_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(0|[1-9]\d{{0,29}}|[1-9]\d{{0,2}}(?:[{other} '\xa0\u202f]\d{{3}}){{1,9}})?"
        rf"(?P<fraction>([{mark}]\d*)?([eE][+-]?\d{{1,3}})?)(?P<percent>\s?%)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def number(text: str, mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any. A code such as 007 is not a number.

    >>> number("1.234,5", ","), number("1,234", "."), number("0,975", "."), number("50%", ".")
    (1234.5, 1234, None, 0.5)
    """
    match = _PATTERNS[mark].fullmatch(text.strip().replace("−", "-"))
    if match is None:
        return None
    digits = re.sub(rf"[^\d{mark}eE+-]", "", match[0]).replace(",", ".")
    if match["percent"]:
        return float(digits) / 100
    return float(digits) if match["fraction"] else int(digits)
