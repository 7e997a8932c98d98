"""Nodes and weights for integrating over a participant's deviations, which are standard normal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

RADIUS = 5.0


@dataclass(frozen=True)
class Grid:
    """An even grid, or beyond two dimensions, Sobol points. Each `refinement` has four times the nodes.

    Gauss-Hermite nodes would be too sparse in the middle, as a participant's likelihood is a narrow peak.
    """

    dimensions: int
    refinement: int = 0

    @property
    def size(self) -> int:
        """About how many nodes there are."""
        return int([1, 80, 1000, 2048][min(self.dimensions, 3)] * 4**self.refinement)

    @property
    def spacing(self) -> float:
        """The distance between neighbours, where most participants lie."""
        width = 2 * RADIUS if self.dimensions <= 2 else 4.0
        return float(width / self.size ** (1 / max(self.dimensions, 1)))

    @cached_property
    def nodes(self) -> np.ndarray:
        if self.dimensions > 2:
            from scipy.stats.qmc import MultivariateNormalQMC

            return np.asarray(MultivariateNormalQMC(np.zeros(self.dimensions), seed=0).random(self.size))
        half = int(RADIUS / self.spacing)
        nodes = (np.array(list(np.ndindex((2 * half + 1,) * self.dimensions))) - half) * self.spacing
        return np.asarray(nodes[(nodes**2).sum(axis=1) <= RADIUS**2])

    @cached_property
    def log_weights(self) -> np.ndarray:
        logs = np.zeros(self.size) if self.dimensions > 2 else -(self.nodes**2).sum(axis=1) / 2
        return np.asarray(logs - np.logaddexp.reduce(logs))

    def resolves(self, beliefs: np.ndarray) -> bool:
        """Whether the median participant's posterior is wide enough, in every direction, to integrate well.

        With standard deviation s and spacing h, the relative error is about 2 · exp(-2π² · s² / h²).
        """
        if not self.dimensions:
            return True
        means = beliefs @ self.nodes
        moments = np.tensordot(beliefs, self.nodes[:, :, None] * self.nodes[:, None], 1)
        narrowest = np.linalg.eigvalsh(moments - means[:, :, None] * means[:, None])[:, 0]
        return bool(np.median(narrowest) >= (0.7 * self.spacing) ** 2)
