"""`Distribution`: the labelled result of a model or program, or a table of such results."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from math import inf, nan, prod
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gricean.core import display, randomness
from gricean.core.arrays import Array, concrete, is_numpy, namespace
from gricean.core.errors import ImpossibleError, InputError, LabelError, listing, unknown
from gricean.core.function_tables import classify
from gricean.core.kernel import Factor
from gricean.core.logspace import contract, exp, log, normalise
from gricean.core.table import Axes, Axis, Table, apply, describe, labels_of, named, union, without
from gricean.core.tabulate import Slot, tabulate

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class NamedLabel(tuple[Any, ...]):
    """A label of a program that returns a dict: a tuple, whose parts can also be looked up by their keys."""

    names: tuple[str, ...]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise unknown("variable", key, self.names)
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)


class Distribution(Mapping[Any, Any]):
    """Probabilities by label, in the order declared, zeros included.

    To make one, give `weights`, a dict from label to non-negative weight, and the `name` of its variable.

    >>> coin = Distribution({"heads": 3, "tails": 1})
    >>> round(coin["heads"], 2), coin.mode
    (0.75, 'heads')

    It is `over` one variable, or several, and then its labels are tuples. A model's result also remembers the
    variables that it sums out, for `marginal` and `given`. A result with `rows` is a table: indexing it gives
    the distribution of one row. A row that conditions on something impossible raises an error when indexed,
    and is NaN in arrays.
    """

    over: Axes
    rows: Axes
    agent: str
    conditions: Mapping[Axis, int]
    is_open = False
    """Whether a program produced the labels. Looking up any other label then gives 0, not an error."""
    _make_array: Callable[[], np.ndarray] | None = None

    def __init__(self, weights: Mapping[Any, Any], name: str = "value") -> None:
        axis = Axis.declare(name, list(weights))
        logs = log(tabulate(list(weights.values()), Slot("the weights", (axis,))))
        self._start([logs], (axis,), (), "P", {})

    @classmethod
    def from_factors(
        cls,
        factors: Sequence[Factor],
        over: Axes,
        rows: Axes = (),
        agent: str = "P",
        conditions: Mapping[Axis, int] | None = None,
    ) -> Self:
        """The normalised product of `factors`: a distribution `over` some axes, for each
        of the `rows`. Its title names the `agent`, and the `conditions` that are already applied."""
        self = cls.__new__(cls)
        self._start(factors, over, rows, agent, conditions or {})
        return self

    @classmethod
    def from_function(
        cls,
        make_array: Callable[[], np.ndarray],
        over: Axes,
        rows: Axes,
        agent: str,
        conditions: Mapping[Axis, int],
    ) -> Self:
        """Like `from_factors`, from a function that returns the probabilities in a new NumPy array."""
        self = cls.__new__(cls)
        self.over, self.rows, self.agent, self.conditions = over, rows, agent, conditions
        self._make_array = make_array
        return self

    @classmethod
    def from_program(cls, logs: Table, agent: str, conditions: Mapping[Axis, int]) -> Self:
        """Like `from_factors`, from a program's `logs`: normalised NumPy log probabilities."""
        self = cls.__new__(cls)
        self.over, self.rows, self.agent, self.conditions = logs.axes, (), agent, conditions
        self._factors, self.logs, self.is_open = [logs], logs.values, True
        return self

    def _start(
        self, factors: Sequence[Factor], over: Axes, rows: Axes, agent: str, conditions: Mapping[Axis, int]
    ) -> None:
        self._factors = factors
        self.over, self.rows, self.agent, self.conditions = over, rows, agent, conditions
        if not rows and (logs := concrete(self.logs)) is not None and logs.max() == -inf:
            given = describe(self.conditions)
            raise ImpossibleError(
                f"{self.title} is undefined: {given} is impossible in this model."
                if given
                else "Every weight is zero, so there is no distribution."
            )

    @cached_property
    def _factors(self) -> Sequence[Factor]:
        return [log(Table(self.rows + self.over, np.nan_to_num(self.array)))]

    @cached_property
    def logs(self) -> Array:
        """Log probabilities over `rows` then `over`, in the model's own array type, gradients included."""
        axes = self.rows + self.over
        return normalise(contract(self._factors, keep=axes), self.over).spread(axes).values

    @cached_property
    def array(self) -> Array:
        """Probabilities over `rows` then `over`, in the model's own array type, gradients included."""
        if self._make_array:
            return self.to_numpy()
        logs = Table(self.rows + self.over, self.logs)
        if not self.rows:
            return exp(logs).values
        xp = namespace(self.logs)
        last = tuple(range(-len(self.over), 0))
        return xp.where(xp.max(self.logs, axis=last, keepdims=True) == -inf, nan, exp(logs).values)

    @property
    def variables(self) -> tuple[str, ...]:
        """The names that `marginal` and `given` accept."""
        return tuple(axis.name for axis in self._axes)

    @property
    def title(self) -> str:
        """The distribution in probability notation, such as `L1(meaning | utterance='blue')`."""
        given = ", ".join(filter(None, [*(axis.name for axis in self.rows), describe(self.conditions)]))
        return f"{self.agent}({', '.join(axis.name for axis in self.over)}{given and ' | '}{given})"

    def marginal(self, *names: str, **derived: Callable[..., Any]) -> "Distribution":
        """The distribution of the variables in `names`, and of any `derived` ones: functions of variables.

        >>> Distribution({1: 1, 2: 1, 3: 2}, name="roll").marginal(odd=lambda roll: roll % 2 == 1).mode
        True
        """
        factors = list(self._factors)
        over = [named(without(self._axes, self.rows), name) for name in names]
        for name, function in derived.items():
            codes, labels = classify(function, self._axes, name)
            over.append(Axis(name, tuple(labels)))
            positions = Table((over[-1],), np.arange(len(labels)))
            factors.append(log(apply(lambda _, a, b: a == b, codes, positions)))
        if not over or len({axis.name for axis in over}) < len(over):
            raise InputError("Name at least one variable, and each only once.")
        return self._derive(factors, tuple(over), self.rows, {})

    def given(self, **values: Any) -> "Distribution":
        """The distribution conditioned on `values`: a keyword for each known variable, with its label."""
        axes = {name: named(self._axes, name) for name in values}
        at = {axes[name]: axes[name].index(label) for name, label in values.items()}
        over = without(self.over, at) or without(self._axes, (*self.rows, *at))
        if not over:
            raise InputError("That leaves no variable to have a distribution over.")
        factors = [factor.select(at) for factor in self._factors]
        return self._derive(factors, over, without(self.rows, at), at)

    def _derive(self, factors: Sequence[Factor], over: Axes, rows: Axes, at: Mapping[Axis, int]) -> Self:
        derived = self.from_factors(factors, over, rows, self.agent, {**self.conditions, **at})
        derived.is_open = self.is_open
        return derived

    @property
    def mode(self) -> Any:
        """The likeliest label; the first of them, if several tie.

        For a table, a dict from each row's label to its likeliest label. It leaves out impossible rows.
        """
        cells = self.to_numpy().reshape(prod(map(len, self.rows)), -1)
        modes = [self._labels[cell] for cell in cells.argmax(axis=1).tolist()]
        if not self.rows:
            return modes[0]
        return dict(compress(zip(labels_of(self.rows), modes, strict=True), ~np.isnan(cells[:, 0])))

    def log_prob(self, label: Any) -> Any:
        """The log probability of `label`: -inf for any label outside the support."""
        return self._log_probabilities.get(self._in_order(label), -inf)

    def expectation(self, function: Callable[[Any], float] = float) -> Any:
        """The mean of the labels, or of a `function` of them. Labels of probability 0 are skipped."""
        self._require_single("expectation")
        values, logs = self.array.reshape(-1), concrete(self.logs)
        cells = range(len(self)) if logs is None else np.flatnonzero(logs > -inf).tolist()
        values = values.tolist() if is_numpy(values) else values
        return sum(values[cell] * function(self._labels[cell]) for cell in cells)

    def sample(self, size: int | None = None, *, seed: "int | np.random.Generator | None" = None) -> Any:
        """One random label, or a list of `size`. `seed` fixes the draw; by default `gricean.seed` does."""
        if seed is not None and isinstance(seed, np.random.Generator):
            seed = int(seed.integers(2**63))
        source = randomness.shared if seed is None else random.Random(int(seed))
        draws = source.choices(self._labels, self._single("sample").tolist(), k=1 if size is None else size)
        return draws[0] if size is None else draws

    def to_numpy(self) -> np.ndarray:
        """A new array with a dimension for each variable of `rows`, then of `over`."""
        if self._make_array:
            return self._make_array()
        if (values := concrete(self.array)) is None:
            raise InputError("These values are being traced. Use .array, which carries gradients.")
        return values.copy()

    def to_xarray(self) -> "xr.DataArray":
        """The probabilities as an xarray DataArray, with a labelled dimension for each variable."""
        import xarray as xr

        indexes = {axis.name: (axis.name, _index((axis,)).to_numpy()) for axis in self.rows + self.over}
        return xr.DataArray(self.to_numpy(), coords=indexes, dims=list(indexes), name="probability")

    def to_pandas(self) -> "pd.Series | pd.DataFrame":
        """A Series, or for a table, a DataFrame with one distribution in each row."""
        import pandas as pd

        if not self.rows:
            return pd.Series(self.to_numpy().ravel(), _index(self.over), name="probability")
        values = self.to_numpy().reshape(prod(map(len, self.rows)), -1)
        return pd.DataFrame(values, _index(self.rows), _index(self.over))

    def plot(self, *, ax: Any = None, title: str | None = None) -> Any:
        """Draw bars, or a heat map for a table, on `ax` or a new figure, under `title`. Returns the axes."""
        return display.plot(self, ax=ax, title=title)

    def __getitem__(self, label: Any) -> Any:
        if self.rows:
            first = self.rows[0]
            if isinstance(label, tuple) and len(label) > 1 and label not in first.positions:
                return self[label[0]][label[1:] if len(label) > 2 else label[1]]
            return self.given(**{first.name: label})
        label = self._in_order(label)
        if len(self.over) > 1 and not (isinstance(label, tuple) and len(label) == len(self.over)):
            names = ", ".join(axis.name for axis in self.over)
            raise LabelError(
                f"Expected a tuple ({names}), but got {label!r}. For one variable, use marginal()."
            )
        if self.is_open and label not in self:
            return 0.0
        parts = label if len(self.over) > 1 else (label,)
        value = self.array[tuple(axis.index(part) for axis, part in zip(self.over, parts, strict=True))]
        return float(value) if is_numpy(value) else value

    def __contains__(self, label: object) -> bool:
        return (
            label in self.rows[0].positions if self.rows else self._in_order(label) in self._log_probabilities
        )

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows[0].labels if self.rows else self._labels)

    def __len__(self) -> int:
        return len(self.rows[0]) if self.rows else prod(map(len, self.over))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.to_numpy(), dtype=dtype)

    def __repr__(self) -> str:
        return display.text(self)

    def _repr_html_(self) -> str:
        return display.html(self)

    @cached_property
    def _axes(self) -> Axes:
        return self.rows + self.over + without(union(self._factors), self.rows + self.over)

    @cached_property
    def _labels(self) -> Sequence[Any]:
        labels = labels_of(self.over)
        if not (self.is_open and self.over[1:]):
            return labels
        found, names = list(map(NamedLabel, labels)), tuple(axis.name for axis in self.over)
        for label in found:
            label.names = names
        return found

    def _in_order(self, label: Any) -> Any:
        """A label that names its variables, such as a dict, in this distribution's own order."""
        if not isinstance(label, dict | NamedLabel):
            return label
        names = [axis.name for axis in self.over]
        if isinstance(label, dict):
            parts = {str(name): part for name, part in label.items()}
        else:
            parts = dict(zip(label.names, label, strict=True))
        if parts.keys() == set(names):
            return tuple(parts[name] for name in names) if names[1:] else parts[names[0]]
        if isinstance(label, dict):
            raise LabelError(f"Expected the keys {listing(names)}, but got {listing(parts)}.")
        return label

    @cached_property
    def _log_probabilities(self) -> dict[Any, Any]:
        self._require_single("log_prob")
        logs = self.logs.reshape(-1)
        return dict(zip(self._labels, logs.tolist() if is_numpy(logs) else logs, strict=True))

    def _single(self, wanted: str) -> np.ndarray:
        self._require_single(wanted)
        return self.to_numpy().ravel()

    def _require_single(self, wanted: str) -> None:
        if self.rows:
            raise InputError(f"{self.title} is a table. Pick its {self.rows[0].name} to get its {wanted}.")


def _index(axes: Axes) -> "pd.Index":
    import pandas as pd

    levels = [pd.Index(axis.labels, name=axis.name, tupleize_cols=False) for axis in axes]
    return pd.MultiIndex.from_product(levels) if levels[1:] else levels[0]
