"""The tree scorer against plain padded batches, on every prompt of one scenario at the paper's settings.

    python benchmarks/language_model.py [--model NAME] [--precision float32] [--alternatives N]

The prompts are those of `rsa` and `rsa2` together. The baseline uses transformers directly, with the same
model, precision and prompts. It is timed on a random sample of the prompts and scaled up.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from gricean.text.backends.cache import Cache
from gricean.text.backends.causal import LocalModel
from gricean.text.backends.language_model import UTTERANCE_TOKENS
from gricean.text.backends.prefix_tree import PrefixTree
from gricean.text.prompted.alternatives import Alternatives
from gricean.text.prompted.prompts import Prompts
from gricean.text.prompted.questions import Questionnaire
from gricean.text.scenarios.scenario import Scenario

SCENARIO = Scenario(
    context="Mara is back from a conference. Two of her flights were cancelled, she slept on an airport "
    "bench, and her suitcase went to Oslo. A colleague asks how the journey was.",
    speaker="Mara",
    utterance="What a smooth trip.",
    meanings=(
        "The journey went well.",
        "The journey went badly.",
        "Mara would like to visit Oslo.",
        "Mara needs to water her plants.",
    ),
    intended="The journey went badly.",
)
BATCH_SIZE = 8


class Recorder:
    """Stands for a model, to collect the questions that a listener asks."""

    identity = "recorder"

    def __init__(self):
        self.questions = []

    def choose(self, questions):
        self.questions += questions
        return ((question, [1.0] * len(question.labels)) for question in questions)


def all_questions(model, alternatives):
    prompts, cache, recorder = Prompts.read(), Cache(persistent=False), Recorder()
    utterances = list(Alternatives(model, cache, prompts.alternatives, 0).draw(SCENARIO, alternatives, False))
    ask = Questionnaire(recorder, cache, prompts, orders=10, seed=0)
    ask.prior(SCENARIO), ask.strategies(SCENARIO), ask.meanings(SCENARIO, utterances)
    for strategy in prompts.strategies:
        ask.meanings_under(strategy, SCENARIO, utterances)
    return recorder.questions


def tokens_of(model, questions):
    answered = model.chat.conversations([question.conversation for question in questions], "1")
    return [tokens[:-1] for tokens in answered]


@torch.inference_mode()
def padded_batches(model, questions):
    """The usual way, done well: sorted by length, padded on the left, with logits for the last token only."""
    prompts, answers = dict(zip(questions, tokens_of(model, questions), strict=True)), {}
    ordered = sorted(questions, key=lambda question: len(prompts[question]))
    for start in range(0, len(ordered), BATCH_SIZE):
        batch = ordered[start : start + BATCH_SIZE]
        width = len(prompts[batch[-1]])
        tokens = torch.tensor([[-1] * (width - len(prompts[one])) + prompts[one] for one in batch]).to(
            model.device
        )
        mask = (tokens >= 0).long()
        logits = model.model(
            tokens.clamp(min=0),
            attention_mask=mask,
            position_ids=(mask.cumsum(-1) - 1).clamp(min=0),
            logits_to_keep=1,
            use_cache=False,
        ).logits[:, -1]
        for question, row in zip(batch, logits, strict=True):
            answers[question] = row[model.chat.label_tokens(question.labels)].float().softmax(-1).tolist()
    return answers


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_gigabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def largest_difference(first, second):
    return max(np.abs(np.subtract(first[question], second[question])).max() for question in second)


def command_seconds(options, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "scenario.jsonl")
        file.write_text(json.dumps(SCENARIO.model_dump(exclude_defaults=True)))
        command = [
            Path(sys.executable).with_name("gricean"),
            *arguments,
            file,
            "--model",
            options.model,
            "--no-cache",
        ]
        command += ["--precision", options.precision] if options.precision else []
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--precision", choices=["float32", "bfloat16"])
    parser.add_argument("--alternatives", type=int, default=50)
    parser.add_argument("--sample", type=int, default=32, help="prompts to time the baseline on")
    parser.add_argument("--no-command", action="store_true", help="do not time the command line")
    options = parser.parse_args()

    model = LocalModel(options.model, precision=options.precision)
    model.chat.texts([""])  # imports transformers, which belongs to neither the model nor the scorer
    loaded = peak_gigabytes() + model.model.get_memory_footprint() / 1e9
    sampling, questions = timed(lambda: all_questions(model, options.alternatives))
    tree, answers = timed(lambda: dict(model.choose(questions)))
    extra = peak_gigabytes() - loaded

    sample = random.Random(0).sample(questions, min(options.sample, len(questions)))
    padded_batches(model, sample[:1])
    seconds, plain_answers = timed(lambda: padded_batches(model, sample))
    plain = seconds * len(questions) / len(sample)
    prompts = tokens_of(model, questions)
    print(f"{options.model}, {model.dtype}, {model.device}, {torch.get_num_threads()} threads")
    print(f"prompts              {len(questions):,}")
    print(f"tokens               {sum(map(len, prompts)):,}, in the tree {len(PrefixTree(prompts)):,}")
    print(f"sampling             {sampling:.1f} s, up to {UTTERANCE_TOKENS} tokens each")
    print(f"scoring              tree {tree:.1f} s, padded batches {plain:.0f} s: {plain / tree:.1f}x")
    print(f"memory beyond model  {extra:.2f} GB at the peak, loading included")

    if not options.no_command:
        methods = ["--method", "rsa", "--method", "rsa2", "--alternatives", str(options.alternatives)]
        whole = command_seconds(options, "evaluate", *methods)
        baseline = max(whole - tree, 0) + plain  # the same start-up, loading and sampling
        ratio = baseline / whole
        print(f"whole command        {whole:.1f} s, with padded batches {baseline:.0f} s: {ratio:.1f}x")

    print("largest difference in one prompt's probabilities, on the sample")
    print(f"  other neighbours   {largest_difference(answers, dict(model.choose(sample))):.1e}")
    print(f"  padded batches     {largest_difference(answers, plain_answers):.1e}")
    if model.dtype != torch.float32:
        exact = dict(LocalModel(options.model, precision="float32").choose(sample))
        print(f"  float32            {largest_difference(answers, exact):.1e}")


if __name__ == "__main__":
    main()
