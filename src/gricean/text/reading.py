"""What a listener made of a scenario."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gricean.core.distribution import Distribution
from gricean.text.scenario import Scenario


@dataclass(frozen=True, repr=False)
class Reading:
    """A listener's answer, with its reasons.

    `meanings` is P(m|c,u) and `strategies` is P(r|c,u). The reasons are `prior`, P(m|c), and `by_strategy`,
    the reading under each strategy, P(m|c,u,r). A method that has no use for one of them leaves it empty.
    """

    scenario: Scenario
    meanings: Distribution
    strategies: Distribution | None = None
    prior: Distribution | None = None
    by_strategy: Mapping[str, Distribution] = field(default_factory=dict)

    @property
    def meaning(self) -> str:
        """The likeliest meaning."""
        return str(self.meanings.mode)

    @property
    def strategy(self) -> str | None:
        """The likeliest strategy."""
        return None if self.strategies is None else str(self.strategies.mode)

    def __repr__(self) -> str:
        return "\n".join(repr(part) for part in (self.meanings, self.strategies) if part is not None)
