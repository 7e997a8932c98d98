"""`Model`: declare an RSA model, then ask its listeners and speakers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self

from gricean.core import display, fast_path, recursion, rounding
from gricean.core.arrays import is_numpy
from gricean.core.conversion import to_strategies
from gricean.core.declare import Variables, check_acyclic, positions
from gricean.core.distribution import Distribution
from gricean.core.errors import InputError
from gricean.core.game import Game
from gricean.core.kernel import Factors
from gricean.core.model_options import Expected, Informative, Latent, Speaker
from gricean.core.table import Axes, Axis, named, union, without

MAX_DEPTH = 10_000


class Model:
    """A Rational Speech Act model, with or without rhetorical strategies.

    >>> game = Model(
    ...     meanings=["blue square", "blue circle", "green square"],
    ...     utterances=["blue", "green", "square", "circle"],
    ...     semantics=lambda utterance, meaning: utterance in meaning,
    ... )
    >>> game.listener("blue")
    L1(meaning | utterance='blue')
      blue square   0.600  ████████████
      blue circle   0.400  ████████
      green square  0.000

    A table may be a function, a dict, a list, an array (NumPy, JAX or PyTorch) or a pandas or xarray object.
    `Log(table)` gives one as logarithms. A function receives the variables that its parameters name. Priors
    are weights, and uniform by default.

    Args:
        meanings: A list, or a dict from the name of each dimension to its list.
        utterances: A list.
        contexts: What everyone knows: a list, a dict of dimensions, or a dict from context to `Display`.
        semantics: How true each utterance is of each meaning (as an array, utterances × meanings).
        strategies: In place of `semantics`, a dict from each strategy r to its table f_r.
        strategy_prior: P(r | c). With it, listeners infer the strategy.
        strategy_posterior: P(r | c, u), the weights that mix the strategies' listeners. Uniform by default.
        prior: P(m | c): one table, or a dict with a table for each dimension, which may depend on others.
        literal_prior: The literal listener's own prior, if it differs.
        alpha: The speaker's rationality. With `math.inf`, she says only what is best.
        cost: Each utterance's cost, which α multiplies. A dict may leave out zeros.
        unscaled_cost: A cost that α does not multiply.
        utterance_prior: P(u | c), which α does not touch.
        latents: A dict from the name of each further variable to a `Latent`, its list of values, or
            its dict of weights.
        quds: A dict from each question under discussion to a function from the meaning to its answer.
        qud_prior: P(qud | c).
        qud_normalisation: With "answers", the speaker scores the probability of the true answer. With
            "meanings", as in the (RSA)² paper, L0 gives that to each meaning and is normalised again.
        beliefs: The speaker's weights on meanings, given latent variables; utility is their expected log.
        utility: A list of `Informative` and `Expected` terms, in place of plain informativeness.
        speakers: A dict from a depth to a `Speaker`, for what changes from that depth on.
    """

    game: Game

    def __init__(
        self,
        meanings: Iterable[Any],
        utterances: Iterable[Any],
        semantics: Any = None,
        *,
        contexts: Iterable[Any] | None = None,
        strategies: Mapping[Any, Any] | None = None,
        strategy_prior: Any = None,
        strategy_posterior: Any = None,
        prior: Any = None,
        literal_prior: Any = None,
        alpha: Any = 1.0,
        cost: Any = None,
        unscaled_cost: Any = None,
        utterance_prior: Any = None,
        latents: Mapping[str, Latent | Iterable[Any]] | None = None,
        quds: Mapping[Any, Callable[..., Any]] | None = None,
        qud_prior: Any = None,
        qud_normalisation: Literal["answers", "meanings"] = "answers",
        beliefs: Any = None,
        utility: Sequence[Informative | Expected] | None = None,
        speakers: Mapping[int, Speaker] | None = None,
    ) -> None:
        variables = Variables(meanings, utterances, contexts, strategies, quds, latents or {})
        first = Speaker(
            alpha=alpha,
            cost=cost,
            unscaled_cost=unscaled_cost,
            utterance_prior=utterance_prior,
            utility=utility,
        )
        self.game = game = Game(
            utterance=variables.utterance,
            meanings=variables.meanings,
            contexts=variables.contexts,
            strategy=variables.strategy,
            semantics=variables.semantics(semantics, strategies),
            prior=variables.meaning_prior("prior", prior),
            literal_prior=None
            if literal_prior is None
            else variables.meaning_prior("literal_prior", literal_prior),
            levels=variables.levels(first, speakers or {}),
            mixture=variables.mixture(strategy_prior, strategy_posterior),
            inferred=variables.inferred(strategy_prior, qud_prior),
            summed=variables.latent_priors("summed"),
            chosen=variables.latent_priors("chosen"),
            questions=variables.questions(quds, qud_normalisation),
            beliefs=variables.beliefs(beliefs),
            offered=variables.offered(),
        )
        check_acyclic(game.prior + game.inferred + game.chosen)
        check_acyclic(game.literal_prior or ())

    @classmethod
    def from_game(cls, game: Game) -> Self:
        """A model made from `game`, whose tables are already read and checked."""
        model = cls.__new__(cls)
        model.game = game
        return model

    def listener(self, utterance: Any = ..., *, depth: int = 1, **given: Any) -> Distribution:
        """The listener's distribution over meanings on hearing `utterance`. At `depth` 0 it is literal.

        The keywords in `given` fix the context, or any other variable that this listener knows. Without the
        utterance or a context, the result is a table with a row for each. Latent variables are summed out.
        """
        self._check(depth)
        at = self._positions(given)
        if utterance is not ...:
            at = {self.game.utterance: self.game.utterance.index(utterance), **at}
        game = self.game.select(self._contexts(at))
        rows = without((*game.contexts, game.utterance), at)
        over = without(game.meanings, at) or without(game.latents, at)
        if not over:
            raise InputError("Everything is given, so the listener has nothing to infer.")
        only_contexts_given = not without(at, game.contexts)
        if depth == 0:
            game = game.select({axis: position for axis, position in at.items() if axis is game.utterance})
        elif self._in_numpy and only_contexts_given and (make_array := fast_path.listener(game, depth)):
            return Distribution.from_function(make_array, over, rows, f"L{depth}", at)
        speakers = self._speakers(game, depth, at) if depth else [None]
        return _answer(game, "listener", depth, speakers, over, rows, at)

    def speaker(self, meaning: Any = ..., *, depth: int = 1, **given: Any) -> Distribution:
        """The distribution over utterances of the speaker at `depth` who wants to convey `meaning`.

        A meaning with several dimensions is a tuple, or keywords. The keywords in `given` also fix the
        context and latent variables; other latent variables are averaged over by their priors. Without the
        meaning or a context, the result is a table with a row for each. At `depth` 0 the speaker is literal:
        she weighs each utterance by its truth, its prior and its costs, and thinks of no listener.
        """
        self._check(depth)
        at = ({} if meaning is ... else positions(self.game.meanings, meaning)) | self._positions(given)
        game = self.game.select(self._contexts(at))
        if game.utterance in at:
            raise InputError("The speaker chooses the utterance, so it cannot be given.")
        speakers = self._speakers(game, depth, at)
        relevant = union(speakers[0]) if without(at, game.contexts) else game.meanings
        rows = without(game.contexts + tuple(axis for axis in game.meanings if axis in relevant), at)
        return _answer(game, "speaker", depth, speakers, (game.utterance,), rows, at)

    def to_strategies(self) -> Self:
        """The (RSA)² model that equals this QUD model at every depth: each question becomes a strategy.

        It needs `qud_normalisation="meanings"`, and a literal listener's prior without zeros.
        """
        self._check(0)
        return self.from_game(to_strategies(self.game))

    def plot(self, *, depth: int = 1, axes: Any = None, **given: Any) -> Any:
        """Draw L0, S(depth) and L(depth) side by side.

        Args:
            depth: The level of the speaker and of the pragmatic listener.
            axes: Three Matplotlib axes to draw on. By default, those of a new figure.
            given: Labels of variables to fix, as in `listener`.

        Returns:
            The three axes.
        """
        return display.plot(self, depth=depth, axes=axes, **given)

    def __repr__(self) -> str:
        return f"Model over {', '.join(map(repr, self.game.variables))}"

    def _speakers(self, game: Game, depth: int, at: Mapping[Axis, int]) -> list[Factors]:
        """A slice of S(depth)'s factors, followed by two perturbed versions if rounding error could matter.

        The last speaker is cached, since successive queries often need the same one.
        """
        if depth == 0 or not self._in_numpy:  # a cached JAX trace or PyTorch graph would go stale
            return [[factor.select(at) for factor in recursion.speaker(game, depth)]]
        key = (depth, self._contexts(at))
        last = self._last
        if last is None or last[0] != key:
            if rounding.may_decide(game, depth):
                last = key, rounding.speakers(game, depth)
            else:
                last = key, [fast_path.speaker(game, depth) or recursion.speaker(game, depth)]
            self._last = last
        return [[factor.select(at) for factor in speaker] for speaker in last[1]]

    _last: tuple[object, Sequence[Factors]] | None = None

    @cached_property
    def _in_numpy(self) -> bool:
        return all(is_numpy(table.values) for table in self.game.tables())

    @cached_property
    def _is_free(self) -> bool:
        return any(is_numpy(table.values) and table.values.dtype == object for table in self.game.tables())

    def _check(self, depth: int) -> None:
        if isinstance(depth, bool) or not (isinstance(depth, Integral) and 0 <= depth <= MAX_DEPTH):
            raise InputError(f"The depth must be a whole number from 0 to {MAX_DEPTH:,}, not {depth!r}.")
        if self._is_free:
            raise InputError("This model has free parameters. Fit it, and ask the result's model.")

    def _positions(self, given: Mapping[str, Any]) -> dict[Axis, int]:
        axes = [named(self.game.variables, name) for name in given]
        return {axis: axis.index(given[axis.name]) for axis in axes}

    def _contexts(self, at: Mapping[Axis, int]) -> dict[Axis, int]:
        return {axis: at[axis] for axis in self.game.contexts if axis in at}


def _answer(
    game: Game,
    role: str,
    depth: int,
    speakers: Sequence[Factors | None],
    over: Axes,
    rows: Axes,
    at: Mapping[Axis, int],
) -> Distribution:
    factors = (recursion.agent(game, role, depth, choices).factors((*rows, *at), at) for choices in speakers)
    name = f"{role[0].upper()}{depth}"
    return rounding.agreed([Distribution.from_factors(each, over, rows, name, at) for each in factors])
