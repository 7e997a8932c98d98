"""The default listener's arithmetic on a tiny random model, against transformers called directly."""

import numpy as np
import pytest

import gricean as g

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings("ignore:No weights have been learned")

STORY, SAID = "Two flights were cancelled.", "What a smooth trip."
MEANINGS = ["The trip went well.", "It went badly.", "Mara would like a much bigger suitcase."]
SCENARIO = {"context": STORY, "speaker": "Mara", "utterance": SAID, "meanings": MEANINGS}


@pytest.fixture
def read(tiny_entailment_model):
    def read(*scenarios, **settings):
        interpreter = g.Interpreter(model=tiny_entailment_model, precision="float32", cache=False, **settings)
        readings = list(interpreter.stream(scenarios))
        return readings if len(readings) > 1 else readings[0]

    return read


@pytest.fixture(scope="module")
def ask(tiny_entailment_model):
    """Rows of entailment, neutral and contradiction, with a column for each hypothesis."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_entailment_model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_entailment_model)

    @torch.no_grad()
    def ask(premise, hypotheses):
        logits = [network(**tokenizer(premise, text, return_tensors="pt")).logits[0] for text in hypotheses]
        return torch.stack(logits).softmax(1).double().numpy().T

    return ask


def tables(ask, words):
    entailed, _, contradicted = ask(STORY, MEANINGS)
    literal, _, irony = ask(f'Mara says: "{words}"', MEANINGS)
    ironic = 0.3 + 0.4 * ask(STORY, [f'Mara says: "{SAID}"'])[2, 0]
    functions = np.array([literal / literal.sum(), irony / irony.sum()])
    return entailed / (entailed + contradicted), functions, np.array([[1 - ironic], [ironic]])


def shares(weights, axis=None):
    return weights / weights.sum(axis, keepdims=True)


def test_an_untrained_model_gives_the_four_line_listener(read, ask):
    prior, functions, weights = tables(ask, SAID)
    joint = shares(weights * functions * prior)
    with pytest.warns(UserWarning, match="No weights have been learned"):
        reading = read(SCENARIO)
    np.testing.assert_allclose(reading.meanings, joint.sum(0), atol=1e-4)
    np.testing.assert_allclose(reading.strategies, joint.sum(1), atol=1e-4)
    np.testing.assert_allclose(reading.prior, shares(prior), atol=1e-4)
    np.testing.assert_allclose(reading.by_strategy["irony"], shares(joint[1]), atol=1e-4)
    np.testing.assert_allclose(read(SCENARIO, method="prior").meanings, shares(prior), atol=1e-4)
    flat = shares((weights * functions).sum(0))
    np.testing.assert_allclose(read(SCENARIO, without=["prior"]).meanings, flat, atol=1e-4)


def test_at_depth_1_the_speaker_could_have_said_each_meaning_plainly(read, ask):
    prior, _, weights = tables(ask, SAID)
    literal = np.array([shares(tables(ask, words)[1] * prior, axis=1) for words in [SAID, *MEANINGS]])
    expected = shares((weights * shares(literal, axis=0)[0] * prior).sum(0))
    np.testing.assert_allclose(read(SCENARIO, depth=1).meanings, expected, atol=1e-4)


def test_the_entailment_baseline_asks_directly(read, ask):
    expected = shares(ask(f'{STORY} Mara says: "{SAID}"', MEANINGS)[0])
    np.testing.assert_allclose(read(SCENARIO, method="entailment").meanings, expected, atol=1e-4)
    assert len(read(SAID, method="entailment").strategies) == 6


def test_without_a_story_literal_speech_wins(read):
    reading = read(SCENARIO | {"context": ""})
    assert reading.strategies["literal"] == pytest.approx(0.7)
    assert list(reading.prior.values()) == pytest.approx([1 / 3] * 3)


def test_neither_the_order_of_the_meanings_nor_the_neighbours_matter(read):
    alone = dict(read(SCENARIO).meanings)
    turned = read(SCENARIO | {"meanings": MEANINGS[::-1]}).meanings
    assert list(turned) == MEANINGS[::-1]
    assert dict(turned) == pytest.approx(alone, abs=1e-12)
    crowded = read(SCENARIO | {"context": STORY + " So sad."}, SCENARIO, SCENARIO | {"utterance": "Oh."})[1]
    assert dict(crowded.meanings) == pytest.approx(alone, abs=1e-4)


def test_each_distinct_pair_is_scored_once(read, scored):
    read(*[SCENARIO, SCENARIO | {"context": "All was on time."}] * 20)
    assert len(scored) == len(set(scored)) == 3 + 2 * (3 + 1)


def test_every_part_of_a_long_story_is_read(read, scored):
    sentences = [f"On day {n} the trip went on." for n in range(400)]
    reading = read(SCENARIO | {"context": " ".join(sentences[:300]), "after": " ".join(sentences[300:])})
    passages = [first for first, second in scored if SAID in second]
    assert all(any(sentence in passage for passage in passages) for sentence in sentences)
    assert reading.strategies["irony"] != read(SCENARIO | {"context": ""}).strategies["irony"]


def test_the_end_of_a_long_remark_counts(read):
    good, bad = (
        read(SCENARIO | {"utterance": "So very very good. " * 150 + end * 9}) for end in ("a ", "no ")
    )
    assert good.meanings != bad.meanings


def test_strategy_only_gives_abstract_meanings_from_one_pair(read, scored):
    reading = read(SCENARIO, strategy_only=True, depth=1)
    assert reading.meanings["the opposite of what was said"] == pytest.approx(reading.strategies["irony"])
    assert len(scored) == 1


def test_the_prior_alone_needs_candidates(read):
    with pytest.raises(g.InputError, match="chooses among candidates"):
        read(SAID, method="prior")
