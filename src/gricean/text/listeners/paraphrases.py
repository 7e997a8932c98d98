"""Candidate meanings for a remark that comes without any."""

from collections.abc import Sequence

from gricean.text.backends.causal import LocalModel
from gricean.text.listeners.prompted import DEFAULT_MODEL, REVISIONS
from gricean.text.resources import Resources
from gricean.text.scenario import Scenario
from gricean.text.settings import Settings

ABSTRACT_MEANINGS = {
    "literal": "what was said",
    "irony": "the opposite of what was said",
    "hyperbole": "less than what was said",
    "understatement": "more than what was said",
    "metaphor": "something like what was said",
    "indirect": "something hinted at by what was said",
}


class Paraphraser:
    def __init__(self, settings: Settings, resources: Resources) -> None:
        self._settings, self._resources = settings, resources
