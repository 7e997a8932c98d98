"""`gricean reproduce`, on made-up data."""

import csv
import json
import shutil
import sys

import numpy as np
import pytest

from gricean.cli import main


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["reproduce", *map(str, arguments)])
    return ended.value.code, *capsys.readouterr()


@pytest.fixture
def without_jax(monkeypatch):
    for name in ("gricean.fitting.likelihood.likelihood", "gricean.studies.network"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "jax", None)


def test_json_has_a_row_for_each_listener_and_the_fitted_models_predictions(write_data, capsys):
    code, out, _ = run(capsys, "weather", "--data", write_data(), "--format", "json", "--seeds", 2)
    rows = json.loads(out)
    assert code == 0
    assert [(row["model"], row["depth"], row["paper_mad"], row.get("seeds")) for row in rows] == [
        ("affect", 0, 0.2377, None),
        ("affect", 1, 0.1278, None),
        ("rsa2", 0, 0.1647, 2),
        ("rsa2", 1, 0.1229, 2),
        ("rsa2-unleaked", 1, None, 2),
        ("rsa2-fitted", 1, None, None),
    ]
    differences = [abs(cell["probability"] - cell["people"]) for cell in rows[-1]["predictions"]]
    assert rows[-1]["mad"] == pytest.approx(np.mean(differences))


@pytest.mark.parametrize(
    ("study", "models"), [("numbers", ["affect", "rsa2", "rsa2"]), ("weather", ["affect"] * 2)]
)
def test_without_the_extra_the_other_rows_are_printed_with_a_note(
    study, models, write_data, without_jax, capsys
):
    code, out, err = run(capsys, study, "--data", write_data(), "--format", "csv")
    assert (code, [row["model"] for row in csv.DictReader(out.splitlines())]) == (0, models)
    assert "[fit]" in err


def test_bad_data_and_overwriting_the_data_are_refused(write_data, tmp_path, capsys):
    code, _, err = run(capsys, "numbers", "--data", tmp_path)
    assert (code, "Cannot read" in err) == (2, True)
    for study in ("numbers", "weather"):
        assert run(capsys, study, "--data", write_data(lambda _, table: table[:12]))[0] == 2
    folder = write_data()
    code, _, err = run(capsys, "weather", "--data", folder, "-o", folder / "kao2015-weather" / "priors.csv")
    assert (code, "also an input" in err) == (2, True)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize(("study", "figures"), [("numbers", 3), ("weather", 9)])
def test_the_report_shows_the_table_and_its_figures_in_a_browser(
    study, figures, write_data, tmp_path, capsys
):
    from playwright.sync_api import sync_playwright

    report, requests = tmp_path / "report.html", []
    rows = json.loads(run(capsys, study, "--data", write_data(), "--format", "json", "--report", report)[1])
    with sync_playwright() as browsers:
        page = browsers.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        shown = page.locator("tbody td:first-of-type").all_inner_texts()
        assert (
            page.evaluate("[...document.images].filter(image => image.naturalWidth > 300).length") == figures
        )
    assert list(map(float, shown)) == pytest.approx([row["mad"] for row in rows], abs=1e-6)
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
