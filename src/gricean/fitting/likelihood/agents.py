"""An agent's log probabilities for each *unit*: a context and display, with its own values of parameters.

The units take the place of the model's contexts, as one axis. A unit therefore costs the work of one context,
and what no unit changes is computed once.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from gricean.core import recursion
from gricean.core.arrays import Array, floating
from gricean.core.distribution import Distribution
from gricean.core.game import Game
from gricean.core.table import Axes, Axis, Table, shape_of, without
from gricean.fitting.kinds import FunctionModel, Kind, Outline
from gricean.fitting.parameters.coordinates import Parameters
from gricean.fitting.parameters.functions import differentiable
from gricean.fitting.parameters.tape import Tape, column
from gricean.fitting.trials.task import Task


class Values(NamedTuple):
    """The parameters' values: all the leaves for the typical trial, and the changing ones × units."""

    xp: Any
    typical: Array
    changing: Array


Formula = Callable[[Values], Array]


def formula(
    parameters: Parameters, changing: Sequence[str], cells: np.ndarray, contexts: np.ndarray
) -> Formula:
    """From `cells`, rows × contexts, and each unit's context, a function that gives rows × units.

    It gives one column if all units are alike.
    """
    tape = Tape([parameters.leaves[parameters.index(name)] for name in changing], cells, contexts)
    fixed = parameters.formula(tape.fixed)
    return lambda values: tape.run(values.xp, values.changing, fixed(values.xp, values.typical))


def told(outline: Outline, task: Task) -> Axes:
    """What an agent knows besides the context and display."""
    return without(task.known, outline.contexts) if isinstance(outline, Game) else task.known


def agent_formula(
    kind: Kind, task: Task, settings: np.ndarray, formula_of: Callable[..., Formula]
) -> Formula:
    """A function that gives what is `told` × any mixed strategies × options × units.

    `settings` numbers each unit's display and context, and `formula_of` is `formula` for this fit.
    """
    model, known = kind.model, told(kind.outline, task)
    contexts = without(task.rows, known)
    at = dict(zip(contexts, np.unravel_index(settings, shape_of(contexts)), strict=True))
    if isinstance(model, FunctionModel):
        arguments = formula_of(column(list(model.arguments.values())), np.zeros(len(settings), int))
        logs = partial(_of_function, model, task, at, arguments)
    else:
        unit = Axis("distinct trials", tuple(range(len(settings))))
        game = replace(task.displayed(model), contexts=(unit,))
        logs = partial(
            _of_game, game, task, known, {x: _at_units(x, unit, at, formula_of) for x in game.tables()}
        )
    shape = (prod(shape_of(known)), *shape_of(task.mixed), task.options, -1)
    return lambda values: values.xp.reshape(values.xp.asarray(logs(values)), shape)


def _at_units(
    table: Table, unit: Axis, at: dict[Axis, np.ndarray], formula_of: Callable[..., Formula]
) -> Callable[[Values], Table]:
    """A function that gives the table with numbers in it, and with units in place of contexts."""
    contexts = tuple(axis for axis in table.axes if axis in at)
    if not contexts and table.values.dtype != object:
        return lambda _: table
    rest = without(table.axes, contexts)
    cells = table.along(rest + contexts).reshape(prod(shape_of(rest)), -1)
    places = np.zeros(len(unit), int)
    for axis in contexts:
        places = places * len(axis) + at[axis]

    def shaped(columns: Array) -> Table:
        axes = rest if columns.shape[1] == 1 else (*rest, unit)
        return Table(axes, columns.reshape(shape_of(axes)), table.is_log)

    if table.values.dtype != object:
        constant = shaped(cells[:, places] if cells.shape[1] > 1 else cells)
        return lambda _: constant
    computed = formula_of(cells, places)
    return lambda values: shaped(computed(values))


def _of_game(game: Game, task: Task, known: Axes, tables: dict[Table, Any], values: Values) -> Array:
    table = _asked(game.map(lambda table: tables[table](values)), task, game.contexts + known)
    units = tuple(axis for axis in game.contexts if axis in table.axes)
    return table.spread(known + task.mixed + task.over + units).values


def _of_function(
    model: FunctionModel, task: Task, at: dict[Axis, np.ndarray], arguments: Formula, values: Values
) -> Array:
    outline: Any = model.outline
    known = told(outline, task)

    def one(numbers: Array, positions: list[Array]) -> Array:
        made = model.function(**dict(zip(model.arguments, numbers, strict=True)))
        if isinstance(made, Distribution):
            logs = Table(outline.rows + outline.over, made.logs)
            table = recursion.Agent((logs,), ()).conditional(task.over, known)
        else:
            game = task.displayed(_in_variables_of(outline, made.game))
            here = dict(zip(at, positions, strict=True))
            table = _asked(replace(game.map(partial(_select, game, here)), contexts=()), task, known)
        return jnp.asarray(table.spread(known + task.mixed + task.over).values)

    numbers = arguments(values)
    numbers, axis = (numbers[:, 0], None) if numbers.shape[1] == 1 else (numbers, 1)
    with differentiable("The model's function"):
        return jax.vmap(one, (axis, 0), -1)(jnp.asarray(numbers), list(at.values()))


def _asked(game: Game, task: Task, known: Axes) -> Table:
    return recursion.conditional(game, task.agent, task.depth, task.over, known + task.mixed)


def _in_variables_of(outline: Game, game: Game) -> Game:
    for old, new in zip(game.variables, outline.variables, strict=True):
        game = game.rename(old, new)
    return game


def _select(game: Game, at: dict[Axis, Array], table: Table) -> Table:
    """The table at positions that JAX is tracing."""
    if not any(axis in at for axis in table.axes):
        return table
    values = jnp.asarray(table.values)
    return replace(table, values=values if table in game.offered else floating(values)).select(at)
