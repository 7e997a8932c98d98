"""Overinformative reference written by hand in NumPyro, with gricean's priors and NumPyro's defaults.

The reliability of size words varies by pair, non-centred as NumPyro's manual advises.
"""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from experiments import COLOURS, SIZES, WORDS
from numpyro import distributions

OBJECTS = list(product(SIZES, COLOURS))


def truth(values):
    """Words × objects: 1 where the word has a part from `values` that is true, -1 if false, and else 0."""
    parts = [set(word.split("_")) & set(values) for word in WORDS]
    return np.array([[bool(part) * (1 if part & set(each) else -1) for each in OBJECTS] for part in parts])


def model(pair, shown, menu, target, said):
    size = numpyro.sample("size", distributions.Uniform(0.5, 1))
    colour = numpyro.sample("color", distributions.Uniform(0.5, 1))
    alpha = numpyro.sample("alpha", distributions.LogNormal(np.log(0.5), 2))
    spread = numpyro.sample("sd(size)", distributions.HalfNormal(1))
    z = numpyro.sample("z", distributions.Normal().expand([pair.max() + 1]))
    own = 0.5 + jax.nn.sigmoid(jax.scipy.special.logit(2 * size - 1) + spread * z) / 2

    def fit(x, signs):
        return jnp.where(signs == 0, 1, jnp.where(signs > 0, x, 1 - x))

    fits = (fit(own[:, None, None], truth(SIZES)) * fit(colour, truth(COLOURS)))[pair]
    literal = fits[np.arange(len(pair)), :, target] - jnp.log((jnp.exp(fits) * shown[:, None]).sum(axis=2))
    numpyro.sample("said", distributions.Categorical(logits=jnp.where(menu, alpha * literal, -1e9)), obs=said)


def draws(trials):
    """Chains × draws for each variable."""
    data = (
        pd.factorize(trials["gameid"])[0],
        np.array(
            [[sum((x["size"], x["color"]) == y for x in xs) for y in OBJECTS] for xs in trials["context"]]
        ),
        np.array([[word in menu for word in WORDS] for menu in trials["menu"]]),
        np.array([OBJECTS.index(each) for each in zip(trials["size"], trials["color"], strict=True)]),
        trials["said"].map(WORDS.index).to_numpy(),
    )
    kernel = numpyro.infer.NUTS(lambda: model(*data))
    run = numpyro.infer.MCMC(
        kernel, num_warmup=500, num_samples=1000, num_chains=4, chain_method="sequential"
    )
    run.run(jax.random.key(0))
    return jax.device_get(run.get_samples(group_by_chain=True))
