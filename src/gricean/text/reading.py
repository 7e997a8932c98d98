"""A listener's interpretation of a scenario."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from gricean.core.distribution import Distribution
from gricean.text.scenarios.scenario import Scenario


@dataclass(frozen=True, repr=False)
class Reading:
    """A listener's answer, with its reasons. Each distribution may be given as a dict of weights.

    Args:
        scenario: What was read.
        meanings: P(m|c,u), the probability of each meaning.
        strategies: P(r|c,u), the probability of each strategy, if the method has any.
        prior: P(m|c), what the story alone leads one to expect.
        by_strategy: P(m|c,u,r), the reading under each strategy.
    """

    scenario: Scenario
    meanings: Distribution
    strategies: Distribution | None = None
    prior: Distribution | None = None
    by_strategy: Mapping[str, Distribution] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for part, name in {"meanings": "meaning", "strategies": "strategy", "prior": "meaning"}.items():
            if isinstance(weights := getattr(self, part), dict):
                object.__setattr__(self, part, Distribution(weights, name))
        if not isinstance(self.by_strategy, ByStrategy):
            given = self.by_strategy.items()
            read = {name: Distribution(x, "meaning") if isinstance(x, dict) else x for name, x in given}
            object.__setattr__(self, "by_strategy", read)

    @property
    def meaning(self) -> str:
        """The likeliest meaning."""
        return str(self.meanings.mode)

    @property
    def strategy(self) -> str | None:
        """The likeliest strategy, or None if the method has no strategies."""
        return None if self.strategies is None else str(self.strategies.mode)

    def to_dict(self) -> dict[str, Any]:
        """The scenario's `id` and `utterance`, and every attribute of the reading, as JSON values."""
        return {
            "id": self.scenario.id,
            "utterance": self.scenario.utterance,
            "meaning": self.meaning,
            "meanings": dict(self.meanings),
            "strategy": self.strategy,
            "strategies": dict(self.strategies or {}),
            "prior": dict(self.prior or {}),
            "by_strategy": {name: dict(meanings) for name, meanings in self.by_strategy.items()},
        }

    def __repr__(self) -> str:
        return "\n".join(repr(part) for part in (self.meanings, self.strategies) if part is not None)


class ByStrategy(Mapping[str, Distribution]):
    """What a listener has `heard`, given each of the `strategies`. Each is worked out when asked for."""

    def __init__(self, heard: Distribution, strategies: Sequence[str]) -> None:
        self._heard, self._strategies = heard, strategies

    def __getitem__(self, name: str) -> Distribution:
        return self._heard.given(strategy=name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._strategies)

    def __len__(self) -> int:
        return len(self._strategies)

    def __repr__(self) -> str:
        return repr(dict(self))


def over(labels: Iterable[str], weights: Iterable[float], name: str = "meaning") -> Distribution:
    """The distribution over `labels` that is proportional to `weights`."""
    return Distribution(dict(zip(labels, map(float, weights), strict=True)), name)
