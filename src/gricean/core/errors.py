"""The errors that gricean raises on purpose, and the wording that they share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice


class GriceanError(Exception):
    """A failure with a message meant for the user. The command line prints it and exits with 1."""


class InputError(GriceanError, ValueError):
    """A model, file or setting is wrong. The command line exits with 2."""


class LabelError(InputError, KeyError):
    """A label or a name is not among those declared."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes


class ImpossibleError(InputError):
    """The question conditions on something that has probability zero."""


class MissingExtraError(GriceanError, ImportError):
    """An optional dependency is not installed."""


def listing(labels: Iterable[object], most: int = 8) -> str:
    """The first few labels, for a message."""
    shown = [repr(label) for label in islice(labels, most + 1)]
    return ", ".join(shown[:most] + ["…"] * (len(shown) > most))


def unknown(kind: str, label: object, known: Iterable[object]) -> LabelError:
    """The error for a label that is not among `known`, with the nearest one if it looks like a typo.

    >>> print(unknown("utterance", "bleu", ["blue", "green"]))
    Unknown utterance 'bleu'. Did you mean 'blue'?
    """
    from difflib import get_close_matches

    spelled = {str(candidate).casefold(): candidate for candidate in known}
    numbers = [candidate for candidate in spelled.values() if isinstance(candidate, float)]
    if isinstance(label, float) and numbers:  # 0.3 is nearer to 0.30000000000000004 than to 0.9
        nearest: list[object] = [min(numbers, key=lambda number: abs(number - label))]
    else:
        nearest = [spelled[match] for match in get_close_matches(str(label).casefold(), spelled, n=1)]
    if nearest:
        return LabelError(f"Unknown {kind} {label!r}. Did you mean {nearest[0]!r}?")
    choices = f"Choose from {listing(spelled.values())}." if spelled else "None is declared."
    return LabelError(f"Unknown {kind} {label!r}. {choices}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into one line with the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, from gricean's [{extra}] extra. "
            f'In a clone of gricean, run: pip install ".[{extra}]"'
        ) from error
