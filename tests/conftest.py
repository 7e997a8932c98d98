"""Fixtures that several parts of the suite share."""

import shutil
import string

import pytest

COMMON_WORDS = """the a an and or but not no of to in on at is was are were it he she they you i we this
that what who very so good bad great well said says story meaning someone day trip went"""


@pytest.fixture(scope="session", autouse=True)
def _session_cache_folder(tmp_path_factory):
    """Keep fixtures of any scope out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRICEAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cache_folder(tmp_path, monkeypatch):
    """An empty cache for one test."""
    monkeypatch.setenv("GRICEAN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def save_tiny_entailment_model(folder):
    """A random one-layer BERT with the three entailment labels and a window of 512 tokens."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    pieces = [first + second for first in string.ascii_lowercase for second in ["", *string.ascii_lowercase]]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters, *pieces]
    tokens = dict.fromkeys([*tokens, *(f"##{piece}" for piece in [*letters, *pieces]), *COMMON_WORDS.split()])
    vocabulary = {token: index for index, token in enumerate(tokens)}
    BertTokenizer(vocab=vocabulary, model_max_length=512).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=16,
        initializer_range=0.3,  # so that different texts get clearly different scores
        id2label=dict(enumerate(["entailment", "neutral", "contradiction"])),
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        BertForSequenceClassification(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_entailment_model(tmp_path_factory):
    """The folder of a tiny random entailment model, for `model=` and `--model`."""
    return save_tiny_entailment_model(tmp_path_factory.mktemp("entailment"))


@pytest.fixture
def scored(monkeypatch):
    """Every pair of texts that reaches a PyTorch entailment model."""
    from gricean.text.backends.entailment import EntailmentModel

    pairs, score = [], EntailmentModel.score
    monkeypatch.setattr(
        EntailmentModel, "score", lambda self, new, **rest: pairs.extend(new) or score(self, new, **rest)
    )
    return pairs


@pytest.fixture(params=[375, 1280], ids=["phone", "desktop"])
def page(request):
    """A page of Chromium."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": request.param, "height": 800})
