"""`fit`, `simulate` and `compare`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gricean.core.errors import InputError, listing, needs_extra
from gricean.core.model import Model
from gricean.core.signatures import keywords_of, spelled_out
from gricean.fitting.effects import Predictors, Varying, pairs_of
from gricean.fitting.estimation.validation import error_of_sum
from gricean.fitting.kinds import Mixture, kinds_of
from gricean.fitting.results.fitted import warn
from gricean.fitting.trials.layout import Trials

if TYPE_CHECKING:
    from gricean.fitting.likelihood.likelihood import Likelihood
    from gricean.fitting.results.result import Fit


@spelled_out(keywords_of(Trials), keep_open=True)
def fit(
    model: Model | Mixture | Callable[..., Any],
    data: Any,
    *,
    varying: Varying = (),
    predictors: Predictors | None = None,
    level: float = 0.95,
    starts: int = 4,
    steps: int = 2000,
    seed: int = 0,
    **layout: Any,
) -> "Fit":
    """Estimate a model's free parameters by maximum likelihood.

    >>> import gricean as g
    >>> game = g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]], alpha=g.Free("alpha"))
    >>> said = pd.DataFrame({"meaning": "all", "utterance": ["all", "some"], "n": [80, 20]})
    >>> round(fit(game, said, agent="speaker", count="n")["alpha"], 3)
    2.0

    Args:
        model: A `Model` with `Free` numbers, a `Mixture`, or a function whose arguments default to a `Free`
            and which returns a `Model`, or a `Distribution` with a row for each condition.
        data: A DataFrame or a file's path, whose columns the keywords from `agent` on describe.
            Or a list of `Trials`, to fit several tasks at once.
        varying: The names of parameters that differ between participants, around a typical value. Or a dict
            from each name to the column by which it varies, or a list of crossed columns.
        predictors: A dict from a parameter's name to the columns on which it is a regression.
        level: The coverage of the intervals.
        starts: How many searches to run. The first begins at each parameter's `start`.
        steps: The most steps in one search.
        seed: The seed of the other starts, and of a network's initial weights.
        layout: The column of each variable that participants knew, as in `utterance="word"`.

    Returns:
        The estimates with their intervals, the fitted model, and methods that predict, validate and plot.
    """
    with needs_extra("fit"):
        from gricean.fitting.estimation.intervals import Uncertainty
        from gricean.fitting.estimation.maximum import maximise
        from gricean.fitting.estimation.search import Optimiser
        from gricean.fitting.results.result import Fit

    if not 0 < level < 1:
        raise InputError(f"The level of the intervals lies between 0 and 1, such as 0.95, not {level!r}.")
    optimiser = Optimiser(starts, steps, seed)
    likelihood = _likelihood(model, data, varying, predictors, layout, answers=True)
    if not likelihood.count.any():
        raise InputError("Every count is 0, so there is nothing to fit.")
    likelihood.check(likelihood.parameters.start(np.random.default_rng(seed)), "at the starting values")
    maximum, objective = maximise(likelihood, optimiser)
    result = Fit(likelihood, optimiser, maximum, Uncertainty(likelihood, maximum, objective, level), level)
    warn(result.notes)
    return result


@spelled_out(keywords_of(Trials), keep_open=True)
def simulate(
    model: Model | Mixture | Callable[..., Any],
    design: Any,
    *,
    values: Mapping[str, float] | None = None,
    varying: Varying = (),
    predictors: Predictors | None = None,
    seed: int = 0,
    **layout: Any,
) -> Any:
    """Draw responses from a model, as for a power analysis.

    >>> import gricean as g
    >>> game = g.Model(["some", "all"], ["some", "all"], [[1, 1], [0, 1]])
    >>> simulate(game, pd.DataFrame({"meaning": ["some"]}), agent="speaker")
      meaning utterance
    0    some      some

    Args:
        model: As for `fit`. It needs no free parameters.
        design: Trials as for `fit`, without responses. With `count`, a row stands for that many trials.
        values: The true value of each free parameter that has no `start`, by the name that a fit gives it.
        varying: As for `fit`. Each group's effects are drawn at random.
        predictors: As for `fit`.
        seed: The random seed.
        layout: As for `fit`.

    Returns:
        A DataFrame that `fit` reads with the same keywords, or a list of them for a list of `Trials`.
    """
    with needs_extra("fit"):
        from gricean.fitting.estimation.simulation import draw

    likelihood = _likelihood(model, design, varying, predictors, layout, answers=False)
    parameters, values = likelihood.parameters, dict(values or {})
    if parameters.networks:
        raise InputError(
            "A network has no weights until it is fitted. Fit it, and call the result's simulate."
        )
    point = parameters.point(values)
    if missing := [x.name for x in parameters.scalars if x.start is None and x.name not in values]:
        raise InputError(f"Give the true value of {listing(missing)}, as in values={{{missing[0]!r}: 0.5}}.")
    likelihood.check(point, "at these values")
    return draw(likelihood, point, seed)


def compare(
    fits: Mapping[str, "Fit"], by: str | None = None, *, folds: int = 10, seed: int = 0
) -> pd.DataFrame:
    """A table that ranks `fits`, a dict from each model's name to its fit to the same trials, the best first.

    They are ranked by AIC or, given `by`, by `Fit.cross_validate` with the same `folds` and `seed`. `behind`
    is the held-out log-likelihood that a model loses to the best, and `error` its standard error over groups.
    """
    with needs_extra("fit"):
        from gricean.fitting.results.result import Fit

    if not (isinstance(fits, Mapping) and fits and all(isinstance(x, Fit) for x in fits.values())):
        raise InputError("Give compare a dict from each model's name to the result of its fit.")
    (first, reference), *others = ((name, _responses(result)) for name, result in fits.items())
    for name, responses in others:
        if not np.array_equal(responses, reference):
            raise InputError(
                f"{first!r} and {name!r} were fitted to different responses, or in a different order."
            )
    rows = {name: (x.size, x.log_likelihood, x.aic, x.bic, x.converged) for name, x in fits.items()}
    columns = ["parameters", "log_likelihood", "aic", "bic", "converged"]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("model")
    if by is None:
        return table.sort_values("aic")
    held_out = {name: x.cross_validate(by, folds=folds, seed=seed).groups for name, x in fits.items()}
    groups = pd.DataFrame(held_out)
    losses = groups.rsub(groups[groups.sum().idxmax()], axis=0)
    table = table.assign(held_out=groups.sum(), behind=losses.sum(), error=losses.apply(error_of_sum))
    return table.sort_values("behind")


def _likelihood(
    model: Any,
    data: Any,
    varying: Varying,
    predictors: Predictors | None,
    layout: dict[str, Any],
    answers: bool,
) -> "Likelihood":
    with needs_extra("fit"):
        from gricean.fitting.likelihood.likelihood import Likelihood

    kinds, trials = kinds_of(model), data if isinstance(data, list | tuple) else [data]
    if not (trials and all(isinstance(table, Trials) for table in trials)):
        trials = [Trials(data, **layout)]
    elif layout:
        raise InputError(f"Give {next(iter(layout))}= to each Trials, rather than beside them.")
    effects = pairs_of(varying, "varying"), pairs_of(predictors, "predictors")
    likelihood = Likelihood.of(
        kinds, trials, *effects, model.by if isinstance(model, Mixture) else None, answers
    )
    for table in likelihood.tables:
        table.check_description()
    return likelihood


def _responses(result: "Fit") -> np.ndarray:
    """The responses in a form that does not depend on the model, or on the order of its labels."""
    parts = [
        pd.DataFrame(
            {"response": x.responses.map(str)[x.response], "count": x.count, "rating": x.rating}
        ).assign(scale=type(x.task.scale).__name__)
        for x in result.likelihood.tables
    ]
    return np.asarray(pd.util.hash_pandas_object(pd.concat(parts), index=False))
