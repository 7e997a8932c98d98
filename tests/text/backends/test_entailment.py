import numpy as np
import pytest

import gricean as g

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from gricean.text.backends.deberta import RelativeAttention, accelerate  # noqa: E402
from gricean.text.backends.entailment import EntailmentModel  # noqa: E402

PAIR = ("the trip went well", "it was good")


def relabelled(source, folder, rows, labels):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(source)
    for parameter in network.classifier.parameters():
        parameter.data = parameter.data[rows]
    network.config.id2label = dict(enumerate(labels))
    network.config.label2id = {label: row for row, label in enumerate(labels)}
    network.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    return str(folder)


def logits(name):
    return dict(EntailmentModel(name, "cpu", "float32").score([PAIR]))[PAIR]


def test_labels_are_found_by_name(tiny_entailment_model, tmp_path):
    other = relabelled(tiny_entailment_model, tmp_path, [2, 0, 1], ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"])
    assert logits(other) == pytest.approx(logits(tiny_entailment_model))


def test_with_two_labels_neutral_and_contradiction_share_one(tiny_entailment_model, tmp_path):
    entailment, _, rest = logits(tiny_entailment_model)
    other = relabelled(tiny_entailment_model, tmp_path, [2, 0], ["not_entailment", "entailment"])
    assert logits(other) == pytest.approx([entailment, rest - np.log(2), rest - np.log(2)], abs=1e-4)


def test_another_kind_of_classifier_is_refused(tiny_entailment_model, tmp_path):
    with pytest.raises(g.InputError, match="not an entailment model: its labels are 'negative', 'positive'"):
        logits(relabelled(tiny_entailment_model, tmp_path, [0, 1], ["negative", "positive"]))


def test_special_tokens_stay_text(tiny_entailment_model):
    model = EntailmentModel(tiny_entailment_model, "cpu", "float32")
    [inputs] = model.encoder.encode([("a [SEP] b", "[CLS] {c}")])
    tokenizer = model.checkpoint.tokenizer
    assert sum(token in tokenizer.all_special_ids for token in inputs["input_ids"]) == 3
    assert "[sep]" in tokenizer.decode(inputs["input_ids"]).replace(" ", "")


@pytest.mark.parametrize("length", [3, 11, 70])
def test_the_faster_attention_equals_transformers(length):
    config = transformers.DebertaV2Config(
        vocab_size=50,
        hidden_size=24,
        num_hidden_layers=2,
        num_attention_heads=3,
        intermediate_size=16,
        relative_attention=True,
        position_buckets=16,
        max_position_embeddings=64,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        initializer_range=0.4,
    )
    torch.manual_seed(0)
    network = transformers.DebertaV2ForSequenceClassification(config).eval()
    tokens = torch.randint(1, 50, (4, length))
    mask = torch.arange(length) < torch.tensor([[length], [length - 1], [2], [length]])
    expected = network(tokens, attention_mask=mask).logits
    accelerate(network)
    assert isinstance(network.deberta.encoder.layer[1].attention.self, RelativeAttention)
    torch.testing.assert_close(network(tokens, attention_mask=mask).logits, expected, atol=1e-4, rtol=0)
