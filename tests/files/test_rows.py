import csv
import io
import json
import os
import sys
import tracemalloc
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from gricean import InputError
from gricean.files import RowError, read_rows, records, source, tables, workbooks

EXPECTED = ["utterance", "context", "meaning_1"]
ROWS = [
    {"utterance": 'Well, "thanks"; really.', "context": "Zoë’s café\ncharged £5", "meaning_1": "a|b"},
    {"utterance": "Fine", "context": "", "meaning_1": "c"},
]
quick = settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_rows(path, expected=EXPECTED, **options))

    return read


def values(rows):
    return [row for _, row in rows]


def delimited(rows, delimiter=",", header=EXPECTED, **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows([header, *(row.values() for row in rows)])
    return text.getvalue()


def workbook(**sheets):
    book, saved = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


WRITERS = {
    "csv": delimited,
    "semicolons": lambda rows: delimited(rows, ";"),
    "tsv": lambda rows: delimited(rows, "\t"),
    "all quoted": lambda rows: delimited(rows, ";", quoting=csv.QUOTE_ALL),
    "typed header": lambda rows: delimited(rows, header=[" Utterance", "CONTEXT ", "Meaning 1"]),
    "title": lambda rows: "Reviews, March;;\r\n\r\n" + delimited(rows, ";") + ";;\r\n\r\n",
    "jsonl": lambda rows: "".join(json.dumps(row, ensure_ascii=False) + "\r\n\r\n" for row in rows),
    "json": lambda rows: json.dumps(rows, ensure_ascii=False, indent=2),
    "json on one line": lambda rows: json.dumps(rows, ensure_ascii=False),
    "wrapped json": lambda rows: json.dumps({"version": 1, "scenarios": rows}, ensure_ascii=False, indent=1),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("writer", WRITERS)
def test_every_way_of_saving_reads_the_same(read, writer, encoding):
    assert values(read(WRITERS[writer](ROWS).encode(encoding), name="export")) == ROWS


@pytest.mark.parametrize("word", ["é", "It’s", "£5", "à la", "€5 ñ", "naïve – “so” good…", "Größe", "™"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_short_file_is_decoded_rightly(read, word, encoding):
    assert values(read(f"utterance\n{word}\n".encode(encoding))) == [{"utterance": word}]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("offset", [-1, 0, 70_000])
def test_the_first_accent_may_come_late_or_between_blocks(read, encoding, offset):
    text = "x" * (source.BLOCK + offset - len("utterance\n")) + "é"
    assert values(read(f"utterance\n{text}\n".encode(encoding))) == [{"utterance": text}]


cells = st.text(
    st.characters(min_codepoint=32, exclude_categories=["Cs", "Cc"]) | st.sampled_from('",;\t|\n')
)


@quick
@given(st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=4), st.sampled_from(list(WRITERS)))
def test_any_text_survives(read, table, writer):
    rows = [dict(zip(EXPECTED, (f"<{cell}>" for cell in row), strict=True)) for row in table]
    assert values(read(WRITERS[writer](rows), name="export")) == rows


@quick
@given(st.sampled_from([b"", b"utterance,context\n", b'{"', b"[{", b"PK\x03\x04", b"\xff\xfe"]), st.binary())
def test_any_bytes_give_rows_or_an_input_error(read, start, rest):
    try:
        rows = read(start + rest, name="export")
    except InputError as error:
        message = str(error)
    else:
        message = "export"
        assert all(line >= 1 and isinstance(row, dict) for line, row in rows)
    assert "export" in message


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", 'Title\n\nutterance,context\na,"two\nlines"\n\nb,c\n', [4, 7]),
        ("a.jsonl", '\n{"utterance": "a"}\n\n{"utterance": "b"}', [2, 4]),
        ("a.json", '[\n {"utterance":\n "a"},\n\n {"utterance": "b"}\n]', [2, 5]),
        ("a.xlsx", workbook(data=[["Title"], [], ["Utterance"], ["a"], [], ["b"]]), [4, 6]),
    ],
    ids=lambda value: value if isinstance(value, str) and value.startswith("a.") else "",
)
def test_line_numbers_are_those_of_the_file(read, name, content, lines):
    assert [line for line, _ in read(content, name)] == lines


def test_the_sheet_with_the_known_columns_is_read(read):
    content = workbook(notes=[["Read me"]], data=[["Utterance ", "stars", None], ["Fine", 4, None], ["Bad"]])
    assert values(read(content, "a.xlsx")) == [
        {"utterance": "Fine", "stars": 4},
        {"utterance": "Bad", "stars": ""},
    ]


def test_a_second_sheet_of_data_is_not_dropped_in_silence(read):
    with pytest.raises(InputError, match="'may', 'june' could hold the rows"):
        read(workbook(may=[["utterance"], ["a"]], june=[["utterance"], ["b"]]), "a.xlsx")


def test_a_single_column_keeps_its_commas(read):
    assert values(read('utterance\nOh, good\n"Yes, quite"\n')) == [
        {"utterance": "Oh, good"},
        {"utterance": "Yes, quite"},
    ]


def test_no_column_is_lost_to_a_repeated_or_missing_name(read):
    assert list(read(",utterance,note,note\n0,a,b,c\n")[0][1].values()) == ["0", "a", "b", "c"]


def test_an_exact_name_wins_over_a_similar_one(read):
    assert values(read("Context,context\na,b\n")) == [{"Context": "a", "context": "b"}]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.csv", "utterance,context\na,b\nOh, good,c\nd,e\n", "line 3: 3 cells under a header of 2"),
        ("a.csv", 'utterance,context\na,b\n"Oh, no" good,c\nd,e\n', "line 3: cannot split the row"),
        ("a.jsonl", '{"utterance": "a"}\n\n{"utterance": \n{"utterance": "d"}', "line 3: not valid JSON"),
        ("a.jsonl", '{"utterance": "a"}\n' + "[" * 5000 + '\n{"utterance": "d"}', "line 2: .* nested"),
        ("a.json", '[{"utterance": "a"},\n7,\n{"utterance": "d"}]', "line 2: a row must be a JSON object"),
    ],
    ids=range(5),
)
def test_a_bad_row_is_named_and_can_be_skipped(read, name, content, problem):
    with pytest.raises(RowError, match=f"{name}, {problem}"):
        read(content, name)
    skipped = []
    assert [row["utterance"] for _, row in read(content, name, on_error=skipped.append)] == ["a", "d"]
    assert len(skipped) == 1


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.csv", 'utterance,context\n"a,b\nc,d\n', "line 2: cannot split lines 2 to 3"),
        ("a.csv", "Utterance,UTTERANCE\na,b\n", "more than one column is named 'utterance'"),
        ("a.json", '[{"utterance": "a"},', "ends before its array is closed"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and so on", "Save it as"),
        ("a.xlsx", b"PK\x03\x04 cut short", "as an Excel workbook"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0", "not text"),
        ("a.csv", b"utterance\n" + b"x" * (source.MAX_LINE + 1), "line 2: .* limit of 4,000,000"),
        ("a.csv", "utterance" + ",x" * tables.MAX_COLUMNS, "limit of 16,384 columns"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_is_refused_with_the_cause(read, name, content, problem):
    with pytest.raises(InputError, match=problem):
        read(content, name)


def test_a_workbook_that_unpacks_to_too_much_is_refused(read, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 10_000)
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 20_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(saved.getvalue(), "a.xlsx")


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv: No such file"):
        list(read_rows(tmp_path / "absent.csv", expected=EXPECTED))


@pytest.mark.parametrize(
    "content",
    [delimited(ROWS).encode("utf-16"), workbook(a=[EXPECTED, *(list(row.values()) for row in ROWS)])],
    ids=["csv", "xlsx"],
)
def test_standard_input_may_be_a_pipe(monkeypatch, content):
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(content)
    with os.fdopen(reading) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert values(read_rows("-", expected=EXPECTED)) == ROWS


@pytest.mark.parametrize("writer", ["csv", "jsonl", "json on one line"])
def test_a_file_is_never_held_whole(tmp_path, monkeypatch, writer):
    monkeypatch.setattr(records, "MAX_LINE", 10_000)
    path = tmp_path / "large"
    path.write_text(WRITERS[writer]([dict.fromkeys(EXPECTED, "words " * 300)] * 1500))
    tracemalloc.start()
    count = sum(1 for _ in read_rows(path, expected=EXPECTED))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1500
    assert peak < path.stat().st_size / 3


def test_numbers_that_json_cannot_write_back_are_not_made(read):
    assert values(read('{"gap": NaN, "huge": 1e999, "half": 0.5}')) == [
        {"gap": None, "huge": "1e999", "half": 0.5}
    ]


def test_a_sheet_of_data_with_fewer_columns_is_not_dropped_in_silence(read):
    content = workbook(may=[["utterance"], ["a"]], june=[["utterance", "context"], ["b", "c"]])
    with pytest.raises(InputError, match="--sheet"):
        read(content, "a.xlsx", essential=["utterance"])
