import pytest

from gricean.core.errors import InputError
from gricean.text.prompted.prompts import BUILT_IN, Prompts

EXAMPLE = '[[examples]]\nutterance = "Hi"\nmeanings = ["a", "b"]\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "p.toml").write_text(text, encoding=encoding)
        return Prompts.read(tmp_path / "p.toml")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_replaces_only_what_it_sets(read, encoding):
    built_in = Prompts.read()
    prompts = read('examples = []\n[meaning]\nquestion = "{{Où}} {options} {utterance}"', encoding)
    assert prompts.meaning.turn(False, {"1": "a"}, utterance="Hi") == "{Où} 1. a Hi"
    assert (prompts.meaning.task, prompts.prior, prompts.examples) == (
        built_in.meaning.task,
        built_in.prior,
        (),
    )


def test_the_built_in_file_is_a_valid_starting_point():
    assert Prompts.read(BUILT_IN) == Prompts.read()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[meaning", "not valid TOML"),
        ("[meening]", "meening: There is no such key"),
        ('meaning = "text"', "meaning: Input should be a"),
        ('[meaning]\nquestion = "{options}"', r"meaning: It must hold \{utterance\}"),
        ('[meaning]\nquestion = "{options} {uterance}"', "Did you mean 'utterance'"),
        ('[meaning]\nquestion = "{options} {utterance.upper}"', "Unknown placeholder"),
        ('[meaning]\nquestion = "{options} {utterance:>99}"', "Unknown placeholder"),
        ('[meaning]\nquestion = "{options} {utterance"', "meaning: expected '}'"),
        ('[meaning]\ntask = "Read {context}"', "Unknown placeholder 'context'"),
        ('[prior]\nquestion = "{options} {utterance}"', "prior: Unknown placeholder 'utterance'"),
        ('[meaning_under_strategy]\nquestion = "{options} {utterance}"', r"must hold \{instruction\}"),
        ('[alternatives]\ncontext = "{context}"', "opening quotation mark"),
        ("[strategies.hyperbole]", r"strategies\.hyperbole\.instruction: Field required"),
        (EXAMPLE + 'strategy = "irony"\nreadings = { literal = "a" }', "must include its strategy"),
        (EXAMPLE + 'strategy = "irony"\nreadings = { irony = "c" }', "'c' is not one of its meanings"),
        (EXAMPLE + 'strategy = "pun"\nreadings = { pun = "a" }', "'pun', which"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name_and_key(read, text, message):
    with pytest.raises(InputError, match=rf"p\.toml.*{message}"):
        read(text)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        Prompts.read(tmp_path / "none.toml")
