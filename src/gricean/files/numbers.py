"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
import unicodedata

_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?=[{mark}]?\d)(0|[1-9]\d{{0,29}}|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}}){{1,9}})?"
        rf"(?P<fraction>([{mark}]\d*)?([eE][+-]?\d{{1,3}})?)(?P<percent>\s?%)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_NEGATIVE = re.compile(r"^(?:\((\d+[.,][\d.,]+)\)|(\d+[.,][\d.,]+)-)$")  # as accountants write it


def number(text: str, mark: str) -> float | None:
    """The number that `text` spells with this decimal mark, if any. A code such as 007 is not a number.

    >>> number("1.234,5", ","), number("1,234", "."), number("0,975", "."), number("50%", ".")
    (1234.5, 1234, None, 0.5)
    """
    match = _PATTERNS[mark].fullmatch(_NEGATIVE.sub(r"-\1\2", _plain(text)))
    if match is None:
        return None
    digits = re.sub(rf"[^\d{mark}eE+-]", "", match[0]).replace(",", ".")
    if match["percent"]:
        return float(digits) / 100
    return float(digits) if match["fraction"] else int(digits)


def _plain(text: str) -> str:
    """With ordinary spaces, minus signs and digits. A superscript is not a digit."""
    letters = (
        letter if letter.isdigit() and not letter.isdecimal() else unicodedata.normalize("NFKC", letter)
        for letter in text
    )
    return (text if text.isascii() else "".join(letters).replace("−", "-")).strip()
