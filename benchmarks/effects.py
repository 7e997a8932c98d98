"""Fits with random effects to two real experiments, and the posterior beside one written by hand in NumPyro.

    python benchmarks/effects.py fits|posterior

Each time includes compilation, and gricean's posterior includes the fit that it starts from. Effective draws
are the fewest of any of the four parameters, by ArviZ's bulk estimate.
"""

import sys
import time

import experiments
import numpy as np

import gricean as g

NAMES = ["size", "color", "alpha", "sd(size)"]


def fits():
    __import__("gricean.fitting.results.result")
    crossed = {"wonky": ["participant", "Item"]}
    for experiment, designs in {
        experiments.overinformative_reference: [NAMES[:1], NAMES[:2], NAMES[:3]],
        experiments.wonky_worlds: [crossed, crossed | {"alpha": "participant"}],
    }.items():
        for varying in designs:
            model, trials, layout = experiment()
            start = time.perf_counter()
            result = g.fit(model, trials, varying=varying, **layout)
            taken = time.perf_counter() - start
            print(f"{experiment.__name__}, {varying}: {taken:.1f} s, {result.log_likelihood:.2f}", flush=True)


def posterior():
    import arviz
    from peers import numpyro_reference

    model, trials, layout = experiments.overinformative_reference()
    for name, draw in {
        "gricean": lambda: g.fit(model, trials, varying="size", **layout).posterior().posterior,
        "NumPyro by hand": lambda: numpyro_reference.draws(trials),
    }.items():
        start = time.perf_counter()
        draws = draw()
        taken = time.perf_counter() - start
        chains = [np.asarray(draws[each], float) for each in NAMES]
        effective = min(float(arviz.ess(each)) for each in chains)
        print(f"{name}: {effective:.0f} effective draws in {taken:.1f} s, {effective / taken:.1f} a second")
        print("  means", np.mean(chains, axis=(1, 2)).round(3), "s.d.", np.std(chains, axis=(1, 2)).round(3))


if __name__ == "__main__":
    {"fits": fits, "posterior": posterior}[sys.argv[1]]()
