"""The RSA recursion, in logarithms, over named axes. This is the definition of every model.

With context c, meaning m, utterance u and latent variables z (the strategy r is one of them):

    L0(m | u, z)  ∝  f(c, m, u, z) · P0(m | c)
    Sk(u | m, z)  ∝  P(u | c) · exp(α · (utility under L(k-1) - cost(u)) - unscaled cost(u))
    Lk(m, z | u)  ∝  Sk(u | m, z) · P(m, z | c)

The plain utility is log L(k-1)(m | u, z). The literal speaker S0 has log f in its place, and α = 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf, prod
from typing import Any, NamedTuple

from gricean.core import logspace
from gricean.core.arrays import Array, floating, is_numpy
from gricean.core.game import Game, Level, Prior, Questions, Term
from gricean.core.kernel import Factor, Factors, exponentiate, is_large
from gricean.core.logspace import add, contract, log, normalise, total
from gricean.core.table import Axes, Axis, Table, apply, dot, stack, union, without

ONE = Table.full((), 1.0)
"""The weight of the plain utility, by which nothing need be multiplied."""
TIE = 1e-10
"""With α = ∞, utilities that differ by less than this, relative to their size, count as equal."""


@dataclass(frozen=True)
class Agent:
    """A joint distribution, kept as the factors of its product: the `evidence`, and the `priors`."""

    evidence: Factors
    priors: tuple[Prior, ...]
    mixture: Prior | None = None

    def factors(self, known: Axes, at: Mapping[Axis, int]) -> list[Factor]:
        """Factors of the distribution given the `known` variables, of which some are fixed `at` a value.

        A prior over known variables alone would cancel. It is left out, so that it may even be zero.
        """
        priors = [p for p in self.priors if without(p.over + p.weights.axes, known)]
        factors = [factor.select(at) for factor in (*self.evidence, *map(log_prior, priors))]
        if self.mixture and without(self.mixture.over, known):
            # L(m, r | u) = L(m | u, r) · P(r | u), in which a strategy that cannot give u has no weight.
            evidence = contract(factors, keep=known + self.mixture.over)
            factors += [logspace.reciprocal(evidence), log_prior(self.mixture).select(at)]
        return factors

    def conditional(self, over: Axes, known: Axes) -> Table:
        """log P(`over` | `known`)."""
        return normalise(contract(self.factors(known, {}), keep=known + over), over)


class Weighted(NamedTuple):
    """One term of a utility: `weight` · `value`. A value of -inf rules an utterance out, at any weight."""

    value: Table
    weight: Table


def agent(game: Game, role: str, depth: int, choices: Factors | None = None) -> Agent:
    """The "listener" or the "speaker" at this depth. `choices` is S(depth), if already computed."""
    if depth == 0 and role == "listener":
        return literal_listener(game)
    choices = speaker(game, depth) if choices is None else choices
    return pragmatic_listener(game, choices) if role == "listener" else observed_speaker(game, choices)


def conditional(game: Game, role: str, depth: int, over: Axes, known: Axes) -> Table:
    """log P(`over` | `known`) for that agent. A speaker of whom everything is known is normalised already."""
    choices = speaker(game, depth) if role == "speaker" else None
    if choices and over == game.choices and not without(union(choices), known + over):
        return add(*choices)
    return agent(game, role, depth, choices).conditional(over, known)


def log_prior(prior: Prior) -> Table:
    return normalise(log(prior.weights), prior.over)


def literal_listener(game: Game) -> Agent:
    """L0. Its latent variables are weighted by their priors, with f in the place of a speaker."""
    evidence = (_truth(game), *map(log_prior, game.literal_prior or game.prior), *map(log, game.offered))
    if game.questions and game.questions.over_meanings:
        answered = project(normalise(add(*evidence), game.meanings), game.meanings, game.questions)
        evidence = (normalise(add(answered, *map(log, game.offered)), game.meanings),)
    # A prior for z that depends on the meaning is no evidence for a listener who takes z as given.
    lexical = union(evidence)
    priors = tuple(
        Prior.uniform(prior.over)
        if prior.over[0] in lexical and any(axis in game.meanings for axis in prior.weights.axes)
        else prior
        for prior in game.inferred + game.chosen
    )
    return Agent(evidence, priors, game.mixture)


def pragmatic_listener(game: Game, speaker: Factors) -> Agent:
    """Lk, from the factors of Sk."""
    return Agent((*speaker, *_repeats(game)), game.prior + game.inferred, game.mixture)


def observed_speaker(game: Game, speaker: Factors) -> Agent:
    """Sk, from its factors, for an observer who has only priors on what else the speaker knows."""
    mixture = game.mixture
    if mixture and game.utterance in mixture.weights.axes:  # such weights cannot come before the utterance
        mixture = Prior.uniform(mixture.over)
    return Agent((*speaker, *_repeats(game)), (*game.prior, *game.inferred, *filter(None, [mixture])))


def speaker(game: Game, depth: int) -> Factors:
    """The factors of S(depth): the utterance and any chosen variables, given everything else."""
    if depth == 0:
        return [
            respond(game, replace(game.level(1), alpha=ONE), [Weighted(_believed(game, _truth(game)), ONE)])
        ]
    listener = literal_listener(game)
    shared = shared_latents(game, listener)
    for k in range(1, depth + 1):
        level = game.level(k)
        terms = utility(game, level, listener, shared)
        choices = _respond_in_weights(game, level, terms) or [respond(game, level, terms)]
        listener = pragmatic_listener(game, choices)
    return choices


def shared_latents(game: Game, literal: Agent) -> Axes:
    """The latent variables that fix the literal meaning. The speaker assumes the listener knows them."""
    fixing = (*union(literal.evidence), *([game.questions.axis] if game.questions else []))
    return tuple(axis for axis in game.latents if axis in fixing)


def utility(game: Game, level: Level, listener: Agent, shared: Axes) -> list[Weighted]:
    """The terms of the utility of Sk, from L(k-1)."""
    shared = shared if level.shares is None else level.shares
    terms = [_term(game, term, listener, shared) for term in level.utility]
    return terms or [Weighted(_informativeness(game, listener, shared), ONE)]


def respond(game: Game, level: Level, terms: Sequence[Weighted]) -> Table:
    """log Sk, from its utility."""
    return normalise(_score(game, level, terms), game.choices)


def project(listener: Table, meanings: Axes, questions: Questions) -> Table:
    """For each question q, the probability of each meaning's answer: Σ L(m') over q(m') = q(m)."""
    answered = [
        logspace.pool(total(listener.select({questions.axis: n}), without(meanings, answers.axes)), answers)
        for n, answers in enumerate(questions.answers)
    ]
    return stack(questions.axis, answered)


def speaker_log_weight(level: Level, utility: Table) -> Table:
    """log of P(u | c) · exp(α · (utility - cost) - unscaled cost)."""
    scaled = (logspace.power(term, level.alpha) for term in (utility, _saving(level.cost)))
    unscaled = [_saving(level.unscaled_cost)] if level.unscaled_cost else []
    return add(*scaled, *unscaled, log(level.utterance_prior))


def _saving(cost: Table) -> Table:
    return apply(lambda _, values: -floating(values), cost)


def _truth(game: Game) -> Table:
    """log f, averaged over the variables that only the literal listener sees."""
    truth = log(game.semantics)
    return contract([truth, *map(log_prior, game.summed)], keep=game.variables) if game.summed else truth


def _repeats(game: Game) -> list[Table]:
    """log of how often each meaning is on display, where some are there more than once."""
    return [log(table) for table in game.offered if table.values.dtype != bool]


def _score(game: Game, level: Level, terms: Sequence[Weighted]) -> Table:
    """log Sk, not yet normalised."""
    values = [value if weight is ONE else logspace.power(value, weight) for value, weight in terms]
    utility = add(*values) if values else Table.full((), 0.0)
    finite = replace(level, alpha=apply(_zero_if_infinite, level.alpha)) if level.maximises else level
    score = add(speaker_log_weight(finite, utility), *map(log_prior, game.chosen), *map(log, game.offered))
    if not level.maximises:
        return score
    gain = add(utility, _saving(level.cost), logspace.support(score))
    return apply(_keep_best, score, gain, logspace.peak(gain, game.choices), level.alpha)


def _zero_if_infinite(xp: Any, alpha: Array) -> Array:
    return xp.where(alpha == inf, 0.0, alpha)


def _keep_best(xp: Any, score: Array, gain: Array, best: Array, alpha: Array) -> Array:
    """Where α is infinite, rule out each choice whose `gain` is not the `best`."""
    tie = max(TIE, 8 * xp.finfo(gain.dtype).eps)
    return xp.where((alpha == inf) & (gain < best - tie * (1 + abs(best))), -inf, score)


def _respond_in_weights(game: Game, level: Level, terms: Sequence[Weighted]) -> Factors | None:
    """Sk with its largest term as a kernel, or None unless that is large, in NumPy and in range."""
    *others, largest = sorted(terms, key=lambda term: prod(map(len, union(term))))
    if level.maximises or not (is_large(*largest) and all(is_numpy(table.values) for table in game.tables())):
        return None
    exponent = apply(lambda _, alpha, weight: alpha * weight, level.alpha, largest.weight)
    kernel = exponentiate(logspace.power(largest.value, exponent), overwrite=True)
    rest = _score(game, level, others)
    if not (kernel and exponentiate(rest)):
        return None
    mass = contract([kernel, rest], keep=without(union([kernel, rest]), game.choices))
    return [kernel, rest, logspace.reciprocal(mass)]


def _term(game: Game, term: Term, listener: Agent, shared: Axes) -> Weighted:
    if term.value is None:
        heard = _informativeness(game, listener, shared, term.about)
        if not (is_numpy(term.weight.values) and term.weight.values.all()):
            heard = apply(_forgive, term.weight, heard)
        return Weighted(heard, term.weight)
    heard = _log_listener(game, listener, game.meanings, shared)
    mean = dot(logspace.exp(heard), apply(lambda _, value: floating(value), term.value), game.meanings)
    interpretable = logspace.support(total(heard, game.meanings))
    return Weighted(add(mean, interpretable), term.weight)


def _forgive(xp: Any, weight: Array, logs: Array) -> Array:
    """With no weight on informativeness, falsehood costs nothing."""
    return xp.where((logs == -inf) & (weight <= 0), 0.0, logs)


def _informativeness(game: Game, listener: Agent, shared: Axes, about: Axes = ()) -> Table:
    heard = _log_listener(game, listener, about or game.meanings, shared)
    questions = game.questions
    if questions and not about and not questions.over_meanings and questions.axis in shared:
        heard = project(heard, game.meanings, questions)
    return _believed(game, heard)


def _believed(game: Game, utility: Table) -> Table:
    """The utility that a speaker expects, if she is unsure of the meaning."""
    if not game.beliefs:
        return utility
    beliefs = log_prior(game.beliefs)
    coherent = logspace.support(total(beliefs, game.beliefs.over))
    return add(logspace.expected_log(logspace.exp(beliefs), utility, game.beliefs.over), coherent)


def _log_listener(game: Game, listener: Agent, about: Axes, shared: Axes) -> Table:
    """log L(about | u, c, shared)."""
    return listener.conditional(about, (*game.contexts, game.utterance, *without(shared, about)))
