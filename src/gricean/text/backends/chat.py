"""From text to the tokens that a causal model should see."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from gricean.core.errors import GriceanError
from gricean.text.backends.language_model import as_text
from gricean.text.backends.prefix_tree import shared_length

Conversation = Sequence[Mapping[str, str]]

_NO_THINKING = {"enable_thinking": False, "thinking": False}

# Some templates print today's date, which would change the scores from day to day.
_FIXED_DATE = (
    "{% macro strftime_now(layout) %}{{ layout | replace('%Y', '2025') | replace('%m', '01') "
    "| replace('%d', '15') | replace('%B', 'January') | replace('%b', 'Jan') }}{% endmacro %}{{ '' }}"
)


class Chat:
    """A tokenizer that applies the chat template once, and never reads control tokens in a user's text."""

    def __init__(self, name: str, tokenizer: Any) -> None:
        self.name = name
        self.tokenizer = tokenizer
        added = tokenizer.added_tokens_decoder
        self.special = {number for number, token in added.items() if token.special}
        controls = [token.content for token in added.values() if token.special or token.content[0] in "<["]
        self._controls = re.compile("|".join(re.escape(text) for text in controls if len(text) > 1) or "(?!)")

    def texts(self, texts: Sequence[str]) -> list[list[int]]:
        """Plain texts for the model to continue, each after a start token if the model expects one."""
        start = [
            token for token in self.tokenizer("a")["input_ids"][:1] if token == self.tokenizer.bos_token_id
        ]
        return [start + tokens for tokens in self._encode([self.defuse(text) for text in texts])]

    def conversations(self, conversations: Sequence[Conversation], reply: str = "") -> list[list[int]]:
        """Conversations up to the model's turn, and then `reply`, tokenised together."""
        if not self.tokenizer.chat_template:
            reply = reply and f" {reply}"
            return self.texts([_transcript(conversation) + reply for conversation in conversations])
        prompts = self._render(conversations, add_generation_prompt=True)
        if reply:
            probe = [{"role": "user", "content": "?"}, {"role": "assistant", "content": reply}]
            opened = self._render([probe[:1]], add_generation_prompt=True)[0]
            if self._render([probe])[0].startswith(f"{opened} {reply}"):  # as Mistral's turns begin
                reply = f" {reply}"
        return self._encode([prompt + reply for prompt in prompts])

    def examples(self, conversation: Conversation) -> list[int]:
        """The tokens that stay the same whatever the last turn says."""
        *earlier, last = conversation
        probes = self.conversations([[*earlier, {**last, "content": text}] for text in "a1"])
        return probes[0][: shared_length(probes)]

    def label_tokens(self, labels: str) -> list[int]:
        """The token that tells each label from the others, when it follows a question as the reply."""
        question = [[{"role": "user", "content": "Which one?"}]]
        replies = [self.conversations(question, label)[0] for label in labels]
        tokens = [reply[-1] for reply in replies]
        if len(set(tokens)) < len(labels) or any(reply[:-1] != replies[0][:-1] for reply in replies):
            raise GriceanError(
                f"Cannot score with {self.name!r}: its tokenizer has no single token for each of the labels "
                f"{', '.join(labels)}."
            )
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _render(self, conversations: Sequence[Conversation], **options: bool) -> list[str]:
        safe = [
            [{**turn, "content": self.defuse(turn["content"])} for turn in turns] for turns in conversations
        ]
        try:
            template = _FIXED_DATE + self.tokenizer.get_chat_template()
            render = partial(self.tokenizer.apply_chat_template, chat_template=template, tokenize=False)
            return list(render(safe, **options, **_NO_THINKING))
        except Exception as error:
            raise GriceanError(f"The chat template of {self.name!r} failed: {error}") from error

    def _encode(self, texts: list[str]) -> list[list[int]]:
        encoded = self.tokenizer(texts, add_special_tokens=False, return_attention_mask=False, verbose=False)
        return list(encoded["input_ids"])

    def defuse(self, text: str) -> str:
        """The text with each control token respelled, so that it is read as text."""
        found = 1
        while found:  # one spelling may lie within another
            text, found = self._controls.subn(lambda control: as_text(control[0]), text)
        return text


def _transcript(conversation: Conversation) -> str:
    """A conversation as a document, for a base model."""
    turns = [
        f"Answer: {turn['content']}\n" if turn["role"] == "assistant" else turn["content"]
        for turn in conversation
    ]
    return "\n".join([*turns, "Answer:"])
