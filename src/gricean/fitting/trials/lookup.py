"""A user's coding of responses, or values of them, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from gricean.core.errors import InputError, listing
from gricean.core.function_tables import evaluate
from gricean.core.table import Axes, Table, labels_of, named, shape_of


@dataclass(frozen=True)
class Lookup:
    """A result for each combination of labels of some `variables`."""

    variables: tuple[str, ...]
    entries: tuple[tuple[tuple[Any, ...], Any], ...]

    @classmethod
    def read(cls, source: Any, variables: Axes, options: Axes, keyword: str) -> Self:
        """From a function of `variables`, a dict keyed by the labels of `options`, or a variable's name."""
        if isinstance(source, cls):
            return source
        if isinstance(source, str):
            axes: Axes = (named(variables, source),)
            results = list(axes[0].labels)
        elif isinstance(source, Mapping):
            axes, labels = options, labels_of(options)
            if missing := [label for label in labels if label not in source]:
                raise InputError(f"There is no entry in {keyword} for {listing(missing)}.")
            results = [source[label] for label in labels]
        elif callable(source):
            axes, results = evaluate(source, variables, keyword)
        else:
            raise InputError(f"Give {keyword} as a dict or a function, not as {type(source).__name__}.")
        combinations = product(*(axis.labels for axis in axes))
        lookup = cls(tuple(axis.name for axis in axes), tuple(zip(combinations, results, strict=True)))
        try:
            hash(lookup)
        except TypeError as error:
            raise InputError(f"The results of {keyword} must be hashable: {error}.") from None
        return lookup

    @property
    def results(self) -> tuple[Any, ...]:
        """The distinct results, in order of appearance."""
        return tuple(dict.fromkeys(result for _, result in self.entries))

    def codes(self, available: Axes) -> Table:
        """Each combination's position among the `results`."""
        axes = tuple(named(available, name) for name in self.variables)
        positions = {result: n for n, result in enumerate(self.results)}
        found = {labels: positions[result] for labels, result in self.entries}
        codes = [found[labels] for labels in product(*(axis.labels for axis in axes))]
        return Table(axes, np.reshape(codes, shape_of(axes)))
