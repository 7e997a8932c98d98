"""A document as its writer's own sentences, apart from the messages that it quotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gricean.text.documents.markup import plain_text
from gricean.text.documents.signatures import speech
from gricean.text.scenarios.sentences import sentences

MAX_SENTENCE = 400
"""Characters. A longer sentence is read in parts."""
WRAPPED = range(45, 101)
"""The lengths at which mail programs wrap lines."""
MAX_HEADER_LINE = 200
"""The parser's patterns take quadratic time in a line, so they see only its start."""

_QUOTE_MARKS = re.compile(r"(?:>(?=[ >A-Za-z]|$) ?)+")
_EVIDENT_HEADER = re.compile(r"(?i)wrote:|original message|subject:|sent:|\w@\w")
_HEADER_FIELD = re.compile(r"(?i)\W*(?:from|sent|to|cc|date|subject|importance|reply-to):")
_FORWARDED = re.compile(r"(?i)\W*(?:begin )?forwarded message\W*")
_NO_WORD = re.compile(r"\W*(?:https?://|www\.)|[^@]*@|\[[-A-Z0-9#]*\]$")
_STARTS_ANEW = re.compile(r"[-*•] |\d{1,2}[.)] |[-–—~]+ ?[A-Z]|--$")


class Message(NamedTuple):
    """The writer's `sentences`, and those of the latest message that is `quoted`."""

    sentences: list[str]
    quoted: list[str]


def message_of(document: str) -> Message:
    r"""A document without its markup, greeting, signature and disclaimers.

    >>> message_of("It came. Thanks!\n\nBest,\nAnn\n\nOn 3 May, Ann wrote:\n> Great service.")
    Message(sentences=['It came.', 'Thanks!'], quoted=['Great service.'])
    """
    own, quoted = _split(plain_text(document).split("\n"))
    return Message(_sentences(own), _sentences(_split(quoted)[0]))


def has_words(text: str) -> bool:
    """Whether there is a letter outside links, addresses and codes."""
    words = (word for word in text.split() if not _NO_WORD.match(word))
    return any(letter.isalpha() for word in words for letter in word)


def _split(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The writer's own lines, and the quoted ones with one level of marks taken off."""
    own: list[str] = []
    quoted: list[str] = []
    headers, place = _headers(lines), 0
    while place < len(lines):
        line = lines[place]
        if _QUOTE_MARKS.match(line):
            quoted.append(line[1:].lstrip())
            own.append("")
        elif place not in headers and not _FORWARDED.fullmatch(line):
            own.append(line)
        else:
            after = place + 1
            while after < len(lines) and (after in headers or not lines[after]):
                after += 1
            is_own_header = _HEADER_FIELD.match(line) and not any(map(has_words, own)) and not quoted
            if not is_own_header and not (after < len(lines) and _QUOTE_MARKS.match(lines[after])):
                return own, [*quoted, *lines[after:]]  # without marks, all that follows is quoted
            place = after - 1
        place += 1
    return own, quoted


def _headers(lines: Sequence[str]) -> set[int]:
    """The numbers of the lines that introduce a message, such as "On Monday, Ann wrote:"."""
    found: set[int] = set()
    first = position = 0
    text = "\n".join(line[:MAX_HEADER_LINE] for line in lines) if len(lines) > 1 else ""
    for header in _header_pattern().finditer(text) if _EVIDENT_HEADER.search(text) else ():
        first, position = first + text.count("\n", position, header.start()), header.start()
        parts = dict(enumerate(header[0].split("\n"), start=first))
        if any(map(_HEADER_FIELD.match, parts.values())):  # the pattern takes the lines on either side too
            parts = {n: part for n, part in parts.items() if _HEADER_FIELD.match(part)}
        elif len(parts) > 1 and parts[max(parts)].startswith("On "):
            del parts[first]
        if any(map(_EVIDENT_HEADER.search, parts.values())):  # "From: Leeds", "To: York" is a booking
            found.update(parts)
    return found


@cache
def _header_pattern() -> re.Pattern[str]:
    from mailparser_reply import EmailMessage

    pattern: re.Pattern[str] = EmailMessage("").HEADER_REGEX
    return pattern


def _sentences(lines: Iterable[str]) -> list[str]:
    said = speech([line for line in _unwrapped(lines) if line == "--" or any(map(str.isalnum, line))])
    return [sentence for line in said if has_words(line) for sentence in sentences(line, MAX_SENTENCE)]


def _unwrapped(lines: Iterable[str]) -> Iterator[str]:
    """The lines that hold anything, with those that a mail program has wrapped joined again."""
    parts: list[str] = []
    for line in [*lines, ""]:
        if parts and not (line and _goes_on(parts[-1], line)):
            yield " ".join(parts)
            parts = []
        parts += [line] if line else []


def _goes_on(previous: str, line: str) -> bool:
    if len(previous) not in WRAPPED or _STARTS_ANEW.match(line):
        return False
    if previous.endswith((".", "!", "?")):
        return len(line) in WRAPPED
    return len(line) in WRAPPED or line[0].islower() or line.endswith((".", "!", "?"))
