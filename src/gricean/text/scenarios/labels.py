"""What a scenario's labels say about its strategy: its name, or a yes or no in a field named after one."""

from collections.abc import Sequence

from gricean.core.errors import InputError
from gricean.files.headers import plain
from gricean.files.missing import is_missing, yes_or_no
from gricean.text.scenarios.scenario import Scenario


def verdicts(scenario: Scenario, strategies: Sequence[str]) -> dict[str, bool]:
    """Whether the scenario uses each strategy, as far as its labels say. `strategy` decides for all.

    >>> verdicts(Scenario(utterance="Lovely.", irony="TRUE", hyperbole=0), ["literal", "irony", "hyperbole"])
    {'irony': True, 'hyperbole': False}
    """
    if scenario.strategy is not None:
        return {name: plain(name) == plain(scenario.strategy) for name in strategies}
    fields = {plain(name): value for name, value in (scenario.model_extra or {}).items()}
    given = {name: value for name in strategies if not is_missing(value := fields.get(plain(name)))}
    return {name: _yes_or_no(name, value) for name, value in given.items()}


def possible_strategies(scenario: Scenario, strategies: Sequence[str]) -> list[str]:
    """The strategies that got a yes or, if none did, all those that did not get a no.

    >>> possible_strategies(Scenario(utterance="Lovely.", irony="no"), ["literal", "irony", "hyperbole"])
    ['literal', 'hyperbole']
    """
    known = verdicts(scenario, strategies)
    return [name for name in known if known[name]] or [name for name in strategies if name not in known]


def _yes_or_no(name: str, value: object) -> bool:
    answer = yes_or_no(value)
    if answer is None:
        raise InputError(
            f"{name}: a field named after a strategy holds yes or no (or 1 or 0), not {value!r:.60}. "
            f"If the column means something else, set it aside with --column {name}="
        )
    return answer
