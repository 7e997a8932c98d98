"""Thresholds: the probability from which a strategy is flagged, whether or not it is the likeliest."""

from collections.abc import Mapping, Sequence
from numbers import Real

from gricean.core.errors import InputError, unknown
from gricean.files.headers import plain

Thresholds = Mapping[str, float]


def checked_thresholds(given: Thresholds | None, strategies: Sequence[str]) -> dict[str, float]:
    """The thresholds under their strategies' own spelling. Raises `InputError` for an unusable one."""
    if not isinstance(given, Mapping | None):
        raise InputError(f'threshold must name its strategy, as in {{"irony": 0.33}}, not {given!r:.60}.')
    figurative = {plain(name): name for name in strategies if name != "literal"}
    checked = {}
    for name, value in (given or {}).items():
        if plain(str(name)) not in figurative:
            raise InputError(f"threshold: {unknown('figurative strategy', name, figurative.values())}")
        checked[figurative[plain(name)]] = checked_share(f"The threshold of {name}", value)
    return checked


def checked_share(name: str, value: object) -> float:
    """The value as a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r:.60}.")
    return float(value)


def verdict(strategies: Mapping[str, float], thresholds: Thresholds) -> str:
    """The likeliest strategy that reaches its threshold, or else the likeliest of those that have none.

    >>> heard = {"literal": 0.6, "irony": 0.4}
    >>> verdict(heard, {}), verdict(heard, {"irony": 0.33})
    ('literal', 'irony')
    """
    reached = [name for name, threshold in thresholds.items() if strategies[name] >= threshold]
    return max(reached or [name for name in strategies if name not in thresholds], key=strategies.__getitem__)
