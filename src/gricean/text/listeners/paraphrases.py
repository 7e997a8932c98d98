"""Candidate meanings for a remark that comes without any: a small language model proposes one a strategy."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from gricean.text.backends.causal import LocalModel
from gricean.text.listeners.prompted import DEFAULT_MODEL, REVISIONS
from gricean.text.resources import Resources
from gricean.text.scenario import Scenario
from gricean.text.settings import Settings

ABSTRACT_MEANINGS = {
    "literal": "what was said",
    "irony": "the opposite of what was said",
    "hyperbole": "less than what was said",
    "understatement": "more than what was said",
    "metaphor": "something like what was said",
    "indirect": "something hinted at by what was said",
}

REQUESTS = {
    "literal": "This is sincere. Say the same thing plainly.",
    "irony": "This is sarcastic. Say the opposite, which is what is meant.",
    "hyperbole": "This is exaggerated. Say it without the exaggeration.",
    "understatement": "This is understated. Say how extreme it really is.",
    "metaphor": "This is a metaphor. Say the point without the image.",
    "indirect": "This is a hint. Say what the speaker really wants or thinks.",
}

# Story, speaker, utterance, strategy, meaning.
EXAMPLES = (
    ("Ravi drops the tray.", "Ann", "Very graceful.", "irony", "Ravi is very clumsy."),
    ("", "Someone", "My inbox has a billion emails.", "hyperbole", "The speaker has a lot of emails."),
    (
        "Lee's radio is on.",
        "Mia",
        "I have an exam tomorrow.",
        "indirect",
        "Mia wants Lee to turn the radio off.",
    ),
    ("Ola is asked about her aunt.", "Ola", "She's a rock.", "metaphor", "Ola's aunt is very dependable."),
    (
        "",
        "Someone",
        "Love how the zip broke on day one.",
        "irony",
        "The speaker is annoyed that the zip broke.",
    ),
    ("The cellar is flooded.", "Tom", "It's a bit damp.", "understatement", "The cellar is extremely wet."),
    ("Jo serves a stew.", "Sam", "I love this!", "literal", "Sam likes the stew very much."),
    ("Kim wins the final.", "Eve", "You're useless at this.", "irony", "Kim is very good at this."),
)

MOST_TOKENS = 32

Request = tuple[str, str, str, str]


class Paraphraser:
    """Proposes meanings. It does not judge them: the listener does."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._settings, self._resources = settings, resources

    def propose(self, scenario: Scenario, story: str, strategies: Sequence[str]) -> list[str]:
        """What the remark would mean under each strategy, without repeats."""
        requests = [(story, scenario.speaker, scenario.utterance, strategy) for strategy in strategies]
        scope = f"paraphrase {self._model.identity} {REQUESTS} {EXAMPLES} {MOST_TOKENS}"
        proposed = self._resources.cache.fetch(scope, requests, self._write)
        return list(dict.fromkeys(text.strip(' "“”') or scenario.utterance for text in proposed))

    def _write(self, requests: list[Request]) -> Iterator[tuple[Request, str]]:
        examples = [
            {"role": role, "content": content}
            for *request, meaning in EXAMPLES
            for role, content in (("user", _prompt(*request)), ("assistant", meaning))
        ]
        conversations = [[*examples, {"role": "user", "content": _prompt(*request)}] for request in requests]
        return zip(requests, self._model.reply(conversations, MOST_TOKENS), strict=True)

    @cached_property
    def _model(self) -> LocalModel:
        settings = self._settings
        name = settings.generator or DEFAULT_MODEL
        return self._resources.shared(
            LocalModel, name, settings.device, settings.precision, REVISIONS.get(name)
        )


def _prompt(story: str, speaker: str, utterance: str, strategy: str) -> str:
    return f'{story}\n{speaker} says: "{utterance}"\n{REQUESTS[strategy]}'.lstrip()
