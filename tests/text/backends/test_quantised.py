"""The 8-bit runtime, against transformers' own DeBERTa in float32."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import gricean as g
from gricean.text.backends import conversion, quantised, sessions
from gricean.text.backends.runtimes import Runtimes
from gricean.text.backends.weights import STRATEGY, Weights
from gricean.text.settings import Settings, completed

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

ROOT = Path(__file__).parents[3]
STORIES = [json.loads(line) for line in (ROOT / "examples/stories.jsonl").read_text().splitlines()]
SHAPE = {
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_attention_heads": 16,
    "pooler_hidden_size": 1024,
}
POSITIONS = {"relative_attention": True, "position_buckets": 256, "pos_att_type": ["p2c", "c2p"]}
POSITIONS |= {"share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False}
SARCASTIC_TICKETS = [
    "Thanks a lot for losing my card.",
    "Love how my card gets declined at every shop.",
    "Nice to see my account is locked again.",
    "I got it on Monday, so glad I paid extra for this.",
]


def random_network():
    """One layer of the default model's shape, with weights large enough for attention to matter."""
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=9, num_hidden_layers=1, initializer_range=0.04, **SHAPE, **POSITIONS
    )
    return transformers.DebertaV2ForSequenceClassification(config).eval().requires_grad_(False)


@pytest.fixture(scope="module")
def block():
    """A converted block with an adapter, and a function that gives what the adapted layer should."""
    encoder, random = random_network().deberta.encoder, np.random.default_rng(0)
    published = {name: tensor.numpy().copy() for name, tensor in encoder.layer[0].state_dict().items()}
    up, down = (random.normal(0, 0.07, shape).astype("f") for shape in [(1024, 8), (8, 1024)])
    encoder.layer[0].attention.self.key_proj.weight += torch.from_numpy(2 * up @ down)
    adapter = {"attention.self.key_proj.up": up, "attention.self.key_proj.down": down}
    tensors = conversion.converted(
        published, [adapter], conversion.ranges_of(0), encoder.get_rel_embedding().numpy()
    )

    def expected(states):
        return (
            encoder(torch.from_numpy(states[None]), torch.ones(1, len(states))).last_hidden_state[0].numpy()
        )

    return tensors, expected


def states_of(*lengths):
    return {
        n: np.random.default_rng(n).normal(size=(size, 1024)).astype("f") for n, size in enumerate(lengths)
    }


def check_block(block, unsigned):
    tensors, expected = block
    states = states_of(2, 9, 11, 150)  # beyond 128, distances share their embeddings
    found = quantised._through([sessions._session("block", tensors, unsigned)], states)
    for n, given in states.items():
        assert np.linalg.norm(found[n] - expected(given)) < 0.07 * np.linalg.norm(found[n])


@pytest.mark.parametrize("unsigned", sorted({True, sessions._sums_saturate()}))
def test_a_block_gives_what_transformers_gives_whatever_its_padding(block, unsigned):
    check_block(block, unsigned)


def test_a_damaged_block_is_never_used(cache_folder):
    conversion.store("block", {"weight": np.arange(10_000)})
    assert conversion.stored("block")["weight"].sum() == 49_995_000
    [path] = (cache_folder / "converted").iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:5000], whole[:5000] + b"\xff" + whole[5001:]):
        path.write_bytes(damaged)
        assert conversion.stored("block") is None


def test_a_cache_that_cannot_be_written_is_only_a_warning(cache_folder):
    cache_folder.write_text("a file in its place")
    with pytest.warns(UserWarning, match="every run converts"):
        conversion.store("block", {"weight": np.ones(1)})


@pytest.mark.parametrize(
    ("settings", "runtime"),
    [
        ({"device": "cpu"}, "QuantisedModel"),
        ({"precision": "int8"}, "QuantisedModel"),
        ({"precision": "float32"}, "EntailmentModel"),
    ],
)
def test_the_settings_choose_the_runtime(settings, runtime):
    assert type(Runtimes(False).pair_model(completed(Settings, settings))).__name__ == runtime


def test_int8_is_refused_for_another_model(tiny_entailment_model):
    with pytest.raises(g.InputError, match="int8 is for the default model"):
        g.interpret("Hi.", model=tiny_entailment_model, precision="int8")


@pytest.mark.slow
def test_a_new_export_computes_the_same(block, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "training")
    import export

    from gricean.text.backends.deberta import accelerate

    accelerate(network := random_network())
    export.export_graphs(network, tmp_path)
    monkeypatch.setattr(sessions, "GRAPHS", tmp_path)
    check_block(block, unsigned=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{}, {"weights": ROOT / "training/start.safetensors"}, {"method": "entailment"}], ids=str
)
def test_readings_are_close_to_those_in_float32(settings):
    stories = [
        *STORIES[:3],
        STORIES[0] | {"context": "Ünï [SEP] 😀\ttext\n", "utterance": "@a http://b.c so…  good"},
    ]
    quick, exact = (list(g.Interpreter(precision=x, **settings).stream(stories)) for x in ("int8", "float32"))
    for one, other in zip(quick, exact, strict=True):
        assert one.to_dict()["meanings"] == pytest.approx(other.to_dict()["meanings"], abs=0.06)
        assert one.to_dict()["strategies"] == pytest.approx(other.to_dict()["strategies"], abs=0.06)


@pytest.mark.slow
def test_plain_requests_leave_early_and_sarcastic_ones_do_not():
    model = g.Interpreter(precision="int8").listener.scorer.model
    plain = ["How do I activate my new card?", "Why was I charged a fee for this transfer?"]
    pairs = [("", text) for text in plain + SARCASTIC_TICKETS]
    early, whole = (dict(model.score(pairs, STRATEGY, each)) for each in (True, False))
    assert [np.abs(np.subtract(early[x], whole[x])).max() > 0.2 for x in pairs] == [True] * 2 + [False] * 4
    assert [np.argmax(early[pair][1:]) for pair in pairs] == [0] * 2 + [1] * 4


def test_weights_for_another_model_are_refused():
    weights = Weights.read(ROOT / "training/start.safetensors")
    other = Weights(**vars(weights) | {"fingerprint": "another"})
    with pytest.raises(g.InputError, match="were learned for the model"):
        quantised.QuantisedModel(quantised.QuantisedNetwork(), other)


@pytest.mark.slow
def test_first_use_survives_a_kill_and_a_rival_and_then_needs_neither_network_nor_pytorch(cache_folder):
    notes = "g.annotate(['Love how it died.'], cache=False, device='cpu')"
    code = f"import sys, gricean as g; print({notes}.strategy[0], 'torch' in sys.modules)"
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command) as first:
        while len(list(cache_folder.glob("converted/*.npz"))) < 3 and first.poll() is None:
            time.sleep(0.05)
        first.kill()
    assert first.returncode == -signal.SIGKILL
    rivals = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [each.communicate()[0] for each in rivals] == ["irony False\n"] * 2
    times = {path: path.stat().st_mtime_ns for path in cache_folder.glob("converted/*.npz")}
    offline = subprocess.check_output(command, text=True, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert (offline, len(times)) == ("irony False\n", 24)
    assert times == {path: path.stat().st_mtime_ns for path in times}
