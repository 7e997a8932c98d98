"""Strategies induced by clustering utterances: the paper's RSC-RSA."""

import numpy as np
from numpy.typing import ArrayLike

from gricean.core.errors import needs_extra
from gricean.text.prompted.questions import Probabilities

STARTS = 10


def induce(
    embeddings: ArrayLike, answers: Probabilities, clusters: int, seed: int
) -> tuple[dict[str, Probabilities], Probabilities]:
    """Each cluster's rhetorical function, utterances × meanings, and its share of the utterances, P(r|c,u).

        f_r(c, m, u) = mean of P(m|c,u') over the utterances u' of cluster r, divided by P(m|c,u)

    `answers` is P(m|c,u). The largest cluster comes first. There are no more clusters than distinct points.

    >>> functions, shares = induce([[0], [0], [9]], np.array([[0.8, 0.2], [0.4, 0.6], [0.5, 0.5]]), 4, seed=0)
    >>> functions["cluster 1"].round(2).tolist(), shares.round(2).tolist()
    ([[0.75, 2.0], [1.5, 0.67], [1.2, 0.8]], [0.67, 0.33])
    """
    with needs_extra("text"):
        from sklearn.cluster import KMeans

    points = np.round(np.asarray(embeddings, dtype=float), 5)  # or rounding errors would count as distinct
    clusters = min(clusters, len(np.unique(points, axis=0)))
    members = KMeans(clusters, n_init=STARTS, random_state=seed).fit_predict(points)
    groups = sorted((answers[members == cluster] for cluster in np.unique(members)), key=len, reverse=True)
    functions = {f"cluster {number}": group.mean(axis=0) / answers for number, group in enumerate(groups, 1)}
    return functions, np.array([len(group) / len(answers) for group in groups])
