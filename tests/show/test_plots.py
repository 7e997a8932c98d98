import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gricean as g

GAME = g.models.reference_game()


@pytest.fixture(autouse=True)
def figures():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def names(edge):
    return [label.get_text() for label in edge.get_ticklabels()]


def test_a_distribution_is_bars_in_its_own_order():
    ax = GAME.listener("blue").plot()
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.6, 0.4, 0])
    assert names(ax.yaxis) == ["blue square", "blue circle", "green square"]
    assert ax.yaxis_inverted()
    assert ax.get_title() == "L1(meaning | utterance='blue')"


def test_a_model_is_three_heat_maps_each_the_right_way_round():
    panels = GAME.plot(depth=2)
    for ax, table in zip(
        panels, [GAME.listener(depth=0), GAME.speaker(depth=2), GAME.listener(depth=2)], strict=True
    ):
        np.testing.assert_allclose(ax.images[0].get_array(), table)
        assert (names(ax.yaxis), ax.get_title()) == (list(table), table.title)


def test_each_panel_takes_the_keywords_that_it_can_know():
    _, panels = plt.subplots(1, 3)
    GAME.plot(axes=panels, utterance="blue", meaning="blue circle")
    assert [ax.patches[0].get_width() for ax in panels] == pytest.approx([0.5, 1 / 3, 0.6])


def test_an_impossible_row_is_marked():
    ax = g.models.reference_game(words=["blue", "purple"]).listener().plot()
    assert [text.get_text() for text in ax.texts] == ["0.50", "0.50", "0", "–", "–", "–"]


def test_many_numbers_lie_on_a_number_line():
    heard = g.models.measured_adjective().listener("expensive")
    assert {round(bar.get_center()[0]): bar.get_height() for bar in heard.plot().patches} == dict(heard)
    ax = g.Distribution(dict.fromkeys(range(5000), 1)).plot()
    assert len(ax.collections[0].get_segments()) == 5000


def test_large_results_stay_legible():
    ax = g.Distribution({f"word {n}": n for n in range(100)}).plot()
    assert (len(ax.patches), names(ax.yaxis)[-1]) == (30, "word 99")
    assert "70 no likelier" in ax.get_xlabel()
    joint = g.models.measured_adjective().listener("expensive").marginal("price", "threshold")
    ax = joint.plot()
    np.testing.assert_allclose(ax.images[0].get_array(), joint)
    assert names(ax.yaxis)[:2] == ["25", "225"]


def test_labels_stay_text():
    labels = [r"$\nonsense{$", "$5 or $10"]
    model = g.Model({r"$\x$": labels}, labels, 1)
    for ax in (model.listener(labels[0]).plot(), model.listener().plot()):
        ax.figure.savefig(io.BytesIO())
        assert names(ax.yaxis) == labels
