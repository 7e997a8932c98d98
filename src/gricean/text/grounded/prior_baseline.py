"""The baseline `prior`: what the story alone leads the default listener to expect."""

from collections.abc import Sequence

from gricean.text.grounded.listener import GroundedListener
from gricean.text.reading import Reading, over
from gricean.text.scenarios.scenario import Scenario


class PriorOnly(GroundedListener):
    """Answers with P(m|c)."""

    def read(self, scenarios: Sequence[Scenario]) -> list[Reading]:
        situations = self._situations(scenarios, early=False)
        priors = map(over, (s.meanings for s in scenarios), self._priors(situations))
        return [Reading(s, prior, prior=prior) for s, prior in zip(scenarios, priors, strict=True)]
