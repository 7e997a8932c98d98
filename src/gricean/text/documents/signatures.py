"""The parts of a message that are not speech: its greeting, its signature and its disclaimers."""

import re
from collections.abc import Sequence

MAX_SIGNATURE = 600
"""Characters. What follows a sign-off is speech if there is more of it than this, disclaimers aside."""

_WORD = r"(?:[A-ZÀ-Þ][\w'’-]*|[A-Z]\.|(?:Dr|Mr|Mrs|Ms|Prof)\.|van|von|de|der|la|&|and)"
_NAME = rf"{_WORD}(?: {_WORD}){{0,4}}(?: x+)?"
_SIGN_OFF = re.compile(
    r"(?i:(?:(?:many |with )?thanks?(?: you)?(?: again| in advance)? (?:and|&) )?"
    r"(?:(?:with |very )?(?:best|kind(?:est)?|warm(?:est)?|good) (?:regards|wishes)|regards|rgds|br|best"
    r"|all the best|(?:yours )?(?:sincerely|faithfully|truly)|(?:sincerely |respectfully )?yours|respectfully"
    r"|cordially|warmly|cheers|take care|(?:talk|speak) soon|(?:many |with )?thanks(?: again| in advance)?"
    r"|thank you(?: in advance)?|thx|ta|tia|love|have a \w+ (?:day|evening|week|weekend)))"
    rf"(?:[,.!]*|(?:,| [-–—]|[.!]) (?P<name>{_NAME}))"
)
_NAME_LINE = re.compile(
    rf"[-–—~/]* ?(?P<name>{_NAME})(?: ?[,|·•(] ?[^!?]{{1,100}}(?<![a-z]{{4}}\.)| [-–—] .+)?"
)
_EXCLAMATION = re.compile(
    r"(?i)\b(?:great|good|nice|well|brilliant|awesome|amazing|perfect|wonderful|fantastic|excellent|lovely"
    r"|bravo|genius|classic|wow|yeah|yes|no|not|never|thanks?|best|worst|love|so|just|avoid|terrible|awful"
    r"|oh|sure|honestly|seriously|anyway|also|however|lol|stars?|pros|cons|update|edit)\b"
)
_CONTACT = re.compile(r"\w@\w|https?://|www\.|\w\.(?:com|org|net)\b|\d[\d ().-]{6}\d")
_DEVICE = re.compile(
    r"(?i)\W{0,3}(?:sent (?:from|via|with|using) (?:my |a )?[\w ]{,25}?"
    r"(?:phone|ipad|android|galaxy|mobile|device|mail|outlook|blackberry|superhuman)|get outlook for)\b.{,80}"
)
_POSTSCRIPT = re.compile(r"(?i)p\.? ?(?:p\.? ?)?s\b")
_GREETING = re.compile(
    r"(?i:hi|hello|hey|dear|good (?:morning|afternoon|evening)|to whom it may concern)"
    rf"(?:(?: [\w/.'’-]+){{,4}}[,:]|(?: {_NAME}| there| team| all)?[.!]?)"
)
_FORM_LABEL = re.compile(
    r"(?i)(?:your )?(?:name|e-?mail|phone|subject|message|comments?|description|details):?"
)
_DISCLAIMER = re.compile(
    r"(?i)intended (?:\w+ ){,2}(?:recipient|addressee"
    r"|for the (?:\w+ ){,3}(?:use|person|individual|addressee))"
    r"|\b(?:this|the contents? of this) (?:e-?mail|message|communication|transmission)\b.{,160}?"
    r"(?:confidential|privileged|in error|virus|malware|originated|outside|external|was sent to|scanned"
    r"|monitored|does not constitute|automatically|disclos|public record|legal advice|is a service)"
    r"|before (?:you )?print|print this (?:e-?mail|message)|registered (?:in [\w ]{,30}(?:\W|$)|office)"
    r"|(?:company|charity|vat|registration) (?:no\b|number)|authori[sz]ed and regulated|all rights reserved"
    r"|(?:views|opinions) (?:\w+ ){,3}(?:expressed|presented)|accepts? no (?:liability|responsibility)"
    r"|you(?: are|'re|’re)? receiv(?:ing|ed) this|to unsubscribe|unsubscribe (?:here|[|·•]|from this)"
    r"|[|·•] unsubscribe|(?:do not|don't) click (?:on )?(?:any )?links|you don't often get e-?mail"
    r"|virus-free|no virus found|(?:type your reply|reply) above this line"
    r"|^\W*(?:confidentiality (?:notice|note|statement)|(?:legal )?disclaimer\W*$"
    r"|external (?:e-?mail|sender)\W)"
    r"|^(?:\W{,5}(?:warning|caution)\W+|[^\w\s]{1,5} ?)external\b|will never ask (?:you )?for"
    r"|nothing in this (?:e-?mail|message|communication)"
)
_FIRST_PERSON = re.compile(r"\b(?:[Ii]|[Mm]y|me)\b(?!\.e)")


def speech(lines: Sequence[str]) -> list[str]:
    """The lines that a writer says to the reader. If there would be none, all of them.

    >>> speech(["Hi Sam,", "It broke.", "Thanks,", "Ann Lee", "Acme Ltd", "P.S. Thanks for nothing."])
    ['It broke.', 'P.S. Thanks for nothing.']
    """
    body = [line for line in lines if not _is_boilerplate(line)]
    if body and _GREETING.fullmatch(body[0]):
        del body[0]
    end = next((n for n in range(1, len(body)) if _POSTSCRIPT.match(body[n])), len(body))
    said = body[: _signature_start(body[:end])] + body[end:][: _signature_start(body[end:])]
    return said or list(lines)


def _is_boilerplate(line: str) -> bool:
    """A customer may use a disclaimer's words, but speaks of "I" and "my"."""
    if _DEVICE.fullmatch(line) or _FORM_LABEL.fullmatch(line):
        return True
    return bool(_DISCLAIMER.search(line)) and not _FIRST_PERSON.search(line)


def _signature_start(lines: Sequence[str]) -> int:
    """The first line, after the very first, from which the rest could be a signature."""
    start, size = len(lines), 0
    for place in range(len(lines) - 1, 0, -1):
        if (size := size + len(lines[place])) > MAX_SIGNATURE:
            break
        if _opens_signature(lines[place], lines[place + 1 :]):
            start = place
    return start


def _opens_signature(line: str, rest: Sequence[str]) -> bool:
    if sign_off := _SIGN_OFF.fullmatch(line):
        return bool(sign_off["name"]) or not rest or not _is_prose(rest[0])
    if line == "--":
        return True
    if line.endswith(",") and line.count(" ") < 4:  # a sign-off in other words
        return bool(rest) and not _is_prose(rest[0])
    if not (named := _NAME_LINE.fullmatch(line)) or _EXCLAMATION.search(named["name"]):
        return False
    # After a name, a sentence is a motto only if it stands among contact details or in quotation marks.
    prose = [n for n, each in enumerate(rest) if _is_prose(each) and each[0] not in "\"“'\u2018"]
    if any(_FIRST_PERSON.search(rest[n]) for n in prose):
        return False
    return not prose or any(map(_CONTACT.search, [line, *rest[: prose[0]]]))


def _is_prose(line: str) -> bool:
    """Whether a line reads as a sentence, and not as a name, a title or an address."""
    if _NAME_LINE.fullmatch(line) and not _EXCLAMATION.search(line):
        return False
    lower_case = sum(word.islower() for word in line.split())
    if _CONTACT.search(line):
        return lower_case > 7
    return lower_case > 3 or bool(_EXCLAMATION.search(line)) or line.endswith(("!", "?"))
