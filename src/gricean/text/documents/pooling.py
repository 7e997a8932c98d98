"""From the strategies' probabilities in the parts of a document to those of the whole.

A document is sarcastic either in its tone or through one remark, and the stronger case decides. With z the
log odds of irony in a part,

    tone   = 4 · log(mean of exp(z / 4) over its passages, by length)
    remark = log(mean of exp(z) over its sentences)

The second is Bayes' rule if one sentence of the document is the ironic one. Both are means, and not sums or
maxima, so a sincere document's verdict does not drift with its length.
"""

from collections.abc import Sequence

import numpy as np

SOFTNESS = 4
TONE_SHIFT, REMARK_SHIFT = 2.5, 0.5
"""Added to the log odds. The listener is calibrated on single posts, and prose is far less often ironic."""
POST_REMARK_SHIFT = -1.0
"""In place of `REMARK_SHIFT` for a short post, where each sentence is one more chance of a false alarm."""
SLOPE = 1.5
"""Then multiplies them, since a mean of several parts is surer than one part."""
PROSE = (50, 175)
"""These corrections grow from none to full with the characters outside the longest sentence."""
SUSPICION = 0.25
TINY = 1e-15


def prose_share(sentences: Sequence[str]) -> float:
    """0 for a single remark, and 1 for any text of several sentences."""
    lengths = [0, *map(len, sentences)]
    return float(np.interp(sum(lengths) - max(lengths), PROSE, (0, 1)))


def is_suspect(passage: np.ndarray, irony: int, prose: float) -> bool:
    """Whether a document that was all like this passage would be figurative with a chance of `SUSPICION`.

    Literal speech is the first strategy, and `irony` the place of that one.
    """
    shifted = passage * np.exp(prose * TONE_SHIFT * (np.arange(len(passage)) == irony))
    return bool(shifted[1:].sum() >= SUSPICION * shifted.sum())


def pooled(
    passages: np.ndarray, lengths: Sequence[int], sentences: np.ndarray, irony: int, prose: float
) -> np.ndarray:
    """The document's probability of each strategy, from those of its parts, as parts × strategies.

    The other strategies share what irony leaves, in proportion to their means over the passages.

    >>> part = np.array([[0.6, 0.3, 0.1]])
    >>> pooled(part, [20], part, irony=1, prose=0)
    array([0.6, 0.3, 0.1])
    """
    tone = np.average(_odds(passages[:, irony]) ** (1 / SOFTNESS), weights=lengths) ** SOFTNESS
    remark = _odds(sentences[:, irony]).mean()
    shift = np.interp(prose, (0, 1), (POST_REMARK_SHIFT, REMARK_SHIFT))
    odds = max(tone * np.exp(prose * TONE_SHIFT), remark * np.exp(shift))
    weights: np.ndarray = np.average(passages, axis=0, weights=lengths) + TINY
    weights[irony] = odds ** (1 + prose * (SLOPE - 1)) * np.delete(weights, irony).sum()
    weights /= weights.sum()
    return weights


def _odds(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(probabilities / np.maximum(1 - probabilities, TINY))
