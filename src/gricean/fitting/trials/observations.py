"""One table of trials, matched to a model's variables and turned into arrays."""

from collections import Counter
from collections.abc import Sequence
from math import inf, prod
from numbers import Real
from os import PathLike

import numpy as np
import pandas as pd

from gricean.core.errors import ImpossibleError, InputError
from gricean.core.game import Game
from gricean.core.table import Axis, describe, labels_of, locate, shape_of
from gricean.fitting.kinds import Kind
from gricean.fitting.trials import roles
from gricean.fitting.trials.columns import Columns
from gricean.fitting.trials.layout import Layout, Trials
from gricean.fitting.trials.scales import ForcedChoice, Likert, Link, Measure, Scale, Slider
from gricean.fitting.trials.shares import are_points
from gricean.fitting.trials.task import Shown, Task

KEYWORD_COLUMNS = ("response", "count", "rating")
"""A column named after one of these keywords is probably meant for it, so it is never silently ignored."""


class Observations:
    """The trials as one `kind` of participant would see them. Without `answers`, they need hold no responses.

    Attributes:
        cell: Each row's cell of the `task`.
        mixture: Rows × strategies: each row's own weights, if it has any.
        judged: The option that each row judges or measures, if any.
        inputs: Rows × the columns that the link takes.
        response: The position of the response that was given `count` times, or got the `rating`.
    """

    def __init__(self, kind: Kind, trials: Trials, answers: bool = True, others: Sequence[str] = ()) -> None:
        self.outline = outline = kind.outline
        self._is_of_mixture = kind.name is not None
        given, asked = roles.named_roles(outline, trials.layout)
        self.layout = layout = roles.with_lookups(outline, trials.layout, tuple(asked))
        self.asked = asked = {} if layout.coding or layout.expected else asked
        self.source = trials.data if isinstance(trials.data, str | PathLike) else None
        self.participant = layout.participant or "participant"
        link = Link(layout.link) if layout.link else None
        self.columns = columns = self._open(trials, given | asked, [*others, *(link.columns if link else ())])
        self.given = roles.known_roles(outline, layout, given, asked, list(columns.frame))
        judge = bool(layout.endorsed or (layout.measure and not layout.expected))
        self.skipped = self._keep_answered(answers, judge)
        self.size = len(columns.frame)

        shown, displays = self._displays()
        known, over = tuple(self.given), roles.options_of(outline, layout, self.given, asked)
        self.task = task = Task(
            agent=layout.agent,
            depth=layout.depth if kind.depth is None else kind.depth,
            known=known,
            over=over,
            mixed=roles.mixed_of(outline, layout, known + over),
            displays=displays,
            lapse=layout.lapse,
            power=layout.power,
            scale=_scale(layout, link),
            judge=judge,
            coding=layout.coding,
            expected=layout.expected,
            link=link,
        )
        self.cell = shown * prod(shape_of(known)) + self.positions(self.given)
        self.mixture = self._mixture(*task.mixed) if task.mixed else np.zeros((self.size, 0))
        self.judged = self.positions(asked if judge else {})
        inputs = [columns.numbers(name, -inf) for name in link.columns] if link else []
        self.inputs = np.reshape(inputs, (len(inputs), self.size)).T
        self.response, self.rating = np.zeros(self.size, int), np.ones(self.size)
        self.count = np.full(self.size, float(answers))
        if answers:
            self._read_answers()

    @property
    def title(self) -> str:
        """The distribution in probability notation. The kinds of a mixture may differ in depth."""
        task, depth = self.task, "" if self._is_of_mixture else self.task.depth
        agent = f"{task.agent[0].upper()}{depth}" if isinstance(self.outline, Game) else self.outline.agent
        return f"{agent}({', '.join(axis.name for axis in task.over)})"

    @property
    def responses(self) -> pd.Index:
        """What the model predicts in each row: each response or, where there is just a number, its column."""
        is_number = self.layout.expected or self.layout.measure
        return pd.Index([self.layout.answer] if is_number else self.task.responses, tupleize_cols=False)

    @property
    def expected_range(self) -> tuple[float, float]:
        """The expected values that stand for the two ends of a rating scale."""
        layout = self.layout
        if not all(
            isinstance(value, Real) and np.isfinite(float(value)) for value in layout.expected.results
        ):
            raise InputError("Each value in expected must be a number. To give labels numbers, use a dict.")
        if not layout.likert:
            return layout.slider  # 0 and 1 for a measure, which keeps its units
        low, high = min(layout.expected.results), max(layout.expected.results)
        return low, high if high > low else low + 1

    def column_of(self, name: str) -> str:
        """The column that holds "participant" or a variable. Any other name is returned unchanged."""
        variables = {axis.name: column for axis, column in (self.asked | self.given).items()}
        return (variables | {"participant": self.participant}).get(name, name)

    def groups(self, by: str) -> pd.Series:
        """Each row's group. `by` is "participant", a variable of the model or a column."""
        name = self.column_of(by)
        if name == "participant" and name not in self.columns.frame.columns:
            raise InputError("Name the column that says who responded, with participant='…'.")
        return self.columns.names(name)

    def positions(self, columns: roles.Roles) -> np.ndarray:
        """Each row's place among the combinations of these variables."""
        places = np.zeros(self.size, int)
        for axis, name in columns.items():
            places = places * len(axis) + self.columns.positions(name, axis.labels, axis.name)
        return places

    def holds_points(self) -> bool:
        """Whether the counts are points out of 100."""
        if not self.layout.count or self.layout.rating or self.layout.measure:
            return False
        person = self.columns[self.participant] if self.participant in self.columns.frame else 0 * self.cell
        condition = self.cell * self.task.options + self.judged
        return are_points(pd.factorize(person)[0], condition, self.response, self.count)

    def check_description(self) -> None:
        """Raise an error if the participant column is absent, or one of `KEYWORD_COLUMNS` is unused."""
        if self.layout.participant:
            self.columns.check(self.layout.participant)
        for name in KEYWORD_COLUMNS:
            if getattr(self.layout, name) is None and name in {*self.columns.frame} - {*self._mentioned}:
                raise InputError(
                    f"The trials have a column {name!r}. To use it, add {name}={name!r}; "
                    f"to pass over it, add {name}=False."
                )

    def refuse_undefined(self, faulty: np.ndarray) -> None:
        """Refuse rows for which the model has no distribution at all."""
        if faulty.any():
            row = np.argmax(faulty)
            raise ImpossibleError(
                f"{self.columns.place(row)}: the model has no {self.layout.agent} for {self.situation(row)}, "
                "which it calls impossible. Correct the row, or add lapse=True, which makes such a trial a "
                "guess."
            )

    def refuse_impossible(self, faulty: np.ndarray) -> None:
        """Refuse rows whose response has probability 0."""
        if faulty.any():
            row, layout = np.argmax(faulty), self.layout
            response = (
                self.rating[row].item() if layout.measure else self.responses.tolist()[self.response[row]]
            )
            advice = f" Add lapse=True, so that a {layout.agent} sometimes picks at random."
            advice = "" if layout.measure else advice
            raise ImpossibleError(
                f"{self.columns.place(row)}: the model gives probability 0 to the response {response!r}, "
                f"given {self.situation(row)}. Rows like that: {faulty.sum():,}.{advice}"
            )

    def situation(self, row: int | np.integer) -> str:
        """What the participant knew in this row, and what was judged."""
        task, layout, outline = self.task, self.layout, self.outline
        (_, display), *known = locate(task.rows, self.cell[row]).items()
        text = describe(dict(known) | (locate(task.over, self.judged[row]) if task.judge else {}))
        if not (task.displays and isinstance(outline, Game)):
            return text
        side, axes = (0, outline.meanings) if layout.meanings else (1, (outline.utterance,))
        labels, counts = labels_of(axes), Counter(task.displays[display][side])
        names = (" ".join(map(str, labels[n] if axes[1:] else [labels[n]])) for n in counts)
        shown = (
            name + f" ×{times}" * (times > 1) for name, times in zip(names, counts.values(), strict=True)
        )
        return f"{text} among {'; '.join(shown)}"

    def _open(self, trials: Trials, named: roles.Roles, others: Sequence[str]) -> Columns:
        layout, variables = self.layout, roles.variables_of(self.outline)
        settings = [self.participant, layout.count, layout.answer, layout.response, layout.meanings]
        names = [*named.values(), *settings, layout.utterances, *dict(layout.strategy_posterior).values()]
        self._mentioned = [
            name for name in (*names, *(x.name for x in variables), *others) if isinstance(name, str)
        ]
        worded = [  # a label such as "1,000" would be an ambiguous number
            named.get(axis, axis.name)
            for axis in variables
            if any(isinstance(label, str) and "," in label for label in axis.labels)
        ]
        counts = [layout.count] if layout.count else []
        return Columns(trials.data, [*self._mentioned, *KEYWORD_COLUMNS], worded, counts)

    def _keep_answered(self, answers: bool, judge: bool) -> int:
        """Drop the rows that lack a response, and return how many there were."""
        layout, columns, before = self.layout, self.columns, len(self.columns.frame)
        for axis, name in (self.given | self.asked).items():
            if (answers or judge) and axis in self.asked and name == axis.name:
                roles.require(name, "response", list(columns.frame))
            columns.spell_out(name, axis.labels)
        names = [*self.asked.values()]
        if layout.answer or layout.coding:
            names = [layout.answer or str(layout.response)]
            columns.spell_out(names[0], layout.coding.results if layout.coding else layout.likert or ())
        if answers:
            columns.keep(~np.any([columns[name].isna() for name in names], axis=0))
        if columns.frame.empty:
            raise InputError("There are no trials with a response.")
        return before - len(columns.frame)

    def _read_answers(self) -> None:
        layout, columns, task = self.layout, self.columns, self.task
        option = self.positions(self.asked)
        if layout.count:
            self.count = columns.numbers(layout.count, 0)
        if layout.coding:
            option = self.response = columns.positions(str(layout.response), task.categories, "category")
        elif layout.endorsed:
            self.response = columns.yes_or_no(layout.endorsed)
        elif layout.measure:
            self.rating = columns.numbers(layout.measure, -inf)
        else:
            self.response = option
        if layout.rating and layout.likert:
            self.rating = columns.positions(layout.rating, layout.likert, "level") / (len(layout.likert) - 1)
        elif layout.rating:
            low, high = layout.slider
            advice = " Give the scale as slider=(low, high) or likert=[levels]."
            self.rating = (columns.numbers(layout.rating, low, high, advice) - low) / (high - low)
        cell, cells = pd.factorize(self.cell)
        offered = (
            task.guesses(self.outline, cells) > -inf if task.judge else task.offered(self.outline, cells)
        )
        absent = ~offered[cell, option] & (self.count > 0)
        columns.refuse(absent, "its display does not offer its utterance or its meaning.")

    def _displays(self) -> tuple[np.ndarray, tuple[Shown, ...]]:
        """Each row's position among the distinct displays, and those displays."""
        if not (self.layout.meanings or self.layout.utterances):
            return np.zeros(self.size, int), ()
        if not isinstance(game := self.outline, Game):
            raise InputError("Trials can have their own displays only if the function returns a Model.")
        sides = []
        for name, axes, kind in [
            (self.layout.meanings, game.meanings, "meaning"),
            (self.layout.utterances, (game.utterance,), "utterance"),
        ]:
            labels = labels_of(axes)
            everything = np.zeros(self.size, int), [tuple(range(len(labels)))]
            codes, subsets = self.columns.subsets(name, labels, kind, axes) if name else everything
            sides.append([subsets[code] for code in codes])
        shown: list[Shown] = list(zip(*sides, strict=True))
        numbers = {display: n for n, display in enumerate(sorted(set(shown)))}
        return np.array([numbers[display] for display in shown]), tuple(numbers)

    def _mixture(self, strategy: Axis) -> np.ndarray:
        rated = {strategy.index(label): name for label, name in self.layout.strategy_posterior}
        others = [n for n in range(len(strategy)) if n not in rated]
        weights = np.zeros((self.size, len(strategy)))
        for n, name in rated.items():
            weights[:, n] = self.columns.numbers(name, 0, 1 if others else inf)
        if others:
            rest = 1 - weights.sum(axis=1, keepdims=True)
            self.columns.refuse(rest[:, 0] < -1e-9, "the weights of the strategies sum to more than 1.")
            weights[:, others] = rest.clip(0) / len(others)
        self.columns.refuse(weights.sum(axis=1) == 0, "every strategy has a weight of 0.")
        return weights


def _scale(layout: Layout, link: Link | None) -> Scale:
    if layout.measure and link:
        return Measure(link)
    if not layout.rating:
        return ForcedChoice()
    return Likert(layout.noise, layout.likert) if layout.likert else Slider(layout.noise)
