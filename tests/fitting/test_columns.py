"""Gaps, percentages and counts mean the same in a file and in a data frame."""

import pandas as pd
import pytest
from openpyxl import Workbook

import gricean as g
from gricean.fitting.kinds import Kind
from gricean.fitting.trials.observations import Observations

MODEL = g.Model(["some", "all"], ["some", "None"], [[1, 1], [1, 1]])


@pytest.fixture(params=["file", "frame"])
def observed(request, tmp_path):
    def observed(columns, **layout):
        data = pd.DataFrame(columns)
        if request.param == "file":
            data.to_csv(data := tmp_path / "trials.csv", sep=";", index=False)
        return Observations(Kind(MODEL.game), g.Trials(data, **layout))

    return observed


def test_a_time_out_is_a_gap_but_a_declared_label_is_not(observed):
    trials = observed({"utterance": ["None", "some", "some"], "meaning": ["all", "null", "NA"]})
    assert (trials.skipped, trials.cell.tolist(), trials.response.tolist()) == (2, [1], [1])


@pytest.mark.parametrize("slider", [(0, 1), (0, 100)])
def test_a_percentage_is_of_the_slider(observed, slider):
    columns = {"utterance": "some", "meaning": "all", "rating": ["60%", "12,5 %", "NA"]}
    assert observed(columns, rating="rating", slider=slider).rating.tolist() == pytest.approx([0.6, 0.125])
    with pytest.raises(g.InputError, match="a percentage, on a scale from 1 to 7"):
        observed(columns, rating="rating", slider=(1, 7))


def test_a_percentage_in_a_workbook_is_too(tmp_path):
    book = Workbook()
    for row in [["utterance", "meaning", "rating"], ["some", "all", 0.6]]:
        book.active.append(row)
    book.active["C2"].number_format = "0%"
    book.save(tmp_path / "trials.xlsx")
    trials = g.Trials(tmp_path / "trials.xlsx", rating="rating", slider=(0, 100))
    assert Observations(Kind(MODEL.game), trials).rating.tolist() == pytest.approx([0.6])


def test_a_count_that_may_be_in_thousands_is_refused(observed):
    columns = {"utterance": "some", "meaning": "all"}
    with pytest.raises(g.InputError, match=r"'1\.200' may mean 1\.2 or 1200"):
        observed(columns | {"n": ["1.200", "30"]}, count="n")
    assert observed(columns | {"n": ["1.000", "0.250"]}, count="n").count.tolist() == [1, 0.25]


def test_a_telling_column_is_noticed_in_any_case(observed):
    with pytest.raises(g.InputError, match="add count='count'"):
        observed({"Utterance": "some", "meaning": "all", "Count": [3]}).check_description()


def test_repeats_in_a_trials_display_count():
    trials = pd.DataFrame({"utterance": ["some"], "meaning": "all", "shown": "all;some;all;all"})
    result = g.fit(MODEL, trials, meanings="shown", depth=0, lapse=0.5)
    assert result.predict(trials).iloc[0].tolist() == pytest.approx([0.25, 0.75])
    assert result.cells["given"][0] == "utterance='some' among some; all ×3"
