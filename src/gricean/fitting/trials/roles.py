"""Which of a model's variables a participant knew, which the response is about, and their columns."""

from collections.abc import Collection
from dataclasses import fields, replace

from gricean.core.errors import InputError, LabelError, listing, unknown
from gricean.core.game import Game
from gricean.core.table import Axes, Axis, named, without
from gricean.fitting.kinds import Outline
from gricean.fitting.trials.layout import Layout
from gricean.fitting.trials.lookup import Lookup

Roles = dict[Axis, str]
"""The column of each variable."""


def variables_of(outline: Outline) -> Axes:
    return outline.variables if isinstance(outline, Game) else outline.rows + outline.over


def named_roles(outline: Outline, layout: Layout) -> tuple[Roles, Roles]:
    """The variables that people are said to have known, and those that they reported."""
    variables = variables_of(outline)
    names = [axis.name for axis in variables]
    if mistyped := [name for name, _ in layout.given if name not in names]:
        raise unknown("variable or keyword", mistyped[0], [*names, *(x.name for x in fields(Layout))])
    given = {named(variables, name): column for name, column in layout.given}
    if isinstance(layout.response, tuple) and layout.response and layout.coding is None:
        reportable = without(variables, _situation(outline))
        return given, {named(reportable, name): column for name, column in layout.response}
    if not isinstance(outline, Game):
        axes = without(outline.over, given) or outline.over
    elif layout.agent == "speaker":
        axes = (outline.utterance,)
    else:
        axes = without(outline.meanings, given) or outline.meanings
    if not layout.response or layout.coding is not None:
        return {x: given[x] for x in without(given, axes)}, {x: given.get(x, x.name) for x in axes}
    if len(axes) > 1:
        raise InputError(
            f"The meaning has the dimensions {listing(axis.name for axis in axes)}. "
            f"Say which was reported, as in response={{{axes[0].name!r}: {layout.response!r}}}."
        )
    return given, {axes[0]: layout.response}  # type: ignore[dict-item]


def with_lookups(outline: Outline, layout: Layout, asked: Axes) -> Layout:
    """The layout with its `coding` or `expected` as a `Lookup`."""
    if layout.coding is not None and not (layout.response and isinstance(layout.response, str)):
        raise InputError("Name the column of the coded responses with response='…'.")
    sources = {"coding": layout.coding, "expected": layout.expected}
    read = {
        keyword: Lookup.read(source, variables_of(outline), asked, keyword)
        for keyword, source in sources.items()
        if source is not None
    }
    return replace(layout, coding=read.get("coding"), expected=read.get("expected"))


def known_roles(
    outline: Outline, layout: Layout, given: Roles, asked: Roles, columns: Collection[str]
) -> Roles:
    """`given`, plus the variables that the agent must know. A speaker with beliefs may not know the meaning,
    but does know any latent variable that she does not choose."""
    needed = _situation(outline)
    if isinstance(outline, Game) and layout.agent == "listener":
        needed += (outline.utterance,)
    elif isinstance(outline, Game):
        spare = {*columns} - {*given.values(), *asked.values()}
        hers = without(outline.latents, (*asked, *(axis for prior in outline.chosen for axis in prior.over)))
        needed += without(outline.meanings, outline.beliefs.over if outline.beliefs else ())
        needed += tuple(axis for axis in hers if axis.name in spare)
    for axis in without(needed, given):
        require(axis.name, axis.name, columns)
        given = given | {axis: axis.name}
    if both := [axis.name for axis in asked if axis in given]:
        raise InputError(f"{listing(both)} cannot be both given to a {layout.agent} and its response.")
    return {axis: given[axis] for axis in variables_of(outline) if axis in given}


def options_of(outline: Outline, layout: Layout, known: Roles, asked: Roles) -> Axes:
    """The variables that a response is about: with a lookup, those it reads that were not known."""
    if (lookup := layout.coding or layout.expected) is None:
        return tuple(asked)
    if not (over := without((named(variables_of(outline), name) for name in lookup.variables), known)):
        raise InputError(
            f"The {layout.agent} knows {listing(lookup.variables)}, so no response is about that."
        )
    return over


def mixed_of(outline: Outline, layout: Layout, used: Axes) -> Axes:
    if not layout.strategy_posterior:
        return ()
    if (
        not (isinstance(outline, Game) and layout.agent == "listener" and outline.mixture)
        or outline.strategy in used
    ):
        raise InputError(
            "Trials can have their own strategy_posterior only for a listener who mixes strategies, "
            "and is neither told the strategy nor asked for it."
        )
    return outline.mixture.over


def require(name: str, keyword: str, columns: Collection[str]) -> None:
    if name not in columns:
        raise LabelError(
            f"Which column holds the {name}? Say so with {keyword}='…'. "
            f"The columns are {listing(columns, 20)}."
        )


def _situation(outline: Outline) -> Axes:
    return outline.contexts if isinstance(outline, Game) else outline.rows
