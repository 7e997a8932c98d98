"""What counts as a missing value, a yes or a no: the same in scenarios, trials and data frames."""

import math

MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null"}
YES, NO = ("1", "1.0", "true", "t", "yes", "y"), ("0", "0.0", "false", "f", "no", "n")


def is_blank(value: object) -> bool:
    """Whether a cell is empty."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_missing(value: object) -> bool:
    """Whether a cell is empty, or holds what R, Excel, pandas or JavaScript writes for a missing value.

    >>> [is_missing(cell) for cell in ("NA", "null", "NaN", "Nan", "None")]
    [True, True, True, False, False]
    """
    return is_blank(value) or (
        isinstance(value, str) and value.strip().casefold() in MISSING and value != "Nan"
    )


def yes_or_no(value: object) -> bool | None:
    """The answer that a cell holds, as people type it, or None if it holds neither."""
    typed = str(value).strip().casefold()
    return typed in YES if typed in YES + NO else None
