"""A causal language model on this machine."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from threading import RLock
from typing import Any

import numpy as np
import torch

from gricean.core.errors import GriceanError, InputError
from gricean.text.backends.chat import Chat, Conversation
from gricean.text.backends.hub import summary
from gricean.text.backends.language_model import (
    UTTERANCE_ENDS,
    UTTERANCE_TOKENS,
    Question,
    before_any,
    check_answered,
    seed_for,
)
from gricean.text.backends.loading import Checkpoint, choose_device, choose_precision
from gricean.text.backends.prefix_tree import shared_length
from gricean.text.backends.runners import LabelProjection, PlainRunner, Sequences, TreeRunner, tree_reach

CHARACTERS_AT_ONCE = 2_000_000
"""Prompts are tokenised and put in a tree so many characters at a time, which bounds memory."""

GENERATED_AT_ONCE = 64

BIDIRECTIONAL = ("bert-generation", "cpmant", "xlnet")
"""Like masked language models, these attend to later tokens, though transformers loads them as causal."""


class LocalModel:
    """Any causal model that transformers loads. The weights are read when first needed."""

    def __init__(
        self, name: str, device: str | None = None, precision: str | None = None, revision: str | None = None
    ) -> None:
        self.name = name
        self.checkpoint = Checkpoint(name, revision)
        self.device = choose_device(device)
        self.dtype = choose_precision(self.device, precision)
        self._lock = RLock()

    @property
    def identity(self) -> str:
        """Everything besides the request that affects an answer."""
        return f"{self.checkpoint.identity} {self.device.type} {self.dtype}"

    @cached_property
    def chat(self) -> Chat:
        return Chat(self.name, self.checkpoint.tokenizer)

    @cached_property
    def model(self) -> Any:
        from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForCausalLM

        config = self.checkpoint.config
        bidirectional = type(config) in MODEL_FOR_MASKED_LM_MAPPING or config.model_type in BIDIRECTIONAL
        if config.is_encoder_decoder or (bidirectional and not getattr(config, "is_decoder", False)):
            raise GriceanError(
                f"Cannot score with {self.name!r}: {config.model_type} is not a causal language model."
            )
        model = self.checkpoint.load(AutoModelForCausalLM, self.device, self.dtype)
        self.chat.special |= set(np.ravel(model.generation_config.eos_token_id or []).tolist())
        # Reset it, to drop the repetition penalties and sampling cut-offs that come with the model.
        model.generation_config = type(model.generation_config)()
        return model

    def choose(self, questions: Sequence[Question]) -> Iterator[tuple[Question, list[float]]]:
        """Each question, in any order, with the probabilities of its labels, renormalised."""
        kind = attrgetter("examples", "labels")
        for _, group in groupby(sorted(sorted(questions), key=kind), key=kind):
            alike = list(group)
            longest = max(len(question.prompt) for question in alike) + sum(map(len, alike[0].examples))
            size = 1 + CHARACTERS_AT_ONCE // (1 + longest)
            for start in range(0, len(alike), size):
                with self._running():
                    yield from self._choose(alike[start : start + size])

    def sample(self, openings: Sequence[str], seed: int) -> list[str]:
        """For each text that ends in an opening quotation mark, one utterance drawn at temperature 1."""
        generators = [np.random.default_rng(seed_for(seed, *opening)) for opening in enumerate(openings)]

        def draw(indices: Sequence[int], logits: torch.Tensor) -> torch.Tensor:
            cumulative = logits.softmax(-1).double().cumsum(-1)
            uniform = torch.tensor([[generators[index].random()] for index in indices], dtype=torch.float64)
            return torch.searchsorted(cumulative, uniform * cumulative[:, -1:], right=True)[:, 0]

        return self._generate(self.chat.texts(openings), draw, UTTERANCE_TOKENS, UTTERANCE_ENDS)

    def reply(
        self, conversations: Sequence[Conversation], max_tokens: int, openings: Sequence[str] = ()
    ) -> list[str]:
        """The first line of the greedy reply to each conversation. `openings` are how the replies begin."""
        if not conversations:
            return []
        starts = [self.chat.defuse(opening) for opening in openings] or [""] * len(conversations)
        prompts = [
            self.chat.conversations([c], start)[0] for c, start in zip(conversations, starts, strict=True)
        ]
        examples = self.chat.examples(conversations[0])
        rests = self._generate(prompts, lambda _, logits: logits.argmax(-1), max_tokens, "\n", examples)
        return [f"{start} {rest}" if start else rest for start, rest in zip(starts, rests, strict=True)]

    def likelihoods(self, opening: str, utterances: Sequence[str]) -> list[float]:
        """The mean log-probability of the tokens of each utterance and its closing mark."""
        alone, *texts = self.chat.texts([opening, *(f'{opening}{utterance}"' for utterance in utterances)])
        places = np.array(
            [
                (index, position - 1)
                for index, tokens in enumerate(texts)
                for position in range(max(1, shared_length([alone, tokens])), len(tokens))
            ]
        )
        targets = torch.tensor([texts[index][position + 1] for index, position in places])
        scores = np.empty(len(places))
        with self._running():
            for asked, logits in self._runner(texts).logits([tokens[:-1] for tokens in texts], places):
                scores[asked] = self._finite(logits).log_softmax(-1).gather(1, targets[asked, None])[:, 0]
        return list((np.bincount(places[:, 0], scores) / np.bincount(places[:, 0])).tolist())

    def _choose(self, questions: list[Question]) -> Iterator[tuple[Question, list[float]]]:
        """The answers to questions that have the same examples and the same labels."""
        names = questions[0].labels
        answered = self.chat.conversations([question.conversation for question in questions], names[0])
        prompts = [tokens[:-1] for tokens in answered]
        runner = self._runner(prompts)
        checked = np.array([question.checked for question in questions])
        project = LabelProjection(self.model.get_output_embeddings(), self.chat.label_tokens(names), checked)
        places = np.array([(index, len(tokens) - 1) for index, tokens in enumerate(prompts)])
        trunk = _shared(self.chat.examples(questions[0].conversation), prompts)
        for asked, logits in runner.logits(prompts, places, project, trunk):
            for index, row in zip(asked, self._finite(logits).double(), strict=True):
                if checked[index]:
                    likeliest = self.chat.decode([project.likeliest[index]])
                    check_answered(self.name, float((row[:-1] - row[-1]).exp().sum()), likeliest)
                yield questions[index], row[:-1].softmax(-1).tolist()

    def _generate(
        self,
        prompts: Sequences,
        pick: Callable[[Sequence[int], torch.Tensor], torch.Tensor],
        max_tokens: int,
        ends: str,
        examples: Sequence[int] = (),
    ) -> list[str]:
        written: list[list[int]] = [[] for _ in prompts]

        def text(index: int) -> str:
            return self.chat.decode(written[index]).lstrip()

        def take(index: int, token: int) -> int | None:
            if token in self.chat.special:
                return None
            written[index].append(token)
            return None if len(written[index]) >= max_tokens or set(ends) & set(text(index)) else token

        for start in range(0, len(prompts), GENERATED_AT_ONCE):
            batch = prompts[start : start + GENERATED_AT_ONCE]

            def step(rows: Sequence[int], logits: torch.Tensor, start: int = start) -> list[int | None]:
                indices = [start + row for row in rows]
                return list(map(take, indices, pick(indices, self._finite(logits)).tolist()))

            with self._running():
                self._runner(batch, max_tokens).extend(batch, step, max_tokens, _shared(examples, batch))
        return [before_any(text(index), ends) for index in range(len(prompts))]

    def _runner(self, sequences: Sequences, new_tokens: int = 0) -> PlainRunner:
        longest = max(map(len, sequences)) + new_tokens
        limit = getattr(self.checkpoint.config.get_text_config(), "max_position_embeddings", None) or 0
        if longest > limit > 0:
            raise InputError(
                f"The text is too long for {self.name!r}: it needs {longest:,} tokens with its prompt, "
                f"and the model reads {limit:,} at most."
            )
        return self._tree if longest <= tree_reach(self.model) else PlainRunner(self.model)

    @cached_property
    def _tree(self) -> TreeRunner:
        return TreeRunner(self.model)

    def _finite(self, logits: torch.Tensor) -> torch.Tensor:
        if not logits.amax(-1).isfinite().all():
            raise GriceanError(
                f"Cannot score with {self.name!r}: its outputs are not finite in {self.dtype}."
            )
        return logits

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            with self._lock:  # a runner swaps the output layer while it runs
                yield
        except GriceanError:
            raise
        except Exception as error:  # from PyTorch or the model's own code; lack of memory, for one
            raise GriceanError(f"Cannot run {self.name!r} on {self.device}: {summary(error)}") from error


def _shared(start: Sequence[int], sequences: Sequences) -> int:
    """The length of the prefix that `start` and all the sequences share, less than any one's length."""
    return min(shared_length([list(start), *sequences]), min(map(len, sequences)) - 1)
