"""Tiny random models of several architectures, saved as a user's folder would be."""

import functools

import pytest

CHAT_TEMPLATE = (
    "{{ bos_token }}{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
SIZES = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
    "max_position_embeddings": 2048,
    "initializer_range": 0.1,
}
ARCHITECTURES = {
    "llama": {},
    "gpt2": {},
    "mistral": {"sliding_window": 12},
    "gemma2": {"sliding_window": 2048, "final_logit_softcapping": 0.5},
    "granite": {"logits_scaling": 0.5},
    "phi": {},  # a bias in the output layer
    "bloom": {},  # positions from ALiBi
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba": {"tie_word_embeddings": False, "initializer_range": 0.3},
    "bert": {},
}


@pytest.fixture(scope="session")
def tiny_tokenizer():
    """Builds a byte-level tokenizer that, like SmolLM2's, splits a digit from the space before it."""
    tokenizers, transformers = pytest.importorskip("tokenizers"), pytest.importorskip("transformers")
    from gricean.text.prompted.prompts import BUILT_IN

    split = tokenizers.pre_tokenizers
    backend = tokenizers.Tokenizer(tokenizers.models.BPE())
    backend.pre_tokenizer = split.Sequence([split.Digits(True), split.ByteLevel(add_prefix_space=False)])
    backend.decoder = tokenizers.decoders.ByteLevel()
    specials = ["<s>", "<|im_start|>", "<|im_end|>"]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=600,
        special_tokens=specials,
        initial_alphabet=split.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train([str(BUILT_IN)], trainer)
    backend.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    backend.add_tokens(["<think>"])

    def build(chat_template=CHAT_TEMPLATE):
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=backend, bos_token="<s>", eos_token="<|im_end|>", chat_template=chat_template
        )

    return build


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory, tiny_tokenizer):
    """The folder of a tiny model of the given architecture. Copy it before changing it."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    @functools.cache
    def build(architecture="llama"):
        tokenizer, folder = tiny_tokenizer(), tmp_path_factory.mktemp(architecture)
        defaults = AutoConfig.for_model(architecture)
        sizes = {name: size for name, size in SIZES.items() if hasattr(defaults, name)}
        tokens = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 2}
        config = AutoConfig.for_model(architecture, **sizes | tokens | ARCHITECTURES[architecture])
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(config)
        if (bias := model.get_output_embeddings().bias) is not None:
            torch.nn.init.normal_(bias, std=0.3)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return build


@pytest.fixture
def tiny(tiny_folder):
    """Builds a `LocalModel` in float32."""
    from gricean.text.backends.causal import LocalModel

    return lambda architecture="llama": LocalModel(tiny_folder(architecture), "cpu", "float32")


@pytest.fixture
def scenario():
    from gricean.text.scenarios.scenario import Scenario

    return Scenario(
        context="Two of Mara's flights were cancelled, and her suitcase went to Oslo.",
        speaker="Mara",
        utterance="What a smooth trip.",
        meanings=("The journey went well.", "The journey went badly.", "Mara likes Oslo."),
    )
