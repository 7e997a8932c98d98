"""NumPyro's No-U-Turn sampler, for a density that is already near a standard normal."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np
from numpyro.infer import NUTS
from tqdm.auto import tqdm

from gricean.core.arrays import Array
from gricean.core.errors import InputError
from gricean.core.threads import thread_count

STRIDE = 25
"""How many steps a chain takes between two reports of progress."""


@dataclass(frozen=True)
class Sampler:
    draws: int
    warmup: int
    chains: int
    seed: int
    progress: bool

    def __post_init__(self) -> None:
        if min(self.draws, self.warmup) < 4 or self.chains < 1:
            raise InputError("Sampling needs at least one chain, and at least 4 draws and 4 warm-up steps.")

    def run(self, potential: Callable[[Array], Array], size: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Chains × draws × size, and ArviZ's statistics of each draw. The chains run on all the cores."""
        kernel = NUTS(potential_fn=potential, step_size=0.5, target_accept_prob=0.85)
        random = np.random.default_rng(self.seed)

        def step(state: Any, _: None) -> tuple[Any, Any]:
            state = kernel.sample(state, (), {})
            statistics = {"diverging": state.diverging, "energy": state.energy, "n_steps": state.num_steps}
            return state, (state.z, statistics | {"acceptance_rate": state.accept_prob})

        begin = jax.jit(lambda key, start: kernel.init(key, self.warmup, start, (), {}))
        with jax.enable_x64():
            states = [
                _first_state(begin, key, random.normal(size=size))
                for key in jax.random.split(jax.random.key(self.seed), self.chains)
            ]
            stride = jax.jit(partial(jax.lax.scan, step, length=STRIDE)).lower(states[0]).compile()

        def advance(state: Any) -> tuple[Any, Any]:
            with jax.enable_x64():
                state, found = stride(state)
                return state, jax.device_get(found)

        steps, kept = self.warmup + self.draws, []
        bar = tqdm(
            total=steps * self.chains, desc="Sampling", unit=" draws", leave=False, disable=not self.progress
        )
        with bar, ThreadPoolExecutor(min(self.chains, thread_count())) as pool:
            for done in range(0, steps, STRIDE):
                states, found = zip(*pool.map(advance, states), strict=True)  # type: ignore[assignment]
                kept.append(jax.tree.map(lambda *chains: np.stack(chains), *found))
                bar.update(min(STRIDE, steps - done) * self.chains)
        return jax.tree.map(lambda *parts: np.concatenate(parts, axis=1)[:, self.warmup : steps], *kept)  # type: ignore[no-any-return]


def _first_state(begin: Callable[..., Any], key: Array, start: np.ndarray) -> Any:
    """A chain's state at `start` or, if the density is undefined there, nearer the middle."""
    for share in (1, 0.3, 0):
        state = begin(key, share * start)
        if np.isfinite(state.potential_energy) and np.isfinite(state.z_grad).all():
            return state
    raise InputError("The posterior is undefined at its mode. Give priors that keep every table valid.")
