"""Splitting a text into sentences, each with its surrounding text, or into passages."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

import sentencex

NEIGHBOURS = 3


def in_context(text: str) -> Iterator[tuple[str, str, str]]:
    """(before, sentence, after) for each sentence.

    The two sides hold its `NEIGHBOURS`, of which one comes after it if the text allows. So every sentence
    costs the same, however long the text.

    >>> list(in_context("It broke in a day. Great value!"))
    [('', 'It broke in a day.', 'Great value!'), ('It broke in a day.', 'Great value!', '')]
    """
    bounds = _boundaries(text)
    count = len(bounds) - 1
    for index, (start, end) in enumerate(pairwise(bounds)):
        first = max(min(index + 1, count - 1) - NEIGHBOURS, 0)
        final = min(first + NEIGHBOURS + 1, count)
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
