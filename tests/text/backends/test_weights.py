"""Weights files: format 1 keeps its readings, and a damaged file is refused."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gricean as g

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from safetensors.torch import save_file  # noqa: E402

from gricean.text.backends.adapter import adaptable, fingerprint  # noqa: E402
from gricean.text.backends.weights import QuestionForm, Weights  # noqa: E402

STORY, SAID, MEANINGS = "Two flights were cancelled.", "What a smooth trip.", ["It went well.", "It was bad."]


@pytest.fixture(scope="module")
def format_1(tiny_entailment_model, tmp_path_factory):
    """A file as the first release wrote it, and the network that it stands for, built with transformers."""
    network = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_entailment_model)
    about = {"format": "gricean-listener/1", "model": "tiny", "fingerprint": fingerprint(network)}
    torch.manual_seed(0)
    network.classifier = torch.nn.Linear(16, 14)
    tensors = {f"head.{name}": value.data for name, value in network.classifier.named_parameters()}
    for name, layer in adaptable(network):
        up, down = (torch.randn(shape).half() / 5 for shape in [(16, 8), (8, 16)])
        tensors |= {f"{name}.up": up, f"{name}.down": down}
        layer.weight.data += 2 * up.float() @ down.float()
    path = tmp_path_factory.mktemp("weights") / "old.safetensors"
    save_file(tensors, path, about)
    return path, network


@pytest.mark.parametrize("saved_again", [False, True])
def test_format_1_gives_the_readings_that_it_gave(tiny_entailment_model, format_1, tmp_path, saved_again):
    path, network = format_1
    tokenizer, remark = (
        transformers.AutoTokenizer.from_pretrained(tiny_entailment_model),
        f'Mara says: "{SAID}"',
    )

    def ask(premise, hypothesis):
        return network(**tokenizer(premise, hypothesis, return_tensors="pt")).logits[0].detach().numpy()

    joint = np.exp([ask(STORY, m)[0] + ask(remark, m)[1:7] + ask(STORY, remark)[7:13] for m in MEANINGS])
    if saved_again:
        (tmp_path / "new").write_bytes(Weights.read(path).to_bytes())
        path = tmp_path / "new"
    settings = {"model": tiny_entailment_model, "weights": path, "precision": "float32"}
    reading = g.interpret(SAID, context=STORY, speaker="Mara", meanings=MEANINGS, **settings)
    np.testing.assert_allclose(
        reading.meanings.marginal("meaning", "strategy"), joint / joint.sum(), atol=1e-5
    )


def test_a_file_names_its_own_strategies_and_forms(tiny_entailment_model, format_1, tmp_path):
    old = Weights.read(format_1[0])
    forms = old.forms | {"strategy": QuestionForm("$utterance", "$story")}
    (tmp_path / "new").write_bytes(replace(old, strategies=("literal", *"abcde"), forms=forms).to_bytes())
    settings = {"model": tiny_entailment_model, "precision": "float32", "strategy_only": True}
    turned = g.interpret(
        STORY, context='Someone says: "Hi."', weights=tmp_path / "new", **settings
    ).strategies
    straight = g.interpret("Hi.", context=STORY, weights=format_1[0], **settings).strategies
    assert list(turned) == ["literal", *"abcde"]
    assert list(turned.values()) == pytest.approx(list(straight.values()))


def test_any_changed_byte_is_noticed_or_changes_nothing(format_1, tmp_path):
    weights, chance, refused = Weights.read(format_1[0]), random.Random(0), 0
    content = weights.to_bytes()
    for place in chance.sample(range(len(content)), 400):
        damaged = bytearray(content)
        damaged[place] ^= 1 << chance.randrange(8)
        (tmp_path / "w").write_bytes(damaged)
        try:
            assert Weights.read(tmp_path / "w").checksum == weights.checksum
        except g.InputError:
            refused += 1
    assert refused > 390


def test_a_zeroed_tail_is_refused_in_either_format(format_1, tmp_path):
    for content in (format_1[0].read_bytes(), Weights.read(format_1[0]).to_bytes()):
        (tmp_path / "w").write_bytes(content[:-1000] + bytes(1000))
        with pytest.raises(g.InputError, match="damaged"):
            Weights.read(tmp_path / "w")


def test_a_file_that_holds_no_weights_is_refused(tiny_entailment_model):
    for file in (Path(tiny_entailment_model) / name for name in ("model.safetensors", "config.json", "none")):
        with pytest.raises(g.InputError, match="weights"):
            Weights.read(file)
