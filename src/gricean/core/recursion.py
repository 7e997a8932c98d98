"""The RSA recursion, in logarithms, over named axes. This is the definition of every model.

With context c, meaning m, utterance u and latent variables z (the strategy r is one of them):

    L0(m | u, z)  ∝  f(c, m, u, z) · P0(m | c)
    Sk(u | m, z)  ∝  P(u | c) · exp(α · (utility under L(k-1) - cost(u)))
    Lk(m, z | u)  ∝  Sk(u | m, z) · P(m, z | c)

The plain utility is log L(k-1)(m | u, z).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from gricean.core import logspace
from gricean.core.arrays import Array, floating
from gricean.core.game import Game, Level, Prior, Questions, Term
from gricean.core.logspace import add, contract, log, normalise, total
from gricean.core.table import Axes, Axis, Table, apply, dot, stack, union, without


@dataclass(frozen=True)
class Agent:
    """A joint distribution, kept as the factors of its product: the `evidence`, and the `priors`."""

    evidence: tuple[Table, ...]
    priors: tuple[Prior, ...]
    mixture: Prior | None = None

    def factors(self, known: Axes, at: Mapping[Axis, int]) -> list[Table]:
        """Log factors of the distribution given the `known` variables, of which some are fixed `at` a value.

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


def agent(game: Game, role: str, depth: int, choices: Table | None = None) -> Agent:
    """The "listener" or the "speaker" at this depth. `choices` is log S(depth), if already computed."""
    if depth == 0:
        return literal_listener(game)
    choices = speaker(game, depth) if choices is None else choices
    return pragmatic_listener(game, choices) if role == "listener" else observed_speaker(game, choices)


def log_prior(prior: Prior) -> Table:
    return normalise(log(prior.weights), prior.over)


def literal_listener(game: Game) -> Agent:
    """L0. Its latent variables are weighted by their priors, with f in the place of a speaker."""
    truth = log(game.semantics)
    if game.summed:
        truth = contract([truth, *map(log_prior, game.summed)], keep=game.variables)
    evidence = (truth, *map(log_prior, game.literal_prior or game.prior), *map(log, game.offered))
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


def pragmatic_listener(game: Game, speaker: Table) -> Agent:
    """Lk, from log Sk."""
    return Agent((speaker, *_repeats(game)), game.prior + game.inferred, game.mixture)


def observed_speaker(game: Game, speaker: Table) -> Agent:
    """Sk, from log Sk, for an observer who has only priors on what else the speaker knows."""
    mixture = game.mixture
    if mixture and game.utterance in mixture.weights.axes:  # such weights cannot come before the utterance
        mixture = Prior.uniform(mixture.over)
    return Agent((speaker, *_repeats(game)), (*game.prior, *game.inferred, *filter(None, [mixture])))


def speaker(game: Game, depth: int) -> Table:
    """log S(depth): the utterance and any chosen variables, given everything else."""
    listener = literal_listener(game)
    shared = shared_latents(game, listener)
    for k in range(1, depth + 1):
        choices = respond(game, game.level(k), listener, shared)
        listener = pragmatic_listener(game, choices)
    return choices


def shared_latents(game: Game, literal: Agent) -> Axes:
    """The latent variables that fix the literal meaning. The speaker assumes the listener knows them."""
    fixing = (*union(literal.evidence), *([game.questions.axis] if game.questions else []))
    return tuple(axis for axis in game.latents if axis in fixing)


def respond(game: Game, level: Level, listener: Agent, shared: Axes) -> Table:
    """log Sk, from L(k-1)."""
    shared = shared if level.shares is None else level.shares
    if level.utility:
        utility = add(*(_term(game, term, listener, shared) for term in level.utility))
    else:
        utility = _informativeness(game, listener, shared)
    score = add(speaker_log_weight(level, utility), *map(log_prior, game.chosen), *map(log, game.offered))
    return normalise(score, game.choices)


def project(listener: Table, meanings: Axes, questions: Questions) -> Table:
    """For each question q, the probability of each meaning's answer: Σ L(m') over q(m') = q(m)."""
    answered = [
        logspace.pool(total(listener.select({questions.axis: n}), without(meanings, answers.axes)), answers)
        for n, answers in enumerate(questions.answers)
    ]
    return stack(questions.axis, answered)


def speaker_log_weight(level: Level, utility: Table) -> Table:
    """log of P(u | c) · exp(α · (utility - cost))."""
    saving = apply(lambda _, cost: -floating(cost), level.cost)
    scaled = (logspace.power(term, level.alpha) for term in (utility, saving))
    return add(*scaled, log(level.utterance_prior))


def _repeats(game: Game) -> list[Table]:
    """log of how often each meaning is on display, where some are there more than once."""
    return [log(table) for table in game.offered if table.values.dtype != bool]


def _term(game: Game, term: Term, listener: Agent, shared: Axes) -> Table:
    if term.value is None:
        return apply(_weigh, term.weight, _informativeness(game, listener, shared, term.about))
    heard = _log_listener(game, listener, game.meanings, shared)
    mean = dot(logspace.exp(heard), apply(lambda _, value: floating(value), term.value), game.meanings)
    interpretable = logspace.support(total(heard, game.meanings))
    return add(apply(lambda _, weight, value: weight * value, term.weight, mean), interpretable)


def _weigh(xp: Any, weight: Array, logs: Array) -> Array:
    """weight · logs, where 0 · -inf is 0: with no weight on informativeness, falsehood costs nothing."""
    false = logs == -inf
    return xp.where(false & (weight > 0), -inf, weight * xp.where(false, 0.0, logs))


def _informativeness(game: Game, listener: Agent, shared: Axes, about: Axes = ()) -> Table:
    heard = _log_listener(game, listener, about or game.meanings, shared)
    questions = game.questions
    if questions and not about and not questions.over_meanings and questions.axis in shared:
        heard = project(heard, game.meanings, questions)
    if game.beliefs:
        beliefs = log_prior(game.beliefs)
        coherent = logspace.support(total(beliefs, game.beliefs.over))
        heard = add(logspace.expected_log(logspace.exp(beliefs), heard, game.beliefs.over), coherent)
    return heard


def _log_listener(game: Game, listener: Agent, about: Axes, shared: Axes) -> Table:
    """log L(about | u, c, shared)."""
    return listener.conditional(about, (*game.contexts, game.utterance, *without(shared, about)))
