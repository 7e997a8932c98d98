"""A text as a series of utterances, each with the rest as its story."""

import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import sentencex

REACH = 2000


def in_context(text: str) -> Iterator[tuple[str, str, str]]:
    """(before, sentence, after) for each sentence.

    Either side holds the whole sentences within `REACH` characters, and at least the neighbouring one, so
    that the work grows with the length of the text and not with its square.

    >>> list(in_context("It broke in a day. Great value!"))
    [('', 'It broke in a day.', 'Great value!'), ('It broke in a day.', 'Great value!', '')]
    """
    spans = sentencex.get_sentence_boundaries("en", text)
    # Stray punctuation stays with its sentence, and cutting only at starts loses no character.
    starts = [span["start_index"] for span in spans if any(map(str.isalnum, span["text"]))]
    cuts = [0, *starts[1:], len(text)]
    last = len(cuts) - 1
    if last > 2 and max(cuts[-2], len(text) - cuts[1]) > REACH:
        warnings.warn(
            f"In a long text, each sentence is read with {REACH:,} characters on either side.", stacklevel=1
        )
    for index in range(last):
        start, end = cuts[index], cuts[index + 1]
        first = min(bisect_left(cuts, start - REACH), max(index - 1, 0))
        final = max(bisect_right(cuts, end + REACH) - 1, min(index + 2, last))
        yield text[cuts[first] : start].strip(), text[start:end].strip(), text[end : cuts[final]].strip()
