"""What a figurative remark without candidates means, in a small language model's words."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gricean.text.backends.runtimes import Runtimes
from gricean.text.backends.weights import masked
from gricean.text.settings import Settings
from gricean.text.strategies import BUILT_IN, Strategy, strategy_named

MAX_TOKENS = 40
ATTEMPTS = 2


class Request(NamedTuple):
    """A remark to paraphrase under a strategy. Each attempt has its own opening."""

    strategy: str
    story: str
    speaker: str
    utterance: str
    attempt: int = 0


class Paraphraser:
    """Proposes meanings. It does not judge them: the listener does."""

    def __init__(self, settings: Settings, runtimes: Runtimes) -> None:
        self._cache, self._model = runtimes.cache, runtimes.local_model(settings, settings["generator"])

    def propose(self, requests: Sequence[Request]) -> list[str]:
        """A meaning for each request, or "" where the generator gave no whole sentence."""
        scope = f"paraphrase {self._model.identity} {BUILT_IN} {MAX_TOKENS}"
        texts = (text.strip(' "“”') for text in self._cache.fetch(scope, requests, self._write))
        return [text if text.endswith((".", "!", "?")) else "" for text in texts]

    def _write(self, requests: list[Request]) -> Iterator[tuple[Request, str]]:
        for strategy, group in groupby(sorted(requests), lambda request: request.strategy):
            prompt, alike = strategy_named(strategy), list(group)
            examples = [
                {"role": role, "content": content}
                for story, speaker, utterance, meaning in prompt.examples
                for role, content in (
                    ("user", _turn(story, speaker, utterance, prompt)),
                    ("assistant", meaning),
                )
            ]
            turns = (_turn(each.story, each.speaker, each.utterance, prompt) for each in alike)
            conversations = [[*examples, {"role": "user", "content": turn}] for turn in turns]
            openings = [_opening(request, prompt) for request in alike]
            yield from zip(alike, self._model.reply(conversations, MAX_TOKENS, openings), strict=True)


def _turn(story: str, speaker: str, utterance: str, prompt: Strategy) -> str:
    return f'{story}\n{speaker} says: "{masked(utterance)}"\n{prompt.instruction}'.lstrip()


def _opening(request: Request, prompt: Strategy) -> str:
    subject = "The speaker" if request.speaker == "Someone" else request.speaker
    return (words := prompt.openings[request.attempt]) and f"{subject} {words}"
