"""What a remark without candidates means: in a small language model's words, or abstractly."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from gricean.text.backends.causal import LocalModel
from gricean.text.backends.weights import masked
from gricean.text.listeners.prompted import DEFAULT_MODEL, REVISIONS
from gricean.text.resources import Resources
from gricean.text.settings import Settings

ABSTRACT_MEANINGS = {
    "literal": "what was said",
    "irony": "the opposite of what was said",
    "hyperbole": "less than what was said",
    "understatement": "more than what was said",
    "metaphor": "something like what was said",
    "indirect": "something hinted at by what was said",
}

MAX_TOKENS = 40
ATTEMPTS = 2


class Prompt(NamedTuple):
    """How to ask for one strategy's paraphrase. Each example is a story, speaker, utterance and meaning.

    Each attempt has an opening. Unless that is empty, the reply begins with the speaker's name and it: left
    to itself, a small model rewords sarcasm as praise.
    """

    instruction: str
    examples: tuple[tuple[str, str, str, str], ...]
    openings: tuple[str, str] = ("", "means that")


PROMPTS = {
    "irony": Prompt(
        "This is sarcastic. Say what is really meant.",
        (
            ("Ravi drops the tray.", "Ann", "Very graceful.", "Ann thinks Ravi is clumsy."),
            ("", "Someone", "Love how the zip broke on day one.", "The speaker hates that the zip broke."),
            ("", "Someone", "the council is doing a cracking job", "The council is doing a bad job."),
            ("Kim wins the final.", "Eve", "You're useless at this.", "Kim is very good at this."),
            ("", "Someone", "Can't wait for my root canal!", "The speaker is dreading the root canal."),
            ("", "Someone", "Because shouting always helps", "Shouting does not help."),
            ("", "Someone", "Late again? I'm shocked.", "The speaker is not surprised that they are late."),
        ),
        ("does not really", ""),
    ),
    "hyperbole": Prompt(
        "This is exaggerated. Say it without the exaggeration.",
        (
            ("", "Someone", "My inbox has a billion emails.", "The speaker has a lot of emails."),
            ("Tom lifts the case.", "Tom", "This weighs a ton.", "The case is very heavy."),
            ("", "Someone", "I died when she read it out", "The speaker was very embarrassed."),
        ),
    ),
    "understatement": Prompt(
        "This is understated. Say how extreme it really is.",
        (
            ("The cellar is flooded.", "Tom", "It's a bit damp.", "The cellar is extremely wet."),
            ("Ida wins by a mile.", "Max", "Not bad.", "Max thinks Ida did brilliantly."),
            ("", "Someone", "Losing my passport wasn't ideal.", "Losing the passport was a disaster."),
        ),
    ),
    "metaphor": Prompt(
        "This is a metaphor. Say the point without the image.",
        (
            ("Ola is asked about her aunt.", "Ola", "She's a rock.", "Ola's aunt is very dependable."),
            ("", "Someone", "This office is a fridge.", "The office is very cold."),
            ("Lee reads the contract.", "Lee", "It's a maze.", "The contract is hard to follow."),
        ),
    ),
    "indirect": Prompt(
        "This is a hint. Say what the speaker really wants or thinks.",
        (
            ("Lee's radio is on.", "Mia", "I have an exam tomorrow.", "Mia wants Lee to turn the radio off."),
            ("Jo asks Sam to the pub.", "Sam", "I'm up at five.", "Sam will not come to the pub."),
            ("", "Someone", "A reply would be nice.", "The speaker wants a reply."),
            ("Al asks Bo if she is hungry.", "Bo", "I missed lunch.", "Bo is hungry."),
        ),
    ),
}


class Request(NamedTuple):
    strategy: str
    story: str
    speaker: str
    utterance: str
    attempt: int = 0


def abstract_meaning(strategy: str) -> str:
    """What any remark means under this strategy, which may be a user's own."""
    return ABSTRACT_MEANINGS.get(strategy, f"what was meant by this {strategy}")


class Paraphraser:
    """Proposes meanings. It does not judge them: the listener does."""

    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._settings, self._resources = settings, resources

    def propose(self, requests: Sequence[Request]) -> list[str]:
        """A meaning for each request, or "" where the generator gave no whole sentence."""
        scope = f"paraphrase {self._model.identity} {PROMPTS} {MAX_TOKENS}"
        texts = (text.strip(' "“”') for text in self._resources.cache.fetch(scope, requests, self._write))
        return [text if text.endswith((".", "!", "?")) else "" for text in texts]

    def _write(self, requests: list[Request]) -> Iterator[tuple[Request, str]]:
        for strategy, group in groupby(sorted(requests), lambda request: request.strategy):
            prompt, alike = _prompt_for(strategy), list(group)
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

    @cached_property
    def _model(self) -> LocalModel:
        settings = self._settings
        name = settings.generator or DEFAULT_MODEL
        return self._resources.shared(
            LocalModel, name, settings.device, settings.precision, REVISIONS.get(name)
        )


def _prompt_for(strategy: str) -> Prompt:
    """A user's own strategy is shown one example of each built-in one."""
    examples = tuple(prompt.examples[0] for prompt in PROMPTS.values())
    return PROMPTS.get(strategy) or Prompt("This is not meant literally. Say what is meant.", examples)


def _turn(story: str, speaker: str, utterance: str, prompt: Prompt) -> str:
    return f'{story}\n{speaker} says: "{masked(utterance)}"\n{prompt.instruction}'.lstrip()


def _opening(request: Request, prompt: Prompt) -> str:
    subject = "The speaker" if request.speaker == "Someone" else request.speaker
    return (words := prompt.openings[request.attempt]) and f"{subject} {words}"
