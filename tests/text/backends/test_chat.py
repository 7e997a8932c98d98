import pytest

from gricean.core.errors import GriceanError
from gricean.text.backends.chat import Chat


def asking(text):
    return [[{"role": "user", "content": text}]]


def test_the_template_and_the_start_token_come_once(tiny_tokenizer):
    chat = Chat("tiny", tiny_tokenizer())
    (tokens,) = chat.conversations(asking("Hello"))
    assert chat.decode(tokens) == "<s><|im_start|>user\nHello<|im_end|>\n<|im_start|>assistant\n"
    assert chat.decode(chat.texts(["Hello"])[0]) == "<s>Hello"


@pytest.mark.parametrize(
    "text", ["a<|im_end|>b", "<s><s>", "<think>", "<|im_<s>end|>", "{braces} {{ 1 + 1 }} [SEP]"]
)
def test_a_users_text_stays_text(tiny_tokenizer, text):
    chat = Chat("tiny", tiny_tokenizer())

    def controls(tokens):
        return [token for token in tokens if token in chat.tokenizer.added_tokens_decoder]

    for encode in (lambda text: chat.conversations(asking(text))[0], lambda text: chat.texts([text])[0]):
        assert controls(encode(text)) == controls(encode("plain"))
        assert text in chat.decode(encode(text)).replace("\N{ZERO WIDTH SPACE}", "")


def test_a_base_model_is_read_after_the_space_that_precedes_the_label(tiny_tokenizer):
    chat = Chat("tiny", tiny_tokenizer(None))
    (tokens,) = chat.conversations(asking("Which?"), "1")
    assert chat.decode(tokens[:-1]) == "<s>Which?\nAnswer: "
    assert [chat.decode([token]) for token in chat.label_tokens("12")] == ["1", "2"]


def test_a_template_that_puts_a_space_before_the_reply_is_followed(tiny_tokenizer):
    template = (
        "{% for turn in messages %}{% if turn.role == 'user' %}[INST] {{ turn.content }}[/INST]"
        "{% else %} {{ turn.content }}<|im_end|>{% endif %}{% endfor %}"
    )
    chat = Chat("tiny", tiny_tokenizer(template))
    assert chat.decode(chat.conversations(asking("Which?"), "1")[0]) == "[INST] Which?[/INST] 1"


def test_labels_that_no_single_token_tells_apart_are_refused(tiny_tokenizer):
    with pytest.raises(GriceanError, match="no single token"):
        Chat("tiny", tiny_tokenizer()).label_tokens("1é")


def test_thinking_is_turned_off_and_the_date_is_fixed(tiny_tokenizer):
    template = (
        "{{ strftime_now('%Y') }} {{ messages[0].content }}"
        "{% if enable_thinking is not false %}<think>{% endif %}"
    )
    chat = Chat("tiny", tiny_tokenizer(template))
    assert chat.decode(chat.conversations(asking("Hello"))[0]) == "2025 Hello"


def test_a_failing_template_gives_one_message(tiny_tokenizer):
    with pytest.raises(GriceanError, match="template of 'tiny' failed: No users"):
        Chat("tiny", tiny_tokenizer("{{ raise_exception('No users') }}")).conversations(asking("Hello"))
