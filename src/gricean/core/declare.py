"""Read the arguments of a `Model`: first its variables, then each table over them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from numbers import Integral
from typing import Any

import numpy as np

from gricean.core.arrays import concrete
from gricean.core.errors import InputError, unknown
from gricean.core.function_tables import classify
from gricean.core.game import Level, Prior, Questions, Term, on_display
from gricean.core.logspace import exp
from gricean.core.model_options import Display, Expected, Informative, Latent, Speaker
from gricean.core.table import Axes, Axis, Table, describe, locate, named, without
from gricean.core.tabulate import Slot, stacked, tabulate

ROLES = ("inferred", "summed", "chosen")


class Variables:
    """A model's variables, with a method to read each kind of table over them."""

    def __init__(
        self,
        meanings: Any,
        utterances: Any,
        contexts: Any,
        strategies: Mapping[Any, Any] | None,
        quds: Mapping[Any, Any] | None,
        latents: Mapping[str, Any],
    ) -> None:
        self.utterance = Axis.declare("utterance", utterances)
        self.meanings = _dimensions("meaning", meanings)
        self.displays = contexts if _holds(contexts, Display) else {}
        self.contexts = () if contexts is None else _dimensions("context", list(self.displays) or contexts)
        self.strategy = _keys("strategy", strategies, "strategies")
        self.qud = _keys("qud", quds, "quds")
        if not isinstance(latents, Mapping):
            raise InputError("Give latents as a dict, with a name for each.")
        parts = {name: _latent(name, part) for name, part in latents.items()}
        self.declared = {Axis.declare(name, part.values): part for name, part in parts.items()}
        for part in parts.values():
            if part.role not in ROLES:
                raise unknown("role", part.role, ROLES)
        built_in = tuple(axis for axis in (self.strategy, self.qud) if axis is not None)
        self.latents = built_in + without(self.declared, self._with_role("summed"))

        taken = {"depth"}
        for axis in (self.utterance, *self.meanings, *self.contexts, *built_in, *self.declared):
            if axis.name in taken:
                raise InputError(f"The name {axis.name!r} is taken. Give that variable another.")
            taken.add(axis.name)

    def semantics(self, semantics: Any, strategies: Mapping[Any, Any] | None) -> Table:
        if (semantics is None) == (strategies is None):
            raise InputError(
                "Give either semantics or strategies; literal speech is a strategy like any other."
            )
        others = without(self.latents, [self.strategy] if self.strategy else []) + self._with_role("summed")
        axes = (self.utterance, *self.meanings)
        slot = Slot("semantics", axes, self.contexts, others, sparse=self.meanings)
        if self.strategy is None or strategies is None:
            return tabulate(semantics, slot)
        functions = [tabulate(f, replace(slot, name=f"strategies[{r!r}]")) for r, f in strategies.items()]
        return stacked(self.strategy, functions, "strategies")

    def meaning_prior(self, name: str, source: Any) -> tuple[Prior, ...]:
        """One joint table, or a table for each dimension, keyed by its name."""
        names = [axis.name for axis in self.meanings]
        if source is None or (isinstance(source, Mapping) and self._keyed_by_dimension(source)):
            tables = {named(self.meanings, key): table for key, table in (source or {}).items()}
            return tuple(
                self.prior(f"{name}[{axis.name!r}]" if len(names) > 1 else name, tables.get(axis), (axis,))
                for axis in self.meanings
            )
        return (self.prior(name, source, self.meanings),)

    def prior(self, name: str, source: Any, over: Axes, others: Axes | None = None) -> Prior:
        """Weights over some axes: uniform if `source` is None."""
        if source is None:
            return Prior.uniform(over)
        others = without(self.meanings + self.latents, over) if others is None else others
        weights = tabulate(source, Slot(name, over, self.contexts, others))
        _check_mass(name, weights, tuple(axis for axis in weights.axes if axis in self.contexts))
        return Prior(over, weights)

    def mixture(self, strategy_prior: Any, strategy_posterior: Any) -> Prior | None:
        """The weights that mix the strategies, unless they are inferred."""
        if strategy_prior is not None and strategy_posterior is not None:
            raise InputError(
                "Give strategy_prior to infer the strategy or strategy_posterior to mix, not both."
            )
        if self.strategy is None and not (strategy_prior is None and strategy_posterior is None):
            raise InputError("Weights on strategies need strategies, in place of semantics.")
        if self.strategy is None or strategy_prior is not None:
            return None
        return self.prior("strategy_posterior", strategy_posterior, (self.strategy,), (self.utterance,))

    def inferred(self, strategy_prior: Any, qud_prior: Any) -> tuple[Prior, ...]:
        """The priors of the variables that the pragmatic listener infers."""
        priors = []
        if self.strategy and strategy_prior is not None:
            priors.append(self.prior("strategy_prior", strategy_prior, (self.strategy,)))
        if self.qud:
            priors.append(self.prior("qud_prior", qud_prior, (self.qud,)))
        elif qud_prior is not None:
            raise InputError("A qud_prior needs quds.")
        return (*priors, *self.latent_priors("inferred"))

    def latent_priors(self, role: str) -> tuple[Prior, ...]:
        return tuple(
            self.prior(f"the prior of {axis.name}", self.declared[axis].prior, (axis,))
            for axis in self._with_role(role)
        )

    def beliefs(self, source: Any) -> Prior | None:
        """The speaker's beliefs about the dimensions that the table has. She knows the other dimensions."""
        if source is None:
            return None
        weights = self.prior("beliefs", source, self.meanings).weights
        if not (over := tuple(axis for axis in weights.axes if axis in self.meanings)):
            raise InputError("The beliefs must be about the meaning, or one of its dimensions.")
        return Prior(over, weights)

    def questions(
        self, quds: Mapping[Any, Callable[..., Any]] | None, normalised_over: str
    ) -> Questions | None:
        if normalised_over not in (choices := ("answers", "meanings")):
            raise unknown("qud_normalisation", normalised_over, choices)
        if self.qud is None or quds is None:
            return None
        if not all(map(callable, quds.values())):
            raise InputError("Each of the quds must be a function from the meaning to an answer.")
        answers = tuple(classify(qud, self.meanings, f"quds[{name!r}]")[0] for name, qud in quds.items())
        return Questions(self.qud, answers, over_meanings=normalised_over == "meanings")

    def levels(self, first: Speaker, changes: Mapping[int, Speaker]) -> tuple[Level, ...]:
        if not (_holds(changes, Speaker) and all(isinstance(k, Integral) and k >= 1 for k in changes)):
            raise InputError("Give speakers as a dict from a depth of 1 or more to a Speaker.")
        levels = [Level(1, Table.full((), 1.0), Table.full((), 0.0), Table.full((self.utterance,), 1.0))]
        for depth, speaker in [(1, first), *sorted(changes.items())]:
            levels.append(replace(levels[-1], depth=depth, **self._settings(speaker)))
        return tuple({level.depth: level for level in levels}.values())

    def offered(self) -> tuple[Table, ...]:
        if not self.displays:
            return ()
        tables = []
        for field, axes in (("meanings", self.meanings), ("utterances", (self.utterance,))):
            offers = np.zeros([len(self.displays), *map(len, axes)], dtype=float)
            for row, display in zip(offers, self.displays.values(), strict=True):
                if isinstance(labels := getattr(display, field), str):
                    raise InputError(f"Give the {field} of a Display as a list, such as [{labels!r}].")
                row[...] = labels is None
                for label in () if labels is None else labels:
                    row[tuple(positions(axes, label).values())] += 1
            tables.append(on_display(self.contexts + axes, offers, repeats=field == "meanings"))
        return tuple(tables)

    def _settings(self, speaker: Speaker) -> dict[str, Any]:
        utterance = (self.utterance,)
        costs: dict[str, Any] = {"signed": True, "sparse": utterance}
        read: dict[str, Callable[[Any], Any]] = {
            "alpha": lambda alpha: self._table("alpha", alpha, unbounded=True),
            "cost": lambda cost: self._table("cost", cost, utterance, **costs),
            "unscaled_cost": lambda cost: self._table("unscaled_cost", cost, utterance, **costs),
            "utterance_prior": lambda weights: self.prior("utterance_prior", weights, utterance).weights,
            "utility": self._terms,
            "shares": lambda names: _named(self.latents, names),
        }
        return {name: read[name](value) for name, value in vars(speaker).items() if value is not None}

    def _terms(self, utility: Any) -> tuple[Term, ...]:
        terms = utility if isinstance(utility, Sequence) else [utility]
        if not terms or not all(isinstance(term, Informative | Expected) for term in terms):
            raise InputError("Give utility as a list of Informative and Expected terms.")
        return tuple(map(self._term, terms))

    def _term(self, term: Informative | Expected) -> Term:
        weight = self._table("a utility weight", term.weight, signed=isinstance(term, Expected))
        if isinstance(term, Informative):
            return Term(weight, _named(self.meanings + self.latents, term.about))
        return Term(weight, value=self._table("a utility value", term.value, self.meanings, signed=True))

    def _table(self, name: str, source: Any, over: Axes = (), **rules: Any) -> Table:
        """A table of plain numbers, as opposed to weights."""
        slot = Slot(name, over, self.contexts, self.latents, **rules)
        table = tabulate(source, slot)
        if table.is_log and table.values.dtype == object:
            raise InputError(f"With free parameters, write {name} as (…).exp() rather than as a Log.")
        return exp(table) if table.is_log else table

    def _with_role(self, role: str) -> Axes:
        return tuple(axis for axis, part in self.declared.items() if part.role == role)

    def _keyed_by_dimension(self, source: Mapping[Any, Any]) -> bool:
        labelled = self.meanings + self.contexts + self.latents
        if any(key in axis.positions for axis in labelled for key in source):
            return {*source} <= {axis.name for axis in self.meanings} and len(self.meanings) > 1
        if len(self.meanings) > 1:
            return not any(isinstance(key, tuple) for key in source)
        return self.meanings[0].name in source


def positions(axes: Axes, label: Any) -> dict[Axis, int]:
    """A label's position on each axis. With several axes, the label is a tuple."""
    if len(axes) == 1:
        return {axes[0]: axes[0].index(label)}
    if not isinstance(label, tuple) or len(label) != len(axes):
        raise InputError(f"Expected a tuple ({', '.join(axis.name for axis in axes)}), but got {label!r}.")
    return {axis: axis.index(part) for axis, part in zip(axes, label, strict=True)}


def check_acyclic(priors: Sequence[Prior]) -> None:
    """Priors multiply into a joint distribution only if none depends on itself through the others."""
    parents = {axis: without(prior.weights.axes, prior.over) for prior in priors for axis in prior.over}
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = " → ".join(axis.name for axis in error.args[1])
        raise InputError(f"The priors depend on each other in a circle: {cycle}.") from None


def _dimensions(name: str, values: Any) -> Axes:
    if isinstance(values, Mapping) and values:
        if any(isinstance(labels, Mapping | Display) for labels in values.values()):
            raise InputError(f"A dict of {name}s gives each dimension a list, or each context a Display.")
        return tuple(Axis.declare(dimension, labels) for dimension, labels in values.items())
    return (Axis.declare(name, values),)


def _latent(name: str, source: Any) -> Latent:
    """A dict of weights, or a `Distribution`, gives both the values and their prior."""
    part = source if isinstance(source, Latent) else Latent(source)
    if not isinstance(part.values, Mapping):
        return part
    if part.prior is not None:
        raise InputError(f"The latent variable {name!r} has a prior, so give its values as a list.")
    return replace(part, prior=part.values)


def _keys(name: str, tables: Mapping[Any, Any] | None, argument: str) -> Axis | None:
    if tables is not None and not isinstance(tables, Mapping):
        raise InputError(f"Give {argument} as a dict, with a name for each.")
    return None if tables is None else Axis.declare(name, list(tables))


def _holds(values: Any, kind: type) -> bool:
    return isinstance(values, Mapping) and all(isinstance(value, kind) for value in values.values())


def _named(axes: Axes, names: str | Sequence[str]) -> Axes:
    return tuple(named(axes, name) for name in ([names] if isinstance(names, str) else names))


def _check_mass(name: str, weights: Table, contexts: Axes) -> None:
    values = concrete(weights.along(contexts + without(weights.axes, contexts)))
    if values is None or values.dtype == object:
        return
    possible = (values > -np.inf if weights.is_log else values).any(
        axis=tuple(range(len(contexts), values.ndim))
    )
    if not possible.all():
        where = f" for {describe(locate(contexts, np.argmin(possible)))}" if contexts else ""
        raise InputError(f"Every weight in {name} is zero{where}.")
