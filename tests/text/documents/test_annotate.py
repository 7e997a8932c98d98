"""`annotate` in Python and on the command line, with a tiny random model."""

import datetime
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import gricean as g
from gricean.cli import main

pytestmark = [pytest.mark.filterwarnings("ignore:No weights"), pytest.mark.usefixtures("cache_folder")]

TEXTS = ["It broke. What a great day.", None, "?!", "=1+1 is très good", "NA"]
ADDED = ["strategy", "p_literal", "p_irony", "evidence"]
TEXT = {"utterance": "review"}


@pytest.fixture
def annotate(tiny_entailment_model):
    return lambda documents, **options: g.annotate(
        documents, model=tiny_entailment_model, precision="float32", **options
    )


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, tiny_entailment_model):
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), "--model", tiny_entailment_model, "--precision", "float32"])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def reviews():
    return pd.DataFrame({"ID": ["007", "8", "9", "10", "11"], "Review": TEXTS, "Stars": [1, 2, 3, 4, 5]})


def test_a_frame_keeps_its_rows_columns_types_and_index(annotate, reviews):
    frame = reviews.assign(strategy="mine", human="Ann", day=pd.Timestamp("2027-01-01")).set_axis(
        [5, 5, "a", 0, 1]
    )
    frame = frame.astype({"strategy": "category"})
    before = frame.copy()
    notes = annotate(frame, columns=TEXT)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(notes.iloc[:, :6], frame.rename(columns={"strategy": "input_strategy"}))
    assert list(notes)[6:] == ADDED
    assert notes[ADDED].notna().to_numpy().tolist() == [[has_words] * 4 for has_words in (1, 0, 0, 1, 0)]
    assert notes.p_irony.iloc[3] == pytest.approx(annotate([TEXTS[3]]).p_irony[0])


@pytest.mark.parametrize("given", [TEXTS, pd.Series(TEXTS, name=7), iter(TEXTS), np.array(TEXTS)], ids=type)
def test_texts_may_come_in_any_sequence(annotate, reviews, given):
    pd.testing.assert_frame_equal(annotate(given)[ADDED], annotate(reviews, columns=TEXT)[ADDED])


def test_no_rows_give_an_empty_table(annotate, reviews):
    assert list(annotate(reviews[:0], columns=TEXT)) == [*reviews, *ADDED]


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.parametrize("target", ["csv", "xlsx", "parquet", "jsonl"])
def test_every_format_gives_what_python_gives(annotate, command, reviews, source, target):
    {
        "csv": lambda name: reviews.to_csv(name, index=False),
        "xlsx": lambda name: reviews.replace(TEXTS[3], "Très good").to_excel(name, index=False),
        "parquet": reviews.to_parquet,
        "jsonl": lambda name: reviews.to_json(name, orient="records", lines=True),
    }[source](f"in.{source}")
    for _ in range(2):  # the second replaces the first
        assert command(f"annotate in.{source} --column utterance=review -o out.{target}")[:2] == (0, "")
    written = {
        "csv": lambda name: pd.read_csv(name, dtype={"ID": str}),
        "xlsx": lambda name: pd.read_excel(name, dtype={"ID": str}),
        "parquet": pd.read_parquet,
        "jsonl": lambda name: pd.read_json(name, lines=True, dtype={"ID": str}),
    }[target](f"out.{target}")
    expected = annotate(f"in.{source}", columns=TEXT)
    assert list(written) == list(expected) == [*reviews, *ADDED]
    for table in (written, expected):
        assert (list(table.ID), list(table.Stars)) == (list(reviews.ID), list(reviews.Stars))
    assert list(written.p_irony) == pytest.approx(list(expected.p_irony), nan_ok=True)


@pytest.mark.parametrize("name", ["in.csv", "in.xlsx"])
def test_a_single_column_keeps_its_empty_cells(annotate, tmp_path, name):
    frame = pd.DataFrame({"review": ["Good.", None, None, "Bad."]})
    (frame.to_csv if name == "in.csv" else frame.to_excel)(tmp_path / name, index=False)
    assert list(annotate(tmp_path / name, columns=TEXT).strategy.notna()) == [True, False, False, True]


def test_a_workbook_has_dates_and_numbers_but_no_formulas(command):
    day = datetime.datetime(2027, 3, 1, 9, 30)
    cells = {"utterance": "=SUM(1) is\x07 fine", "day": day, "long": 10**17 + 1, "price": Decimal("1.50")}
    pd.DataFrame([cells]).to_parquet("in.parquet")
    assert command("annotate in.parquet -o out.xlsx")[0] == 0
    row = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2]]
    assert row[:4] == [r"=SUM(1) is\u0007 fine", day, "100000000000000001", 1.5]
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_parquet_keeps_its_types_and_index(command, reviews):
    frame = reviews.assign(day=pd.Timestamp("2027-01-01", tz="UTC"), tags=[["a"], [], None, ["b"], []])
    frame.astype({"Stars": "int8"}).set_index("ID").to_parquet("in.parquet")
    assert command("annotate in.parquet --column utterance=review -o out.parquet")[0] == 0
    pd.testing.assert_frame_equal(
        pd.read_parquet("out.parquet").drop(columns=ADDED), pd.read_parquet("in.parquet")
    )


def test_a_column_of_mixed_types_goes_to_parquet_as_text(command):
    Path("in.jsonl").write_text('{"utterance": "Hi.", "a": 1}\n{"utterance": "Hi.", "a": "x", "late": 2}\n')
    assert command("annotate in.jsonl -o out.parquet")[0] == 0
    written = pd.read_parquet("out.parquet")
    assert (list(written), list(written.a)) == (["utterance", "a", "late", *ADDED], ["1", "x"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "there is no 'utterance'"),
        ("--column utterance=review -o in.xlsx", "is also an input"),
        ("--column utterance=review -o mine.xlsx", "is not replaced"),
        ("--column utterance=review -o out.ods", "does not write .ods"),
        ("--column utterance=review --format xlsx", "needs a file"),
        ("--column utterance=review --column conversation=thread", "Unknown column 'thread'"),
        ("--column utterance=review --threshold irony=33", "from 0 to 1"),
        ("--column utterance=review --threshold 0.3", "STRATEGY=P"),
        ("--column utterance=review --threshold irny=0.3", "Did you mean 'irony'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(command, reviews, scored, options, message):
    for name in ("in.xlsx", "mine.xlsx"):
        reviews.replace(TEXTS[3], "Fine").to_excel(name, index=False)
    code, out, errors = command(f"annotate in.xlsx {options}")
    assert (code, out, scored) == (2, "", [])
    assert message in errors


def test_a_text_that_excel_would_cut_is_refused(command):
    Path("in.jsonl").write_text(json.dumps({"utterance": "Hi.", "notes": "a" * 40_000}))
    code, _, errors = command("annotate in.jsonl -o out.xlsx")
    assert (code, "32,767" in errors, Path("out.xlsx").exists()) == (2, True, False)


def test_a_skipped_row_keeps_its_place(annotate):
    texts, skipped = ["Good.", "So long. " * 20_000, "Bad."], []
    with pytest.raises(g.InputError, match=r"Scenario 2: .* limit of 100,000"):
        annotate(texts)
    notes = annotate(pd.Series(texts), skip_bad_rows=skipped.append)
    assert (list(notes.strategy.notna()), len(skipped)) == ([True, False, True], 1)


def test_one_sentence_gets_the_listeners_own_reading(annotate, tiny_entailment_model):
    row = {"context": "It rains.", "speaker": "Ann", "utterance": "What a day."}
    reading = g.interpret(**row, model=tiny_entailment_model, precision="float32", strategy_only=True)
    assert annotate([row]).p_irony[0] == pytest.approx(reading.strategies["irony"])


def test_earlier_turns_are_the_context_where_conversations_interleave(annotate, scored):
    turns = [("a", "Ann", "It broke."), ("b", "Bo", "It came."), ("a", "Cy", "Good."), (None, "Di", "Fine.")]
    turns += [("b", "Ed", "Nice.\n\nSent from my iPhone"), ("b", "Bo", "Yes.")]
    columns = {"utterance": "text", "speaker": "from", "conversation": "thread"}
    annotate(pd.DataFrame(turns, columns=["Thread", "From", "Text"]), columns=columns)
    assert {said: story for story, said in scored if story} == {
        'Cy says: "Good."': 'Ann: "It broke."',
        'Ed says: "Nice."': 'Bo: "It came."',
        'Bo says: "Yes."': 'Bo: "It came." Ed: "Nice."',
    }


def test_a_quoted_message_is_context_and_never_speech(annotate, scored):
    annotate(["All sorted.\n\nBest,\nAnn\n\nOn 3 May, Ann wrote:\n> Great service."])
    [(story, said)] = scored
    assert ("Great service." in story, said) == (True, 'Someone says: "All sorted."')


def test_the_text_that_is_read_grows_in_step_with_the_document(annotate, scored):
    def characters(count):
        scored.clear()
        annotate(
            [" ".join(f"On day {n} of {count} the kettle leaked on the floor again." for n in range(count))]
        )
        return sum(len(story + said) for story, said in scored)

    assert characters(40) < 12 * characters(4)


def test_a_second_run_scores_nothing_again(command, reviews, scored):
    reviews.to_csv("in.csv")
    first = command("annotate in.csv --column utterance=review --sentiment")
    assert "sentiment: " in first[1]
    scored.clear()
    assert (command("annotate in.csv --column utterance=review --sentiment"), scored) == (first, [])


def test_the_threshold_from_evaluate_keeps_annotate_to_its_rate(annotate, tiny_entailment_model):
    texts = [f"Day {n} was long. It went {word}." for n in range(20) for word in ("well", "bad", "so so")]
    table = pd.DataFrame({"text": texts, "sarcastic": ["yes", "no", "no"] * 20, "thread": [*range(30)] * 2})
    columns = {"utterance": "text", "conversation": "thread"}
    options = {
        "columns": columns | {"irony": "sarcastic"},
        "model": tiny_entailment_model,
        "precision": "float32",
    }
    result = g.evaluate(table, false_alarms=0.1, **options)["grounded"]
    notes = annotate(table, columns=columns, threshold=result.thresholds)
    flagged = notes.strategy == "irony"
    counts = pd.crosstab(table.sarcastic, flagged).reindex(index=["yes", "no"], columns=[True, False])
    assert tuple(counts.to_numpy().ravel()) == result.operating_points["irony"].confusion
    assert counts[True]["no"] == 4
    assert list(notes.evidence != "") == list(flagged)
    assert all(sentence in text for sentence, text in zip(notes.evidence, texts, strict=True))
    assert (
        g.evaluate(table, threshold=result.thresholds, **options)["grounded"]["f1:irony"]
        == result["f1:irony"]
    )
