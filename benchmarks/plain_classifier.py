"""A plain classifier beside the default listener: RoBERTa-base, trained on the listener's own examples.

    python benchmarks/plain_classifier.py

It sees the storyless examples of the recipe's strategy stage once, learns its upper six layers in full, and
gets its thresholds in the same way. It has no meanings to offer, so only its strategies are scored.
"""

import random
import sys
from pathlib import Path

import numpy as np
import torch
from accuracy import banking77_test, isarcasm_test
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from gricean.text.backends.weights import masked
from gricean.text.evaluation.detection import detection
from gricean.text.scenarios.labels import verdicts
from gricean.text.strategies import STRATEGIES

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import recipe
import sources

MODEL, BATCH = "FacebookAI/roberta-base", 32

torch.manual_seed(0)
tokenizer = AutoTokenizer.from_pretrained(MODEL)
network = AutoModelForSequenceClassification.from_pretrained(MODEL, num_labels=len(STRATEGIES))


def logits_of(items):
    texts = [masked(item.utterance) for item in items]
    return network(**tokenizer(texts, padding=True, truncation=True, return_tensors="pt")).logits


def by_length(items):
    lengths = [len(tokens) for tokens in tokenizer([item.utterance for item in items])["input_ids"]]
    order = np.argsort(lengths, stable=True)
    return [order[start : start + BATCH] for start in range(0, len(order), BATCH)]


def train():
    chance = random.Random(0)
    examples = [example for example in recipe.strategy_examples() if not example.story]
    chance.shuffle(examples)
    batches = [[examples[n] for n in batch] for batch in by_length(examples)]
    chance.shuffle(batches)
    for part in (network.roberta.embeddings, network.roberta.encoder.layer[:6]):
        part.requires_grad_(False)
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, lr=6e-5, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 16, len(batches))
    for batch in batches:
        allowed = torch.tensor([[name in example.strategies for name in STRATEGIES] for example in batch])
        (-logits_of(batch).log_softmax(1).masked_fill(~allowed, -torch.inf).logsumexp(1).mean()).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()


@torch.no_grad()
def predicted(scenarios):
    logits = np.empty((len(scenarios), len(STRATEGIES)))
    for batch in by_length(scenarios):
        logits[batch] = logits_of([scenarios[n] for n in batch])
    return logits


if __name__ == "__main__":
    train()
    shifts = recipe.bias_shifts(predicted(sources.isarcasm("dev") + sources.hypo("dev")))
    for title, scenarios, strategy in [
        ("isarcasm", isarcasm_test(), "irony"),
        ("banking77", banking77_test(), "irony"),
        ("hypo", sources.hypo("test"), "hyperbole"),
    ]:
        logits, column = predicted(scenarios) + shifts, STRATEGIES.index(strategy)
        labels = np.array([verdicts(scenario, STRATEGIES)[strategy] for scenario in scenarios], dtype=float)
        probabilities = torch.tensor(logits).softmax(1)[:, column].numpy()
        pairs = np.unique([s.pair or str(n) for n, s in enumerate(scenarios)], return_inverse=True)[1]
        for name, figure in detection(
            labels, 1.0 * (logits.argmax(1) == column), probabilities, pairs, 0
        ).items():
            print(f"{title} {name}: {figure.value:.3f} [{figure.low:.3f}, {figure.high:.3f}]")
