"""A table of trials, and the user's description of its columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Self

from gricean.core.errors import InputError, unknown
from gricean.core.model import MAX_DEPTH
from gricean.core.table import Axis
from gricean.fitting.parameters.expressions import Cell, Expression, Free

if TYPE_CHECKING:
    import pandas as pd

MAX_LEVELS = 30

Column = str | Literal[False] | None
Pairs = tuple[tuple[Any, str], ...]


@dataclass(frozen=True)
class Layout:
    """The arguments of `Trials`, checked, without the data."""

    agent: str
    depth: int
    given: Pairs
    response: Column | Pairs
    participant: str | None
    count: Column
    rating: Column
    slider: tuple[float, float]
    likert: tuple[Any, ...] | None
    noise: Cell
    lapse: Cell | None
    power: Cell | None
    meanings: str | None
    utterances: str | None
    strategy_posterior: Pairs
    endorsed: str | None = None
    measure: str | None = None
    coding: Any = None
    expected: Any = None
    link: Callable[..., Any] | None = None

    @property
    def answer(self) -> str | None:
        """The column of what people said about an option, if they did not choose one."""
        return self.rating or self.endorsed or self.measure


class Trials:
    """An experiment's trials, a row each. `fit` takes these arguments itself, or a list of `Trials`.

    A column called "response", "count" or "rating" must be named, or passed over with False for that keyword.

    Args:
        data: A DataFrame, or the path of a CSV, TSV, Excel or JSON Lines file.
        agent: Whether people chose meanings ("listener") or utterances ("speaker").
        depth: The depth of that listener or speaker. At 0, either is literal.
        response: The column of what was chosen or rated. For one dimension of the meaning, or a latent
            variable, a dict from its name to its column. By default, columns named as in the model.
        participant: The column that says who responded.
        count: The column that says how many chose the response, or what share of one choice it got.
        coding: For choices recorded as coarser categories: a dict from each option to its category, or a
            function of variables that gives it. `response` then names the column of categories.
        endorsed: The column of yes or no, if people judged the response instead of choosing it.
        rating: The column in which the response is rated, if it was not chosen.
        slider: The two ends of the rating's slider.
        likert: In place of `slider`, the scale's levels from lowest to highest.
        noise: The standard deviation of ratings, where the scale runs from 0 to 1. Free by default.
        expected: What is rated or measured, if it is an expected value rather than a probability: the name of
            a numeric variable, a dict from each option to its value, or a function of variables.
        measure: The column of any other number, such as a reading time. `link` gives its distribution.
        link: A function from the model's prediction for a trial to the response's. Its further arguments are
            parameters, if they default to a `Free`, or else are named after numeric columns.
        lapse: The chance of picking at random from what is on offer. True leaves it free.
        power: An exponent on the model's probabilities, which are then renormalised. True leaves it free.
        meanings: The column of the meanings that each trial displayed, as lists or separated by semicolons.
        utterances: The same, for the utterances on offer.
        strategy_posterior: A dict from strategy to the column of each trial's own P(r | c, u). Strategies
            that it leaves out share what remains of 1.
        given: A dict from each variable that the participant knew to its column, as the further keywords
            are: `utterance="word", context="item"`. A column that is named as in the model needs no mention,
            unless it holds a part of the meaning or a latent variable that a listener was told.
    """

    def __init__(
        self,
        data: "pd.DataFrame | str | PathLike[str]",
        *,
        agent: Literal["listener", "speaker"] = "listener",
        depth: int = 1,
        response: Column | Mapping[str, str] = None,
        participant: str | None = None,
        count: Column = None,
        coding: Mapping[Any, Any] | Callable[..., Any] | None = None,
        endorsed: str | None = None,
        rating: Column = None,
        slider: Sequence[float] | None = None,
        likert: Iterable[Any] | None = None,
        noise: Cell | None = None,
        expected: str | Mapping[Any, float] | Callable[..., float] | None = None,
        measure: str | None = None,
        link: Callable[..., Any] | None = None,
        lapse: Cell | bool = False,
        power: Cell | bool = False,
        meanings: str | None = None,
        utterances: str | None = None,
        strategy_posterior: Mapping[Any, str] | None = None,
        given: Mapping[str, str] | None = None,
        **columns: str,
    ) -> None:
        if agent not in (agents := ("listener", "speaker")):
            raise unknown("agent", agent, agents)
        if not (isinstance(depth, Integral) and 0 <= depth <= MAX_DEPTH):
            raise InputError(f"There is no {agent} at depth {depth!r}.")
        if not rating and not (slider is None and likert is None and noise is None):
            raise InputError("slider, likert and noise describe ratings. Name their column with rating=.")
        if slider is not None and likert is not None:
            raise InputError("Give slider or likert, not both.")
        _check_responses(coding, endorsed, rating, expected, measure, link)
        self.data: Any = data
        self.layout: Layout = Layout(
            agent=agent,
            depth=int(depth),
            given=tuple({**(given or {}), **columns}.items()),
            response=tuple(response.items()) if isinstance(response, Mapping) else response,
            participant=participant,
            count=count,
            rating=rating,
            slider=_ends((0, 1) if slider is None else slider),
            likert=None if likert is None else _levels(likert),
            noise=_setting(True if noise is None else noise, Free("noise", 0.25, low=0)),
            lapse=_setting(lapse, Free("lapse", 0.05, low=0, high=1)) if _is_on(lapse) else None,
            power=None if power is False or power is None else _setting(power, Free("power", 1.0, low=0)),
            meanings=meanings,
            utterances=utterances,
            strategy_posterior=tuple((strategy_posterior or {}).items()),
            endorsed=endorsed,
            measure=measure,
            coding=coding,
            expected=expected,
            link=link,
        )

    @classmethod
    def laid_out(cls, data: "pd.DataFrame | str | PathLike[str]", layout: Layout) -> Self:
        """The trials in `data`, described by a `layout` that is already checked."""
        trials = cls(data)
        trials.layout = layout
        return trials


def _check_responses(coding: Any, endorsed: Any, rating: Any, expected: Any, measure: Any, link: Any) -> None:
    ways = {"coding": coding is not None, "endorsed": endorsed, "rating": rating, "measure": measure}
    if len(chosen := [name for name in ways if ways[name]]) > 1:
        raise InputError(f"Give {chosen[0]} or {chosen[1]}, not both. For two tasks, use a list of Trials.")
    if not all(isinstance(column, str) for column in (endorsed, measure) if column is not None):
        raise InputError("endorsed and measure each take the name of a column.")
    if expected is not None and not (rating or measure):
        raise InputError("expected describes ratings. Name their column with rating=.")
    if not (callable(link) or link is None):
        raise InputError(f"Give link as a function, not as {type(link).__name__}.")
    if measure and link is None:
        raise InputError("A measure needs link=, a function that returns its NumPyro distribution.")


def _is_on(setting: Cell | bool | None) -> bool:
    return isinstance(setting, Expression) or bool(setting)


def _setting(given: Cell | bool, default: Free) -> Cell:
    """A number within the default's bounds, or a parameter that takes those bounds if it has none."""
    low, high = default.bounds
    if given is True:
        return default
    if isinstance(given, Free):
        return Free(given.name, given.start, low=max(given.bounds[0], low), high=min(given.bounds[1], high))
    if isinstance(given, Expression):
        return given
    if not (isinstance(given, Real) and low < float(given) < high):
        raise InputError(f"Give {default.name} as True, a Free or a number between {low} and {high}.")
    return float(given)


def _ends(slider: Any) -> tuple[float, float]:
    match slider:
        case [Real() as low, Real() as high] if 0 < float(high) - float(low) < float("inf"):
            return float(low), float(high)
    raise InputError(f"Give slider as its lowest and highest value, such as (0, 100), not {slider!r}.")


def _levels(likert: Any) -> tuple[Any, ...]:
    if isinstance(likert, Integral):
        raise InputError(f"Give likert as its levels, such as range(1, {int(likert) + 1}).")
    levels = Axis.declare("level of likert", likert).labels
    if not 2 <= len(levels) <= MAX_LEVELS:
        raise InputError(f"A Likert scale has from 2 to {MAX_LEVELS} levels. For more, use slider=.")
    return levels
