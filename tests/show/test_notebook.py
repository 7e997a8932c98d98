from pathlib import Path
from xml.etree import ElementTree

import pytest

import gricean as g


def cells(result):
    return [
        ["".join(cell.itertext()) for cell in row]
        for row in ElementTree.fromstring(result._repr_html_()).iter("tr")
    ]


def test_a_distribution_has_a_bar_for_each_label():
    heard = g.models.reference_game().listener("blue")
    assert [row[:2] for row in cells(heard)] == [
        ["blue square", "0.600"],
        ["blue circle", "0.400"],
        ["green square", "0.000"],
    ]
    assert "width: 60.0%" in heard._repr_html_()


def test_a_table_marks_an_impossible_row():
    table = g.models.reference_game(objects=["blue", "blue dot"], words=["dot", "red"]).listener()
    assert cells(table) == [["", "blue", "blue dot"], ["dot", "0.000", "1.000"], ["red", "–", "–"]]


def test_labels_stay_text():
    label = "<script>alert(1)</script> & co"
    model = g.Model({"<b>": [label]}, [label], 1)
    assert cells(model.listener()) == [["", label], [label, "1.000"]]
    assert "<script>" not in model.listener(label)._repr_html_()


def test_a_large_table_shows_a_corner_and_says_so():
    table = g.Model(range(500), range(400), 1).listener()
    assert (len(cells(table)), len(cells(table)[0])) == (31, 11)
    assert "400 rows and 500 columns" in table._repr_html_()


@pytest.mark.slow
def test_the_tutorial_runs_and_prints_what_it_has_stored(monkeypatch):
    import nbformat
    from nbclient import execute

    def printed(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        text = "".join(output.get("text") or output.data.get("text/html", "") for output in outputs)
        return text, sum("image/png" in output.get("data", {}) for output in outputs)

    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "tutorial.ipynb", as_version=4)
    stored = printed(notebook)
    assert printed(execute(notebook, timeout=120)) == stored
    assert stored[1] > 0
