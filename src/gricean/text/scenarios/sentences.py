"""Splitting a text into sentences, each with its surrounding text, or into passages."""

import textwrap
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

REACH = 2000


def in_context(text: str) -> Iterator[tuple[str, str, str]]:
    """(before, sentence, after) for each sentence.

    Either side holds the whole sentences within `REACH` characters, and at least the neighbouring one, so
    that the work grows with the length of the text and not with its square.

    >>> list(in_context("It broke in a day. Great value!"))
    [('', 'It broke in a day.', 'Great value!'), ('It broke in a day.', 'Great value!', '')]
    """
    bounds = _boundaries(text)
    last = len(bounds) - 1
    if last > 2 and max(bounds[-2], len(text) - bounds[1]) > REACH:
        warnings.warn(
            f"In a long text, each sentence is read with {REACH:,} characters on either side.", stacklevel=1
        )
    for index in range(last):
        start, end = bounds[index], bounds[index + 1]
        first = min(bisect_left(bounds, start - REACH), max(index - 1, 0))
        final = max(bisect_right(bounds, end + REACH) - 1, min(index + 2, last))
        yield text[bounds[first] : start].strip(), text[start:end].strip(), text[end : bounds[final]].strip()


def passages(text: str, size: int) -> list[str]:
    """The text in order, in runs of whole sentences of up to `size` characters. A longer sentence is split.

    >>> passages("It broke. I cried. Great value!", 20)
    ['It broke. I cried.', 'Great value!']
    """
    found = sentences(text, size)
    return [" ".join(found[run.start : run.stop]) for run in runs(found, size)]


def runs(sentences: Sequence[str], size: int) -> list[range]:
    """The sentences' numbers, in runs of up to `size` characters."""
    starts, room = [], 0
    for number, sentence in enumerate(sentences):
        if len(sentence) >= room:
            starts.append(number)
            room = size + 1
        room -= len(sentence) + 1
    return [range(*ends) for ends in pairwise([*starts, len(sentences)])]


def sentences(text: str, size: int) -> list[str]:
    """The sentences in order. One of more than `size` characters is split between words."""
    spans = pairwise(_boundaries(text))
    return [piece for start, end in spans for piece in textwrap.wrap(text[start:end], size)]


def _boundaries(text: str) -> list[int]:
    """Where sentences start, and the end. Stray punctuation stays with its sentence, and nothing is lost."""
    spans = sentencex.get_sentence_boundaries("en", text)
    starts = [span["start_index"] for span in spans if any(map(str.isalnum, span["text"]))]
    return [0, *starts[1:], len(text)]
