import numpy as np
import pytest

import gricean as g

CYCLE = [[0.9, 0.3, 0.1], [0.1, 0.9, 0.3], [0.3, 0.1, 0.9], [1, 1, 1]]


@pytest.mark.parametrize("seed", range(6))
def test_a_tie_is_kept_or_refused_but_never_broken_by_rounding(seed):
    """Every meaning is alike, so the utterance that is true of all of them favours none."""
    random = np.random.default_rng(seed)
    row = random.random(random.integers(3, 7))
    table = np.array(CYCLE if seed == 0 else [*(np.roll(row, n) for n in range(len(row))), row * 0 + 1])
    model = g.Model(range(table.shape[1]), range(len(table)), table, alpha=3)
    refusals = {}
    for depth in range(2, 62, 2):
        try:
            heard = model.listener(len(table) - 1, depth=depth)
        except g.InputError as error:
            refusals[depth] = str(error)
        else:
            assert heard.to_numpy() == pytest.approx(1 / table.shape[1], abs=1e-5)
    assert all(depth > 14 and "Rounding decides" in message for depth, message in refusals.items())


def test_what_rounding_cannot_change_is_still_answered():
    assert g.Model(range(3), range(4), CYCLE, alpha=3).listener(0, depth=40)[0] == 1
    assert g.models.reference_game(alpha=1e12).listener("blue")["blue square"] == pytest.approx(1)
    assert g.models.reference_game(alpha=3).speaker("blue square", depth=200)["blue"] == pytest.approx(0.5)
