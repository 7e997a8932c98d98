"""Files as programs and people really save them: each is read rightly, or refused with its cause."""

import csv
import gzip
import io
import json
import warnings

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

import gricean as g
from gricean.files import read_rows
from gricean.text.scenarios.sources import ScenarioSource


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv", sheet=None, encoding=None, **columns):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        file = g.InputFile(tmp_path / name, sheet=sheet, encoding=encoding)
        return [entry.scenario for entry in ScenarioSource(file, {"columns": columns})]

    return read


def said(scenarios):
    return [scenario.utterance for scenario in scenarios]


def workbook(merge=None, **sheets):
    book, saved = Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "utterances"),
    [
        ("a.csv", "kind,who,utterance\nnote,bot,Hi.\nutterance,speaker,Oh good.\n", ["Hi.", "Oh good."]),
        ("a.txt", "Nice.\nUtterance\nAwful.\n", ["Nice.", "Utterance", "Awful."]),
        ("a.txt", "Well, utterance, eh\nNice.\nAwful.\n", ["Well, utterance, eh", "Nice.", "Awful."]),
        ("a.txt", "Utterance\nOh, nice.\n", ["Oh, nice."]),
        ("a.csv", "Utterance\nutterance;stars\nNice.;5\nAwful.;1\n", ["Nice.", "Awful."]),
        ("a.csv", 'A "title\nutterance,stars\nNice.,5\n"Oh, good",1\n', ["Nice.", "Oh, good"]),
        ("a.csv", '"Your\nname",utterance\nAl,Nice.\n', ["Nice."]),
        ("a.csv", 'utterance,Mark; 1-5\nNice,1\n"Bad, very",2\n', ["Nice", "Bad, very"]),
        ("a.csv", "utterance;Mark, 1, 5\nOh, nice;1\n", ["Oh, nice"]),
        (
            "a.tsv",
            'n\tutterance\na\t"Nice\nb\tFine\nc\tOnly 9"\nd\t"OK"\n',
            ['"Nice', "Fine", 'Only 9"', '"OK"'],
        ),
        ("a.csv", 'id,utterance\n1,"Nice\n2,Fine\n3,Only 9"\n', ['"Nice', "Fine", 'Only 9"']),
        (
            "a.csv",
            'id,utterance\n1,"Hi Al,\nThanks, really.\nYours, Bo"\n',
            ["Hi Al,\nThanks, really.\nYours, Bo"],
        ),
        ("a.csv", 'utterance\n"Fresh" fish\nfine\n', ['"Fresh" fish', "fine"]),
        ("a.csv", 'utterance,stars\n"Fresh" fish,1\nfine,4\n', ['"Fresh" fish', "fine"]),
        ("a.csv.gz", gzip.compress(b"utterance\nNice.\n"), ["Nice."]),
        ("a.txt.gz", gzip.compress(b"Nice.\nAwful.\n"), ["Nice.", "Awful."]),
        ("a.jsonl.gz", gzip.compress(b'{"utterance": "Nice."}'), ["Nice."]),
        ("a.xlsx", workbook(data=[["utterance"], ["Two_x000D__x000A_lines"]]), ["Two\nlines"]),
    ],
    ids=range(18),
)
def test_every_row_is_read(read, name, content, utterances):
    assert said(read(content, name)) == utterances


def test_a_column_name_may_hold_the_delimiter(read):
    content = '"When","How was it, in all?","Who?"\n"May","Oh, great.","Al"\n"June","Fine.","Human"\n'
    assert said(read(content, utterance="How was it, in all?")) == ["Oh, great.", "Fine."]


@pytest.mark.parametrize("column", ["Q1", "How was it?"])
def test_the_metadata_of_qualtrics_is_not_speech(read, column):
    identifiers = ",".join(['"{""ImportId"":""x""}"'] * 3)
    content = f"StartDate,ResponseId,Q1\nStart Date,Response ID,How was it?\n{identifiers}\nMay,R_1,Fine\n"
    with pytest.warns(UserWarning, match="describe the header, and are not read: (2, )?3"):
        assert said(read(content, utterance=column)) == ["Fine"]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.csv", "#\n# 1. Time.\n# 2. utterance.\n1,blue\n2,green\n", "the file has no header"),
        ("a.csv", "kind,text\na,Hi\nb,Ho\nutterance,Oh\nc,Ah\n", "there is no 'utterance'"),
        (
            "a.csv",
            "utterance\ncafé\ncafé\nna".encode() + b"\xefve\n",
            "line 4: the byte 0xEF is not text in utf-8",
        ),
        ("a.csv.gz", gzip.compress(b"utterance\nNice.\n")[:-9], "Cannot read"),
        ("a.parquet", b"PAR1 and no more", "as Parquet"),
        (
            "a.xlsx",
            workbook(data=[["utterance"], ["Hi"], ['=A2&"!"']]),
            "A3 is a formula with no saved value",
        ),
        ("a.xlsx", workbook(data=[["utterance"], ["Hi"], ["#NAME?"]]), r"A3 holds the error #NAME\?"),
        ("a.csv", "utterance,meanings\nHi,It is bad. | it is bad\n", "listed more than once"),
    ],
    ids=range(8),
)
def test_the_cause_is_named(read, name, content, problem):
    with pytest.raises(g.InputError, match=problem):
        read(content, name)


def test_a_merged_cell_belongs_to_each_of_its_rows(read):
    rows = [["utterance", "context"], ["Great", "It rained."], ["Lovely"], ["Fine"]]
    assert [s.context for s in read(workbook("B2:B3", data=rows), "a.xlsx")] == ["It rained."] * 2 + [""]


def test_a_sheet_can_be_named(read):
    content = workbook(
        Codebook=[["field", "holds"], ["utterance", "what is said"]], Data=[["utterance"], ["Hi"]]
    )
    assert said(read(content, "a.xlsx", sheet="data")) == ["Hi"]
    with pytest.raises(g.InputError, match="Did you mean 'Data'"):
        read(content, "a.xlsx", sheet="Dat")


def test_a_gap_is_the_same_in_every_format(read, tmp_path):
    row = {"utterance": "NA", "context": "NA", "speaker": "Nan", "pair": "null", "intended": "NA"}
    frame = pd.DataFrame([row | {"meaning_1": "Good.", "meaning_2": "Bad.", "meaning_3": "NA", "id": "1"}])
    expected = [g.Scenario(id="1", utterance="NA", speaker="Nan", meanings=["Good.", "Bad."])]
    for scenarios in (
        read(frame.to_csv(index=False)),
        read(frame.to_parquet(), "a.parquet"),
        read(frame.to_json(orient="records"), "a.json"),
        [entry.scenario for entry in ScenarioSource(frame, {})],
    ):
        assert [s.model_dump() for s in scenarios] == [s.model_dump() for s in expected]
    assert g.Scenario(utterance="Eh", meanings="Yes | N/A", intended="N/A").intended == "N/A"


SENTENCES = {
    "cp1250": "Świetnie, pociąg znów się spóźnił.",
    "cp1251": "Прекрасно, поезд опять опоздал.",
    "cp1252": "Très bien, le café est fermé.",
    "cp1253": "Τέλεια, το τρένο άργησε πάλι.",
    "cp1254": "Harika, tren yine geç kaldı, çok sağ olun.",  # noqa: RUF001
    "mac-roman": "That’s just “lovely” – the café’s shut.",
    "gb18030": "太好了，火车又晚点了。",  # noqa: RUF001
    "cp932": "素晴らしい、また電車が遅れた。",
    "utf-8": "Świetnie 素晴らしい 🙃",
    "utf-16": "Świetnie 素晴らしい 🙃",
}
cells = st.text(st.sampled_from("ab1 \"',;\t|\n#"), max_size=8).map("x{}x".format) | st.sampled_from(
    ["utterance", "context", '"x', 'x"', '"x"', "1"]
)


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    table=st.integers(1, 3).flatmap(lambda n: st.lists(st.lists(cells, min_size=n, max_size=n), max_size=4)),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(list(SENTENCES)),
    title=st.sampled_from(["", "Survey\r\n\r\n"]),
)
def test_any_table_reads_back_whole_or_says_why_not(tmp_path, table, delimiter, quoting, encoding, title):
    header = ["utterance", "note", "context"][: len(table[0]) if table else 2]
    rows, text = [[SENTENCES[encoding]] * len(header), *table], io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([header, *rows])
    (tmp_path / "t.csv").write_bytes((title + text.getvalue()).encode(encoding))
    for source in (tmp_path / "t.csv", g.InputFile(tmp_path / "t.csv", encoding=encoding)):
        with warnings.catch_warnings(record=True, action="always") as said_so:
            found = [
                list(row.values()) for _, row in read_rows(source, expected=header, essential=header[:1])
            ]
        kept = [row for row in rows if row != header]
        assert found == kept or (isinstance(source, type(tmp_path)) and "might be" in str(said_so[0].message))
        assert kept == rows or "not read" in str(said_so[-1].message)


def test_the_authors_mark_of_the_right_option_is_read(read):
    story = 'It rains. Al says, "Lovely." What did Al want to convey?'
    options = [
        ("It is bad.", "CorrectNonLiteral", "Correct"),
        ("It is nice.", "IncorrectLiteral", "Incorrect"),
    ]
    rows = [
        {"id": 1, "complete_scenario": story, "options": o, "option_type": t, "is_correct": c}
        for o, t, c in options
    ]
    assert [scenario.intended for scenario in read(json.dumps(rows), "a.json")] == ["It is bad."]
