import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gricean import InputError
from gricean.text.scenarios.sentences import in_context
from gricean.text.scenarios.sources import ScenarioSource


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="file.csv", sentences=False, **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return ScenarioSource(tmp_path / name, options, sentences=sentences)

    return saved


def test_columns_are_mapped_and_the_row_is_kept(saved):
    columns = {"utterance": "review", "meaning_1": "good", "meaning_2": "bad", "human": ""}
    [entry] = saved("Review,Good,Bad,utterance,human\nLovely,Yes,No,other,maybe\n", columns=columns)
    assert (entry.scenario.utterance, entry.scenario.meanings) == ("Lovely", ("Yes", "No"))
    assert entry.row == {
        "review": "Lovely",
        "good": "Yes",
        "bad": "No",
        "utterance": "other",
        "human": "maybe",
    }


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"utterance": "review", "context": "stroy"}, "Unknown column 'stroy'. Did you mean 'story'"),
        ({"uterance": "review"}, "Did you mean 'utterance'"),
        ({}, "line 2: utterance: .* 'review', 'story'.* --column utterance=NAME"),
    ],
)
def test_a_wrong_mapping_is_refused(saved, columns, message):
    with pytest.raises(InputError, match=message):
        saved("review,story\nLovely,Rain\n", columns=columns).check()


def test_every_bad_row_is_reported_at_once_or_skipped(saved):
    text = "utterance,meanings\na,x|y\n,x|y\nc,x\nd,x,y\ne,\n"
    with pytest.raises(InputError, match=r"line 3: utterance.*\n.*line 4: meanings.*\n.*line 5: 3 cells"):
        saved(text).check()
    skipped = []
    file = saved(text, skip_bad_rows=skipped.append)
    assert file.check() == 2
    assert [(entry.scenario.id, entry.line) for entry in file] == [("1", 2), ("5", 6)]
    assert [error.line for error in skipped] == [3, 4, 5]


def test_a_file_without_one_good_row_is_refused_even_when_skipping(saved):
    with pytest.raises(InputError, match="At least 20 more rows have the same fault"):
        saved("text\n" + "a\n" * 100, skip_bad_rows=print).check()
    with pytest.raises(InputError, match="no scenarios"):
        saved("utterance\n").check()


def test_plain_text_is_read_by_line_or_by_sentence(saved):
    text = "Dr. Lee paid $4.50, at\nonce. Great!\n"
    assert [e.scenario.utterance for e in saved(text, "a.txt")] == ["Dr. Lee paid $4.50, at", "once. Great!"]
    sentences = [entry.scenario.utterance for entry in saved(text, "a.txt", sentences=True)]
    assert sentences == ["Dr. Lee paid $4.50, at\nonce.", "Great!"]


def test_each_sentence_has_the_rest_of_its_row_as_its_story(saved):
    entries = list(
        saved("id,context,utterance,stars\nr,A kettle.,It came. It broke. Superb!,1\n", sentences=True)
    )
    assert [(s.id, s.context, s.utterance, s.after) for s in (entry.scenario for entry in entries)] == [
        ("r.1", "A kettle.", "It came.", "It broke. Superb!"),
        ("r.2", "A kettle. It came.", "It broke.", "Superb!"),
        ("r.3", "A kettle. It came. It broke.", "Superb!", ""),
    ]
    assert entries[2].row == {"id": "r", "context": "A kettle.", "utterance": "Superb!", "stars": "1"}


def test_each_sentence_of_a_long_text_has_three_neighbours():
    parts = list(in_context(" ".join(f"Day {n}." for n in range(2000))))
    assert [parts[n] for n in (0, 1000, -1)] == [
        ("", "Day 0.", "Day 1. Day 2. Day 3."),
        ("Day 998. Day 999.", "Day 1000.", "Day 1001."),
        ("Day 1996. Day 1997. Day 1998.", "Day 1999.", ""),
    ]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(st.sampled_from('Aa é😀。.!?"(\n'), max_size=40).filter(str.strip))
def test_splitting_loses_nothing(text):
    parts = list(in_context(text))
    assert all(sentence for _, sentence, _ in parts)
    assert "".join("".join(sentence for _, sentence, _ in parts).split()) == "".join(text.split())


def pragmega_plus(path, stories):
    options = [
        ("Literal", "The soup is good."),
        ("NonLiteral", "The soup is bad."),
        ("Associate", "It is hot."),
    ]
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            [
                "label",
                "id",
                "complete_scenario",
                "context_w_something",
                "utterance_intro",
                "option",
                "option_type",
                "is_correct",
                "options",
            ]
        )
        for number, (story, answer) in enumerate(stories, start=1):
            whole = f"{story} Ann's son says: \"Delicious.\" He leaves. What did Ann's son want to convey?"
            for place, (kind, option) in enumerate(options):
                label = ("Correct" if place == answer else "Incorrect") + kind
                table.writerow(
                    ["IV", number, whole, "", "Ann's son says:", place + 1, label, place == answer, option]
                )
    return ScenarioSource(path, {})


def test_the_pragmega_plus_layout_is_read(tmp_path):
    stories = [('Ann burns the soup and asks "Well?"', 1), ("Ann's soup wins a prize.", 0)]
    ironic, sincere = (entry.scenario for entry in pragmega_plus(tmp_path / "test.csv", stories))
    assert (ironic.context, ironic.speaker) == ('Ann burns the soup and asks "Well?"', "Ann's son")
    assert (ironic.utterance, ironic.after) == ("Delicious.", "He leaves.")
    assert ironic.meaning_types == ("literal", "non-literal", "overlap")
    assert (ironic.intended, ironic.strategy) == ("The soup is bad.", "irony")
    assert (sincere.intended, sincere.strategy) == ("The soup is good.", "literal")
    with pytest.raises(InputError, match="line 5: is_correct: 0 of"):
        pragmega_plus(tmp_path / "test.csv", [stories[0], ("Nobody knows.", None)]).check()


@pytest.mark.parametrize(
    ("name", "text", "sentences", "utterances"),
    [
        ("a.txt", "Good\nStrategy\nOh, human, no", False, ["Good", "Strategy", "Oh, human, no"]),
        ("a.txt", "I came.\n\nBefore, after, always.", True, ["I came.", "Before, after, always."]),
        ("a.txt", "Title\nUtterance\tStars\nGood\t5", False, ["Good"]),
        ("a.csv", 'utterance,note\nGood,a\nBad,"id, context, pair"\nFine,b', False, ["Good", "Bad", "Fine"]),
        ("a.json", '[{"utterance": "a", "replies": [{"id": 1, "utterance": "b"}]}]', False, ["a"]),
        ("a.json", '{"utterance": "a", "replies": [{"id": 1, "utterance": "b"}]}', False, ["a"]),
        ("a.json", '{"id": 1, "context": "c", "rows": [{"utterance": "b"}]}', False, ["b"]),
    ],
)
def test_data_that_mentions_fields_is_not_taken_for_the_header(saved, name, text, sentences, utterances):
    assert [entry.scenario.utterance for entry in saved(text, name, sentences=sentences)] == utterances


def test_a_table_in_a_text_file_is_not_taken_for_prose(saved):
    with pytest.raises(InputError, match="--column utterance=NAME"):
        list(saved("id\tText\n1\tGood\n", "a.txt"))
