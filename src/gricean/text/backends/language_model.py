"""What the listeners need of a language model, and the rules that hold wherever it runs."""

import hashlib
import string
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple, Protocol

from gricean.core.errors import GriceanError, InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REVISIONS = {DEFAULT_MODEL: "31b70e2e869a7173562077fd711b654946d38674"}

MAX_OPTIONS = len(string.ascii_uppercase)
NEGLIGIBLE = 0.01
"""Labels that together have less than this share of the likeliest token's probability are not an answer."""

UTTERANCE_ENDS = '"”\n'
UTTERANCE_TOKENS = 40
"""A sampled utterance ends at its closing quotation mark, or after this many tokens."""


class Question(NamedTuple):
    """A multiple-choice prompt, with the one-character `labels` of its options.

    `examples` are earlier turns of the conversation: a prompt, its answer, a prompt, its answer.

    A `checked` question is an error if the model would not answer it with a label. One about a sampled
    alternative goes unchecked: a run should not end because the model would rather not discuss one odd
    sample.
    """

    prompt: str
    labels: str
    examples: tuple[str, ...] = ()
    checked: bool = True

    @property
    def conversation(self) -> list[dict[str, str]]:
        turns = zip(cycle(("user", "assistant")), (*self.examples, self.prompt))
        return [{"role": role, "content": content} for role, content in turns]


class LanguageModel(Protocol):
    """A model on this machine or on a server."""

    @property
    def identity(self) -> str:
        """Everything besides the request that affects an answer."""

    def choose(self, questions: Sequence[Question]) -> Iterator[tuple[Question, list[float]]]:
        """Each question, in any order, with the probabilities of its labels, renormalised."""

    def sample(self, openings: Sequence[str], seed: int) -> list[str]:
        """For each text that ends in an opening quotation mark, one utterance drawn at temperature 1."""

    def likelihoods(self, opening: str, utterances: Sequence[str]) -> list[float] | None:
        """The mean log-probability of the tokens of each utterance and its closing mark, if it can be had."""


def labels(options: int) -> str:
    """One character for each option. Past nine they are letters, because "10" begins with the token of "1".

    >>> labels(4), labels(12)
    ('1234', 'ABCDEFGHIJKL')
    """
    if options > MAX_OPTIONS:
        raise InputError(f"A language model can choose among {MAX_OPTIONS} options at most, not {options}.")
    return (string.digits[1:] if options <= 9 else string.ascii_uppercase)[:options]


def check_answered(model: str, share: float, likeliest: str) -> None:
    """Refuse to renormalise the labels of a model that is about to say something else.

    `share` is the labels' total probability divided by that of the likeliest token.
    """
    if share >= NEGLIGIBLE:
        return
    thinks = any(word in likeliest.lower() for word in ("think", "thought", "reason", "channel"))
    advice = (
        "Its thinking cannot be turned off; choose a model that answers at once."
        if thinks
        else "Choose an instruction-tuned model, and prompts that ask for the label alone."
    )
    raise GriceanError(
        f"Cannot score with {model!r}: it would begin its answer with {likeliest!r}, and the labels of the "
        f"options together are only {share:.2%} as likely. {advice}"
    )


def before_any(text: str, ends: str) -> str:
    """The text up to the first of these characters.

    >>> before_any(' Lovely." She left.', UTTERANCE_ENDS)
    'Lovely.'
    """
    for end in ends:
        text = text.partition(end)[0]
    return text.strip()


def seed_for(*parts: object) -> int:
    """A seed that depends on these values alone, and not on what was drawn before. It fits any server."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1


def as_text(control: str) -> str:
    """A control token's spelling with a zero-width space in it, which no tokenizer takes for that token."""
    return f"{control[0]}\N{ZERO WIDTH SPACE}{control[1:]}"
