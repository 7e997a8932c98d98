"""The layout of the paper's PragMega+ data: one row for each option, and the whole story in one cell."""

import re
from collections.abc import Sequence

from gricean.core.errors import InputError
from gricean.files.headers import Names
from gricean.files.source import Row

STORY = "complete_scenario"
_COLUMNS = Names(["label", "id", STORY, "utterance_intro", "options", "option_type", "is_correct"])

_QUESTION = re.compile(r"What (?:did|does) ([^?]{1,200}) want to convey\?")
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')
_TYPES = {  # by a word in the source's name for the type; the first that occurs decides
    "nonliteral": "non-literal",
    "literal": "literal",
    "sequitur": "non-sequitur",
    "associat": "overlap",
    "overlap": "overlap",
}
_MARKED = ("correct", "true", "1", "1.0", "yes")
_STRATEGIES = {"literal": "literal", "non-literal": "irony"}


def scenario_key(row: Row) -> tuple[str, str] | None:
    """What the rows of one scenario share, if the row is in this layout."""
    if "utterance" in row or STORY not in row:
        return None
    return str(row.get("id")), str(row[STORY])


def merged(rows: Sequence[Row]) -> Row:
    """The fields of the scenario that these rows describe. Its utterance is the story's last quotation."""
    options = list(map(_COLUMNS.respelled, rows))
    first = options[0]
    story = str(first[STORY])
    question = _QUESTION.search(story)
    story = story[: question.start()] if question else story
    quotations = list(_QUOTED.finditer(story))
    if not quotations:
        raise InputError("complete_scenario: it holds no utterance in quotation marks.")
    said = quotations[-1]
    context = story[: said.start()].rstrip(" :,")
    intro = str(first.get("utterance_intro") or "").strip(' :,"')
    if intro and context.endswith(intro) and context.removesuffix(intro).rstrip().endswith(tuple('.!?"”')):
        context = context.removesuffix(intro)  # a lead-in that starts its own sentence: "Simon answers"

    correct = [row for row in options if str(row.get("is_correct")).casefold() in _MARKED]
    if len(correct) != 1:
        count = f"{len(correct)} of the scenario's {len(options)} options"
        raise InputError(f"is_correct: {count} are marked, not 1.")
    return {
        "id": first.get("id"),
        **({"label": first["label"]} if "label" in first else {}),
        "context": context.strip(),
        "speaker": question[1] if question else None,
        "utterance": said[1],
        "after": story[said.end() :].lstrip(". ").strip(),
        "meanings": [row.get("options") for row in options],
        "meaning_types": [_type(row) for row in options],
        "intended": correct[0].get("options"),
        "strategy": _STRATEGIES.get(_type(correct[0])),
    }


def _type(row: Row) -> str:
    name = str(row.get("option_type") or "other")
    letters = re.sub("[^a-z]", "", name.casefold())
    return next((kind for word, kind in _TYPES.items() if word in letters), name)
