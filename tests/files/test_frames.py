import numpy as np
import pytest

from gricean import InputError
from gricean.files import frames


def read_frame(path, expected, **options):
    return frames.with_numbers(frames.read_cells(path, expected), "line", expected=expected, **options)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "trials.csv").write_text(text, encoding="utf-8")
        return read_frame(tmp_path / "trials.csv", expected=["word", "rating", "price"])

    return read


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0.975", "-1.5", "1e-3"], [0.975, -1.5, 0.001]),
        (["0,975", "−1,5", "1,234"], [0.975, -1.5, 1.234]),
        (["1.234,5", "2"], [1234.5, 2]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1\u202f234,5", "(1,25)"], [1234.5, -1.25]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["50%", "NA", "", "\uff11"], [0.5, np.nan, np.nan, 1]),
    ],
)
def test_numbers_are_parsed_as_they_were_meant(read, cells, numbers):
    frame = read("word;rating\n" + "".join(f"a;{cell}\n" for cell in cells))
    np.testing.assert_array_equal(frame["rating"].to_numpy(), numbers)


def test_the_index_is_the_line(read):
    frame = read("Study 1\nWord;Rating\nblue;1\n\ngreen;2\n")
    assert frame.to_dict("index") == {3: {"word": "blue", "rating": 1}, 5: {"word": "green", "rating": 2}}
    assert frame["rating"].dtype == np.int64


@pytest.mark.parametrize("words", [["007", "7"], ["none", "NA", "some"], ["10²", "3"]])
def test_codes_and_words_stay_text(read, words):
    assert read("word\n" + "\n".join(words))["word"].tolist() == words


def test_an_ambiguous_number_is_settled_by_the_other_columns_or_refused(read):
    assert read("price;rating\n1.000;0,5\n")["price"].tolist() == [1000]
    assert read("price;rating\n1,000;0.5\n")["price"].tolist() == [1000]
    with pytest.raises(InputError, match=r"line 3: price: '1,500' may mean 1500 or 1\.5"):
        read("price;rating\n2;1\n1,500;2\n")


def test_an_empty_or_huge_table_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="has no rows"):
        read("word,rating\n")
    monkeypatch.setattr(frames, "MAX_CELLS", 4)
    assert len(read("word,rating\na,1\nb,2\n")) == 2
    with pytest.raises(InputError, match="limit of 4 cells"):
        read("word,rating\na,1\nb,2\nc,3\n")


def test_the_caller_may_keep_a_column_as_text(tmp_path):
    (path := tmp_path / "trials.csv").write_text("word;price\n1,000;1\n50;2\n")
    frame = read_frame(path, expected=["word", "price"], as_text=["word"])
    assert frame.to_dict("list") == {"word": ["1,000", "50"], "price": [1, 2]}
