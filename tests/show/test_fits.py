import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import gricean as g


@pytest.fixture
def result():
    plt.switch_backend("agg")
    model = g.Model(["$5 $", "b"], ["x", "$^$"], [[3, 1], [1, 1]])
    trials = pd.DataFrame({"utterance": ["x", "x", "$^$"], "meaning": ["$5 $", "b", "b"], "n": [6, 4, 5]})
    yield g.fit(model, trials, depth=0, count="n")
    plt.close("all")


def test_the_scatter_has_the_model_across_and_people_up(result):
    points = result.plot().containers[0].lines[0].get_xydata()
    np.testing.assert_allclose(points, [[0.75, 0.6], [0.25, 0.4], [0.5, 0], [0.5, 1]])


def test_bars_have_a_panel_for_each_condition_and_labels_stay_text(result):
    figure = result.plot(kind="bars")
    figure.canvas.draw()
    heights = [[bar.get_height() for bar in ax.patches] for ax in figure.axes]
    np.testing.assert_allclose(heights, [[0.6, 0.4, 0.75, 0.25], [0, 1, 0.5, 0.5]])


def overlaps(figure):
    figure.canvas.draw()
    texts = [
        text for ax in figure.axes for text in (ax.title, *ax.get_xticklabels()) if not text.get_rotation()
    ]
    boxes = [text.get_window_extent() for text in texts if text.get_text()]
    return any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_bars_group_by_the_users_columns_and_displays_are_spelled_out():
    plt.switch_backend("agg")
    objects = ["blue square", "blue circle", "green square"]
    shown = [objects, objects[:2], [*objects, objects[1]], objects[::2]]
    trials = pd.DataFrame({"utterance": "blue", "meaning": [objects[n] for n in (0, 1, 0, 0)]})
    trials = trials.assign(shown=shown, condition=["hard", "hard", "hard", "easy"])
    result = g.fit(g.models.reference_game(), trials, depth=0, meanings="shown")
    figure = result.plot(by="condition")
    assert [ax.get_title() for ax in figure.axes] == ["condition: easy", "condition: hard"]
    heights = [bar.get_height() for bar in figure.axes[1].patches]
    assert heights == pytest.approx([2 / 3, 1 / 3, 0, 4 / 9, 5 / 9, 0])
    figure = result.plot(kind="bars")
    assert "blue circle ×2" in " ".join(ax.get_title().replace("\n", " ") for ax in figure.axes)
    assert not overlaps(figure)
    plt.close("all")


def test_judgements_have_one_pair_of_bars_for_each_group():
    plt.switch_backend("agg")
    trials = pd.DataFrame(
        {"meaning": "blue circle", "utterance": "blue", "ok": [1, 0, 1, 1], "age": [9, 9, 5, 5]}
    )
    [ax] = g.fit(g.models.reference_game(), trials, agent="speaker", endorsed="ok").plot(by="age").axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["5", "9"]
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([1, 0.5, 1 / 3, 1 / 3])
    plt.close("all")
