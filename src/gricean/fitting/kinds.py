"""What can be fitted: a `Model`, a function of parameters, or a `Mixture` of those."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gricean.core.distribution import Distribution
from gricean.core.errors import InputError, unknown
from gricean.core.game import Game
from gricean.core.model import MAX_DEPTH, Model
from gricean.fitting.parameters.coordinates import Parameters, in_numpy
from gricean.fitting.parameters.expressions import Cell, Free
from gricean.fitting.parameters.functions import free_arguments, required_arguments

if TYPE_CHECKING:
    from gricean.fitting.effects import Effects

MAX_KINDS = 30

Outline: TypeAlias = Game | Distribution
"""What says which variables a model has."""


class Mixture(Mapping[Any, Any]):
    """Participants of several latent kinds. Each person is of one kind throughout; `fit` finds the shares.

    >>> import gricean as g
    >>> game = g.models.reference_game(alpha=g.Free("alpha"))
    >>> Mixture({"literal": game, "pragmatic": game}, depth={"literal": 0})
    Mixture of 'literal', 'pragmatic'

    Args:
        kinds: A dict from each kind's name to its `Model` or function. Parameters of one name are shared.
        depth: A dict from a kind's name to its depth of reasoning, in place of the trials' `depth`.
        by: The column whose groups are of a kind, if they are not the participants.
    """

    def __init__(
        self, kinds: Mapping[Any, Any], *, depth: Mapping[Any, int] | None = None, by: str = "participant"
    ) -> None:
        if not (isinstance(kinds, Mapping) and 2 <= len(kinds) <= MAX_KINDS):
            raise InputError(
                f"Give Mixture a dict from each kind's name to its model, for 2 to {MAX_KINDS} kinds."
            )
        if not isinstance(depth, Mapping | None):
            raise InputError("Give a Mixture's depth as a dict from a kind's name to its depth.")
        self._kinds, self.depth, self.by = dict(kinds), dict(depth or {}), by
        for name, number in self.depth.items():
            if name not in kinds:
                raise unknown("kind", name, kinds)
            if number not in range(MAX_DEPTH + 1):
                raise InputError(f"The depth of {name!r} must be a whole number from 0, not {number!r}.")

    def __getitem__(self, name: Any) -> Any:
        if name not in self._kinds:
            raise unknown("kind", name, self._kinds)
        return self._kinds[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def __repr__(self) -> str:
        return f"Mixture of {', '.join(map(repr, self))}"


class FunctionModel:
    """A user's function from parameters to a `Model`, or to a `Distribution` of the responses."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.arguments = {name: Free(name) for name in required_arguments(function)} | free_arguments(
            function
        )
        made = function(**{name: free.first for name, free in self.arguments.items()})
        if not isinstance(made, Model | Distribution):
            raise InputError(
                f"The function must return a Model or a Distribution, such as model.listener(), not a "
                f"{type(made).__name__}."
            )
        self.outline: Outline = made.game if isinstance(made, Model) else made
        if isinstance(made, Model) and any(table.values.dtype == object for table in made.game.tables()):
            raise InputError(
                "Give each Free as the default of one of the function's arguments, not in its body."
            )


@dataclass(frozen=True)
class Kind:
    """The model of one kind of participant. A fit without a `Mixture` has a single kind."""

    model: Game | FunctionModel
    name: Any = None
    depth: int | None = None

    @property
    def outline(self) -> Outline:
        return self.model.outline if isinstance(self.model, FunctionModel) else self.model


def kinds_of(model: Any) -> tuple[Kind, ...]:
    if isinstance(model, Mixture):
        return tuple(Kind(_read(model[name]), name, model.depth.get(name)) for name in model)
    return (Kind(_read(model)),)


def sticks_of(kinds: tuple[Kind, ...]) -> list[Free]:
    """The parameters of the shares: for each kind but the last, its share among it and the later ones."""
    names = [str(kind.name) for kind in kinds]
    return [
        Free(f"share[{name}{' | not ' * bool(n)}{', '.join(names[:n])}]", 1 / (len(names) - n), low=0, high=1)
        for n, name in enumerate(names[:-1])
    ]


def fitted_model(
    kinds: tuple[Kind, ...], latent: str | None, parameters: Parameters, point: np.ndarray
) -> Any:
    """What the user gave to be fitted, with the numbers of this point in it."""
    values, models = parameters.values(np, point), {}
    for kind in kinds:
        if isinstance(model := kind.model, Game):
            models[kind.name] = Model.from_game(parameters.fill(model, point, "at the best fit"))
        else:
            own = {name: float(values[parameters.index(free.name)]) for name, free in model.arguments.items()}
            models[kind.name] = model.function(**own)
    depths = {kind.name: kind.depth for kind in kinds if kind.depth is not None}
    return Mixture(models, depth=depths, by=latent) if latent else models[None]


def _read(model: Any) -> Game | FunctionModel:
    if isinstance(model, Model):
        return _game_of(model)
    if callable(model) and not inspect.isclass(model):
        return FunctionModel(model)
    raise InputError(f"Give the model as a Model, a function or a Mixture, not as a {type(model).__name__}.")


@lru_cache(maxsize=8)
def _game_of(model: Model) -> Game:
    """The same object for the same model, so that its compiled likelihood is found again."""
    return model.game.map(in_numpy)


def parameters_of(kinds: tuple[Kind, ...], numbers: Sequence[Cell], effects: "Effects") -> Parameters:
    """The parameters of the models, the `numbers` that their tasks add, the effects and the shares."""
    games = [kind.model for kind in kinds if isinstance(kind.model, Game)]
    functions = (kind.model for kind in kinds if isinstance(kind.model, FunctionModel))
    arguments = [free for function in functions for free in function.arguments.values()]
    extras = [*arguments, *numbers, *effects.coefficients, *effects.spreads, *sticks_of(kinds)]
    return Parameters(games, extras, effects.units)
