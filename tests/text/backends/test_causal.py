"""The local model against an oracle that gives transformers one whole prompt at a time."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import numpy as np
import pytest
import torch

from gricean.core.errors import GriceanError, InputError
from gricean.text.backends import causal
from gricean.text.backends.causal import LocalModel
from gricean.text.backends.language_model import Question, labels
from gricean.text.backends.runners import tree_reach
from gricean.text.interpreter import Interpreter
from gricean.text.methods import LANGUAGE_MODEL, METHODS

TREES = ["llama", "gpt2", "gemma2", "granite", "phi"]
OTHERS = ["mistral", "bloom", "lfm2", "mamba"]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPENING = 'The bus has left without Nina. Nina says, "'
EXAMPLES = ('Reply with a number.\n1. It is hot.\n2. It is cold.\nOmar says: "Brr."', "2")
QUESTIONS = [
    Question(
        "".join(f"{n}. {text}\n" for n, text in enumerate(order, 1)) + f'Nina says: "{said}"', "123", examples
    )
    for examples in (EXAMPLES, ())
    for order in list(permutations(["Nina is pleased.", "Nina wants a coat.", "Nina is cross."]))[:3]
    for said in ("What luck.", "What a lucky day this has been for me.", "No.")
]


def next_logits(model, tokens):
    return model.model(input_ids=torch.tensor([tokens]), use_cache=False).logits[0].float()


def alone(model, question):
    """Each label's probability as the end of its own complete text."""
    tokenizer = model.checkpoint.tokenizer
    if tokenizer.chat_template:
        prompt = tokenizer.apply_chat_template(
            question.conversation, tokenize=False, add_generation_prompt=True
        )
    else:
        prompt = f"{question.prompt}\nAnswer: "
    texts = [tokenizer.encode(prompt + label, add_special_tokens=False) for label in question.labels]
    return next_logits(model, texts[0][:-1])[-1, [text[-1] for text in texts]].softmax(-1).numpy()


def worst_error(model, questions, oracle=None):
    answers = dict(model.choose(questions))
    return max(abs(answers[question] - alone(oracle or model, question)).max() for question in questions)


def watch(model):
    """A list that gets, for each forward pass, the number of new tokens and the width of the mask."""
    passes = []

    def record(_, __, inputs):
        mask = inputs.get("attention_mask")
        passes.append((inputs["input_ids"].numel(), 0 if mask is None else mask.shape[-1]))

    model.model.register_forward_pre_hook(record, with_kwargs=True)
    return passes


def always_say(model, text):
    """Rig the output layer so that one token dwarfs the rest."""
    head = model.model.get_output_embeddings()
    head.bias = torch.nn.Parameter(torch.zeros(head.out_features), requires_grad=False)
    head.bias[model.chat.tokenizer.encode(text, add_special_tokens=False)[0]] = 30
    return model


@pytest.mark.parametrize("architecture", TREES + OTHERS)
def test_scores_equal_those_of_one_prompt_at_a_time(tiny, architecture):
    model = tiny(architecture)
    assert (tree_reach(model.model) > 500) == (architecture in TREES)
    model._tree.chunk_tokens = 23
    assert worst_error(model, QUESTIONS) < 1e-5
    assert np.ptp([answer for _, answer in model.choose(QUESTIONS)], axis=0).max() > 1e-3  # prompts matter


def test_a_tree_would_be_wrong_past_the_sliding_window(tiny, monkeypatch):
    monkeypatch.setattr(causal, "tree_reach", lambda model: np.inf)
    assert worst_error(tiny("mistral"), QUESTIONS) > 1e-3


def test_each_distinct_prefix_is_computed_once_and_the_examples_once_for_all_calls(tiny):
    model, questions = tiny(), QUESTIONS[:9]
    prompts = model.chat.conversations([question.conversation for question in questions])
    distinct = len({tuple(tokens[: end + 1]) for tokens in prompts for end in range(len(tokens))})
    passes = watch(model)
    first = list(model.choose(questions))
    assert sum(tokens for tokens, _ in passes) == distinct
    passes.clear()
    assert list(model.choose(questions)) == first
    assert sum(tokens for tokens, _ in passes) == distinct - len(
        model.chat.examples(questions[0].conversation)
    )


def test_memory_is_bounded_however_many_prompts_there_are(tiny, monkeypatch):
    monkeypatch.setattr(causal, "CHARACTERS_AT_ONCE", 20_000)
    model = tiny()
    model._tree.chunk_tokens = 100
    questions = [Question(f"Is {number**3} large?", "12", EXAMPLES) for number in range(400)]
    passes = watch(model)
    answers = dict(model.choose(questions))
    longest = len(model.chat.conversations([questions[-1].conversation])[0])
    assert max(width for _, width in passes) <= 100 + longest
    assert set(answers) == set(questions)
    assert answers[questions[399]] == pytest.approx(alone(model, questions[399]), abs=1e-5)


def test_threads_can_share_a_model(tiny):
    model = tiny()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda size: dict(model.choose(QUESTIONS[:size])), range(10, 18)))
    assert answers == [dict(model.choose(QUESTIONS[:size])) for size in range(10, 18)]


def test_more_than_nine_options_get_labels_that_are_no_prefix_of_each_other(tiny):
    assert worst_error(tiny(), [Question("Which letter?", labels(12)), Question("Which?", labels(2))]) < 1e-5
    with pytest.raises(InputError, match="26 options at most"):
        labels(27)


@pytest.mark.parametrize(("opens", "advice"), [("<think>", "thinking cannot be"), ("Story", "label alone")])
def test_a_model_that_would_not_answer_with_a_label_is_refused(tiny, opens, advice):
    model = always_say(tiny(), opens)
    with pytest.raises(GriceanError, match=f"begin its answer with '{opens}'.*{advice}"):
        list(model.choose(QUESTIONS))
    assert worst_error(model, [QUESTIONS[0]._replace(checked=False)]) < 1e-5


def test_a_long_text_is_refused_and_not_cut(tiny):
    model, long = tiny("gpt2"), "1" * 2100
    for attempt in (
        lambda: list(model.choose([Question(long, "12")])),
        lambda: model.sample(["1" * 2030], seed=0),
        lambda: model.likelihoods(OPENING, [long]),
    ):
        with pytest.raises(InputError, match="reads 2,048 at most"):
            attempt()
    assert "model" not in vars(model)  # no weights were loaded for that


def test_a_masked_language_model_is_refused(tiny):
    with pytest.raises(GriceanError, match="bert is not a causal language model"):
        list(tiny("bert").choose(QUESTIONS))


def test_outputs_that_are_not_numbers_are_refused(tiny):
    model = tiny()
    model.model.model.norm.weight[0] = torch.nan
    with pytest.raises(GriceanError, match="not finite"):
        list(model.choose(QUESTIONS))


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "mistral", "lfm2"])
def test_likelihoods_are_mean_log_probabilities(tiny, architecture):
    model, utterances = tiny(architecture), ["What luck.", "What a day.", "No"]
    start = len(model.chat.tokenizer.encode(OPENING))
    expected = []
    for utterance in utterances:
        tokens = model.chat.tokenizer.encode(f'{OPENING}{utterance}"')
        scores = next_logits(model, tokens).log_softmax(-1)
        expected.append(np.mean([scores[place - 1, tokens[place]] for place in range(start, len(tokens))]))
    assert model.likelihoods(OPENING, utterances) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "mistral", "lfm2", "mamba"])
def test_replies_are_greedy_and_unaffected_by_their_neighbours(tiny, architecture, monkeypatch):
    monkeypatch.setattr(causal, "GENERATED_AT_ONCE", 4)
    model = tiny(architecture)
    conversations = [question.conversation for question in [*QUESTIONS[:4], QUESTIONS[0], QUESTIONS[-1]]]
    expected = []
    for tokens in model.chat.conversations(conversations):
        new = []
        while len(new) < 5 and (token := int(next_logits(model, tokens + new)[-1].argmax())) > 2:
            new.append(token)
        expected.append(model.chat.decode(new).strip().split("\n")[0].strip())
    assert model.reply(conversations, max_tokens=5) == expected
    assert any(expected)
    assert model.reply([], max_tokens=5) == []


def test_samples_are_seeded_and_the_same_with_or_without_the_tree(tiny, monkeypatch):
    model, openings = tiny(), [OPENING, 'Omar says, "'] * 12
    samples = model.sample(openings, seed=1)
    assert len(set(samples)) > 20
    assert not any(mark in sample for sample in samples for mark in ('"', "\n", "<|im_end|>"))
    assert model.sample(openings[:3], seed=2) != samples[:3]
    monkeypatch.setattr(causal, "tree_reach", lambda model: 0)
    plain = model.sample(openings, seed=1)
    assert sum(map(str.__eq__, plain, samples)) >= 22  # rounding may tip a draw


def test_samples_follow_the_models_whole_distribution(tiny, monkeypatch):
    monkeypatch.setattr(causal, "UTTERANCE_TOKENS", 1)
    model = always_say(tiny(), "1")
    head, (one, two) = model.model.get_output_embeddings(), model.chat.label_tokens("12")
    head.bias[[one, two]] = torch.tensor([6.5, 5.5])
    expected = next_logits(model, model.chat.texts([OPENING])[0])[-1].softmax(-1)
    counts = Counter(model.sample([OPENING] * 1500, seed=0))
    assert [counts["1"] / 1500, counts["2"] / 1500] == pytest.approx(expected[[one, two]].tolist(), abs=0.04)
    assert len(counts) > 100  # no top-k


def test_a_cached_run_loads_no_weights(tiny_folder, scenario, tmp_path, monkeypatch):
    monkeypatch.setenv("GRICEAN_CACHE", str(tmp_path))

    def read(**changes):
        settings = {"model": tiny_folder(), "alternatives_model": tiny_folder("gpt2"), "precision": "float32"}
        interpreter = Interpreter("rsa2", alternatives=3, orders=2, **settings | changes)
        return dict(next(interpreter.stream([scenario])).meanings)

    first = read()
    monkeypatch.setattr(causal.Checkpoint, "load", lambda *_: pytest.fail("loaded"))
    assert read() == first
    with pytest.raises(pytest.fail.Exception):
        read(precision="bfloat16")


def test_a_reading_does_not_depend_on_its_neighbours_even_in_bfloat16(tiny_folder, scenario):
    def last(scenarios):
        settings = {"model": tiny_folder(), "precision": "bfloat16", "alternatives": 3, "orders": 2}
        return dict(list(Interpreter("rsa2", cache=False, **settings).stream(scenarios))[-1].meanings)

    assert last([scenario.model_copy(update={"context": "It rained."}), scenario]) == last([scenario])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "questions"), [(SMOL, QUESTIONS), ("openai-community/gpt2", QUESTIONS[9:])])
def test_real_models_equal_one_prompt_at_a_time(name, questions):
    model = LocalModel(name, "cpu", "float32")
    assert worst_error(model, [question._replace(checked=False) for question in questions]) < 1e-4


@pytest.mark.slow
def test_bfloat16_stays_near_float32():
    exact, fast = (LocalModel(SMOL, "cpu", precision) for precision in ("float32", "bfloat16"))
    assert worst_error(fast, QUESTIONS[:9], exact) < 0.05


@pytest.mark.slow
def test_a_real_model_replies():
    (reply,) = LocalModel(SMOL).reply([[{"role": "user", "content": "What is the capital of France?"}]], 12)
    assert "Paris" in reply


@pytest.mark.slow
@pytest.mark.parametrize("name", [SMOL, "openai-community/gpt2"])
def test_every_method_runs_on_a_real_model(name, scenario):
    interpreter = Interpreter("direct", model=name, alternatives=3, orders=2, cache=False)
    many = scenario.model_copy(update={"meanings": tuple(f"Mara lost {count} bags." for count in range(12))})
    readings = [
        next(interpreter.variant(method=method).stream([scenario]))
        for method, row in METHODS.items()
        if row.model == LANGUAGE_MODEL
    ]
    for reading in [*readings, *interpreter.stream([many])]:
        assert tuple(reading.meanings) == reading.scenario.meanings
        assert min(reading.meanings.values()) > 0
    assert len({tuple(reading.meanings.values()) for reading in readings}) == len(readings)
