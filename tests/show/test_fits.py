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
