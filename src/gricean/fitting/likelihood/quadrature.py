"""Nodes and weights for integrating over a group's random effects, once they are near standard normal."""

from functools import cache
from typing import NamedTuple

import numpy as np

NODES = {1: 20, 2: 52, 3: 88}
MORE_NODES = 128
"""The size of the first rule, by its dimensions. Each refinement has four times the nodes."""
STRETCH, MAX_REACH = 2.7, 14.0
"""In standard deviations: where a grid begins to thin out, and how far it goes at most."""


class Rule(NamedTuple):
    """Σ exp(`log_weights`) · f(`nodes`) is the mean of f over a standard normal."""

    nodes: np.ndarray
    log_weights: np.ndarray


@cache
def rule(dimensions: int, refinement: int) -> Rule:
    """At refinement 0, the single node of Laplace's approximation. Then a grid, or Sobol points.

    The nodes are denser in the middle and reach far out, because a participant's likelihood is often a step
    or a peak on a plateau. Gauss-Hermite nodes converge slowly on those.
    """
    if not (dimensions and refinement):
        return Rule(np.zeros((1, dimensions)), np.zeros(1))
    size = NODES.get(dimensions, MORE_NODES) * 4 ** (refinement - 1)
    if dimensions in NODES:
        nodes, log_volumes = _grid(dimensions, size)
    else:
        nodes, log_volumes = _sobol(dimensions, size)
    logs = log_volumes - (nodes**2).sum(axis=1) / 2
    return Rule(nodes, logs - np.logaddexp.reduce(logs))


def _grid(dimensions: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The `size` nodes of an even grid that are nearest its centre, stretched by sinh along each axis."""
    side = int(size ** (1 / dimensions)) + 2
    steps = np.array(list(np.ndindex((2 * side,) * dimensions))) - side + 0.5
    distances = np.linalg.norm(steps, axis=1)
    radius = np.sort(distances)[size - 1]
    reach = min(3.3 * radius**0.57, MAX_REACH)
    stretch = np.arcsinh(reach / STRETCH) / radius
    steps = steps[distances <= radius] * stretch
    return STRETCH * np.sinh(steps), np.log(np.cosh(steps)).sum(axis=1)


def _sobol(dimensions: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Sobol points and their mirror images, from a normal that is a little wider."""
    from scipy.stats.qmc import MultivariateNormalQMC

    half = MultivariateNormalQMC(np.zeros(dimensions), seed=0).random(size // 2)
    standard = np.concatenate([half, -half])
    return standard * (1 + 1 / dimensions), (standard**2).sum(axis=1) / 2
