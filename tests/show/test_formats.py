import csv
import io
import json
from types import SimpleNamespace

import pytest

import gricean as g
from gricean.show import progress
from gricean.show.formats import write_records
from gricean.show.readings import write_readings
from gricean.show.tables import TextTable, print_tables
from gricean.text.scenarios.sources import Entry

TRICKY = "gricean[text] [/bold] :smile: \x1b[2J \x9b \u202e"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def written(rows, format, file_type=io.StringIO):
    def read(row):
        scenario = g.Scenario.of(row)
        meanings = g.Distribution({meaning: n + 1 for n, meaning in enumerate(scenario.meanings)})
        return Entry(scenario, row), g.Reading(scenario, meanings, g.Distribution({"literal": 1, "irony": 3}))

    write_readings(map(read, rows), format, file := file_type())
    return file.getvalue()


def test_csv_is_flat_and_has_the_columns_of_every_row():
    rows = [
        {"id": "a", "utterance": "u", "meanings": ["x", "y"], "strategy": "literal", "p_meaning_3": "mine"},
        {"id": "b", "utterance": "v", "meanings": ["x", "y", "z"], "tags": ["late"]},
    ]
    first, second = csv.DictReader(io.StringIO(written(rows, "csv")))
    assert (first["strategy"], first["input_strategy"], float(first["p_irony"])) == (
        "irony",
        "literal",
        pytest.approx(0.75),
    )
    assert (first["input_p_meaning_3"], first["p_meaning_3"], first["tags"]) == ("mine", "", "")
    assert (second["meaning"], second["meaning_3"], second["tags"]) == ("z", "z", '["late"]')
    assert float(second["p_meaning_3"]) == float(second["p_meaning"]) == pytest.approx(0.5)


def test_json_keeps_every_column_that_collides():
    row = {"utterance": "u", "meanings": ["x", "y"], "meaning": 1, "input_meaning": 2, "strategies": [3]}
    [record] = json.loads(written([row], "json"))
    assert list(record)[:5] == ["id", "meaning", "meanings", "strategy", "strategies"]
    assert [record[name] for name in ("input_input_meaning", "input_meaning", "input_strategies")] == [
        1,
        2,
        [3],
    ]


@pytest.mark.parametrize("formula", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =A1", "\tx"])
def test_a_spreadsheet_finds_no_formula(formula):
    write_records([{formula: formula, "number": -1.5, "typed": "-1,5"}], "csv", file := io.StringIO())
    assert list(csv.reader(io.StringIO(file.getvalue()))) == [
        [f"'{formula}", "number", "typed"],
        [f"'{formula}", "-1.5", "-1,5"],
    ]


@pytest.mark.parametrize(("text", "start"), [("cafe", "word"), ("café", "\ufeffword")])
def test_excel_is_told_of_utf8_where_it_matters(text, start):
    write_records([{"word": text}], "csv", file := io.StringIO())
    assert file.getvalue().startswith(start)


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "csv"])
def test_text_cannot_steer_a_terminal(format, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    row = dict.fromkeys(["id", "context", "speaker", "utterance"], TRICKY) | {"meanings": [TRICKY, "y"]}
    text = written([row], format, Terminal)
    assert text.count("gricean[text] [/bold] :smile:") >= 5
    assert not any(code in text for code in ("\x1b[2J", "\x9b", "\u202e"))
    if format == "jsonl":
        assert json.loads(text)["utterance"] == TRICKY


def test_a_table_shows_text_as_text():
    print_tables([TextTable(TRICKY, [TRICKY], [[TRICKY]], note=TRICKY)], file := io.StringIO())
    assert file.getvalue().count(r"gricean[text] [/bold] :smile: \x1b[2J") == 4


def test_no_records_are_still_json():
    write_records([], "json", file := io.StringIO())
    assert json.loads(file.getvalue()) == []


@pytest.mark.parametrize("stream", [Terminal, io.StringIO])
def test_progress_shows_the_time_left_on_standard_error(stream, monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "LOG_SECONDS", -1)
    monkeypatch.setattr(progress, "MARK_SECONDS", -1)
    monkeypatch.setattr("sys.stderr", errors := stream())
    assert list(progress.tracked("abc", 3, printing=True)) == ["a", "b", "c"]
    assert "2 of 3 scenarios, 0:00:0" in errors.getvalue()
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("waits", "line"),
    [
        ([600, 40], "17 of 1,017 scenarios, 0:41:40 left"),
        ([600] + [0.25] * 40 + [40] * 5, "721 of 1,017 scenarios, 0:12:20 left"),
    ],
    ids=["loading", "resuming"],
)
def test_the_time_left_follows_the_present_pace(waits, line, monkeypatch, capsys):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)

    def batches():
        for wait in waits:
            clock.now += wait
            yield from range(16)

    list(progress.tracked(batches(), 1017))
    lines = capsys.readouterr().err.splitlines()
    assert (lines[0], lines[-1]) == ("1 of 1,017 scenarios", line)
