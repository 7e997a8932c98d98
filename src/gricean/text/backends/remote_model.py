"""A language model behind an OpenAI-compatible server."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from statistics import fmean
from typing import Any

from gricean.core.errors import GriceanError, InputError, listing
from gricean.text.backends.http_client import RefusalError, Server
from gricean.text.backends.language_model import (
    UTTERANCE_ENDS,
    UTTERANCE_TOKENS,
    Question,
    as_text,
    before_any,
    check_answered,
    seed_for,
)
from gricean.text.backends.prefix_tree import shared_length

TOP_LOGPROBS = 20  # the most that OpenAI and Ollama give, and vLLM by default
REPLY_TOKENS = 2  # some models put a space before the label
OLLAMA_CONTEXT = 1500  # bytes that fit, with any template, in its smallest default of 2,048 tokens
VERY_UNLIKELY = -9999  # OpenAI's mark for a token without a log-probability

# The server's tokenizer is unknown, so whatever has the look of a control token is made harmless.
CONTROL = re.compile(r"<[^\s<>]{1,60}>|\[/?[A-Z_]{3,40}\]")

# A strict server refuses fields beyond OpenAI's. They go to the servers known to take them, by `owned_by`.
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}}
OLLAMA = "ollama"
CHAT_FIELDS: dict[str, Any] = {
    "vllm": NO_THINKING,
    "llamacpp": NO_THINKING,
    OLLAMA: {"reasoning_effort": "none"},
}
# Newer OpenAI models give log-probabilities only without reasoning, and hidden tokens count as reply.
NEWER_OPENAI_FIELDS = {"max_completion_tokens": 16, "reasoning_effort": "none"}
SAMPLING_FIELDS = {
    "vllm": {"top_k": -1, "min_p": 0, "repetition_penalty": 1},
    "llamacpp": {"top_k": 0, "min_p": 0, "repeat_penalty": 1},
}


class RemoteModel:
    """Questions go to chat completions, where the server applies the template; stories to completions."""

    def __init__(self, server: Server, name: str | None) -> None:
        self._server = server
        only = next(iter(server.models.values())) if len(server.models) == 1 else {}
        if name is None and not only:
            offer = f"It has {listing(server.models)}." if server.models else "It lists none."
            raise InputError(f"Name one of the models of {server.url} with --model. {offer}")
        self.name = name or str(only["id"])
        # llama.cpp answers to any name, and Ollama to one without its tag.
        card = server.models.get(self.name) or server.models.get(f"{self.name}:latest", only)
        self._owner = OLLAMA if any(map(_is_ollamas, server.models.values())) else str(card.get("owned_by"))
        self._chat_fields: dict[str, Any] = {"max_tokens": REPLY_TOKENS} | CHAT_FIELDS.get(self._owner, {})
        self._untruncated: set[tuple[int, int]] = set()
        # `created` is when the weights changed for Ollama, but the time of asking for vLLM and llama.cpp.
        known = ("id", "root", "meta", "created") if self._owner == OLLAMA else ("id", "root", "meta")
        self.identity = json.dumps([server.url, self.name, *map(card.get, known)], sort_keys=True)

    def choose(self, questions: Sequence[Question]) -> Iterator[tuple[Question, list[float]]]:
        """Each question with the probabilities of its labels, renormalised. Sorted to share prefixes."""
        ordered = sorted(questions, key=attrgetter("examples", "prompt"))
        return zip(ordered, self._server.map(self._choose, ordered), strict=True)

    def sample(self, openings: Sequence[str], seed: int) -> list[str]:
        """For each text that ends in an opening quotation mark, one utterance drawn at temperature 1."""
        advice = "Name a local --alternatives-model to sample the alternatives."
        if self._owner == OLLAMA:
            raise GriceanError(f"Ollama treats a story to continue as a question to answer. {advice}")

        def draw(numbered: tuple[int, str]) -> str:
            limits = {"max_tokens": UTTERANCE_TOKENS, "stop": list(UTTERANCE_ENDS)}
            reply = self._complete(numbered[1], **limits, seed=seed_for(seed, *numbered))
            text = _dig(reply, "choices", 0, "text")
            if not isinstance(text, str):
                raise GriceanError(f"{self._server.url} sent a completion with no text. {advice}")
            return before_any(text.lstrip(), UTTERANCE_ENDS)

        try:
            return list(self._server.map(draw, list(enumerate(openings))))
        except RefusalError as error:
            if error.status in (400, 404):  # as from a model that only chats
                raise GriceanError(f"{error} {advice}") from None
            raise

    def likelihoods(self, opening: str, utterances: Sequence[str]) -> list[float] | None:
        """The mean log-probability of the tokens of each utterance and its closing mark.

        That needs the log-probabilities of a prompt, which vLLM gives and most servers do not.
        """
        alone = [] if self._owner == "llamacpp" else self._echo(opening)
        if not alone:
            return None

        def score(utterance: str) -> float:
            echoed = self._echo(f'{opening}{utterance}"')
            start = max(1, shared_length([[token for token, _ in text] for text in (alone, echoed)]))
            logprobs = [logprob for _, logprob in echoed[start:]]
            if not logprobs or not all(map(_is_logprob, logprobs)):
                raise self._no_logprobs()
            return fmean(logprobs)

        return list(self._server.map(score, utterances))

    def _choose(self, question: Question) -> list[float]:
        body = {
            "model": self.name,
            "messages": [turn | {"content": _escaped(turn["content"])} for turn in question.conversation],
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": TOP_LOGPROBS,
        }
        reply = self._chat(body)
        if self._owner == OLLAMA:
            self._check_not_truncated(body, reply)
        top = self._first_word(reply)
        listed = [sum(p for token, p in top if token.strip() == label) for label in question.labels]
        if question.checked:
            likeliest, most = max(top, key=lambda entry: entry[1])
            check_answered(self.name, sum(listed) / most, likeliest)
        # An unlisted label is no likelier than the last listed token, nor than all unlisted ones together.
        bound = min(min(p for _, p in top), max(1 - sum(p for _, p in top), 1e-9))
        if len(top) == 1:  # that bound says next to nothing, so they share what is left
            bound /= max(listed.count(0), 1)
        weights = [p or bound for p in listed]
        return [weight / sum(weights) for weight in weights]

    def _chat(self, body: dict[str, Any]) -> Any:
        """The reply. A field that the server refuses is renamed or dropped, in later requests too."""
        fields = self._chat_fields
        while True:
            try:
                reply = self._server.call("chat/completions", body | fields)
            except RefusalError as error:
                if "max_tokens" in fields and "max_completion_tokens" in str(error):
                    fields = NEWER_OPENAI_FIELDS
                elif "top_logprobs" not in fields and "top_logprobs" in str(error):
                    fields = fields | {"top_logprobs": 5}
                elif "chat_template_kwargs" in fields and "chat_template" in str(error):
                    fields = {"max_tokens": REPLY_TOKENS}  # vLLM refuses it with Mistral's tokenizer
                else:
                    raise
            else:
                self._chat_fields = fields
                return reply

    def _check_not_truncated(self, body: dict[str, Any], reply: Any) -> None:
        """Detect that Ollama silently truncated the prompt: words added at its start then add no tokens."""
        first, *others = messages = body["messages"]
        size = sum(len(message["content"].encode()) for message in messages)
        kind = (hash(messages[-1]["content"][: 100 if others else 400]), size // 64)  # of one story
        if size < OLLAMA_CONTEXT or kind in self._untruncated:
            return
        longer = self._chat(body | {"messages": [first | {"content": "a " * 64 + first["content"]}, *others]})
        read, more = (_dig(each, "usage", "prompt_tokens") or 0 for each in (reply, longer))
        if not 32 <= more - read <= 160:  # either prompt may be the one that lost its start
            raise InputError(
                f"Ollama read only {read:,} tokens of a prompt of {size:,} bytes: that is at or past its "
                "context length. Raise OLLAMA_CONTEXT_LENGTH, or the model's num_ctx."
            )
        self._untruncated.add(kind)

    def _first_word(self, reply: Any) -> list[tuple[str, float]]:
        """The likeliest tokens, with their probabilities, at the reply's first place that is not blank."""
        places = _dig(reply, "choices", 0, "logprobs", "content")
        try:
            place = next((place for place in places if place["token"].strip()), places[0])
            entries = [(entry["token"], entry["logprob"]) for entry in place["top_logprobs"]]
        except (AttributeError, LookupError, TypeError):
            raise self._no_logprobs() from None
        top = [(str(token), math.exp(max(value, -700))) for token, value in entries if _is_logprob(value)]
        if not top:
            raise self._no_logprobs()
        return top

    def _echo(self, text: str) -> list[tuple[str, Any]]:
        """The tokens of a text with their log-probabilities, or nothing if the server does not give them."""
        try:
            reply = self._complete(text, max_tokens=1, echo=True, logprobs=1)
        except RefusalError as error:
            if error.status in (400, 422):
                return []
            raise
        echoed = _dig(reply, "choices", 0, "logprobs")
        tokens, logprobs = _dig(echoed, "tokens") or [], _dig(echoed, "token_logprobs") or []
        length = _dig(reply, "usage", "prompt_tokens")
        return list(zip(tokens, logprobs, strict=False))[:length] if length and len(tokens) >= length else []

    def _complete(self, prompt: str, **fields: Any) -> Any:
        body = {"model": self.name, "prompt": _escaped(prompt), "temperature": 1, "top_p": 1, **fields}
        return self._server.call("completions", body | SAMPLING_FIELDS.get(self._owner, {}))

    def _no_logprobs(self) -> GriceanError:
        return GriceanError(
            f"{self._server.url} replied without the log-probabilities that were asked for, so {self.name!r} "
            "cannot be scored there."
        )


def _is_ollamas(card: dict[str, Any]) -> bool:
    """Ollama names a model [[host/]namespace/]name:tag, and gives the namespace as its owner."""
    *path, name = str(card["id"]).split("/")
    return card.get("owned_by") == "library" or (":" in name and [card.get("owned_by")] == path[-1:])


def _escaped(text: str) -> str:
    return CONTROL.sub(lambda control: as_text(control[0]), text)


def _is_logprob(value: Any) -> bool:
    return isinstance(value, int | float) and VERY_UNLIKELY < value < 1e-3


def _dig(reply: Any, *path: str | int) -> Any:
    """The value at this path in a JSON reply, or None."""
    try:
        for step in path:
            reply = reply[step]
    except (LookupError, TypeError):
        return None
    return reply
