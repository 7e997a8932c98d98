"""What one reading of one scenario contributes to each measure."""

from collections import defaultdict
from collections.abc import Mapping

from gricean.text.reading import Reading
from gricean.text.scenarios.labels import verdicts
from gricean.text.scenarios.scenario import Scenario
from gricean.text.thresholds import Thresholds, verdict

TIE = 1e-9
RIVALS = {"literal", "non-literal"}

# The families of measures that have one member for each meaning type or strategy.
OF_TYPE = "p_type:"
OF_STRATEGY = "p_strategy:"
UNDER_STRATEGY = "p_under:"
# Not measures themselves: what `detection` needs to know about each figurative strategy.
LABELLED, FLAGGED, PROBABILITY = DETECTION_INPUTS = ("labelled:", "flagged:", "probability:")


def credit(probabilities: Mapping[str, float], answer: str) -> float:
    """1 if the answer is likeliest, 1/k if it ties with k - 1 others, and otherwise 0.

    >>> credit({"a": 0.4, "b": 0.4, "c": 0.2}, "a")
    0.5
    """
    top = max(probabilities.values())
    best = [label for label, probability in probabilities.items() if probability >= top - TIE]
    return (answer in best) / len(best)


def flag(strategies: Mapping[str, float], name: str, thresholds: Thresholds) -> float:
    """1 if the strategy is the verdict. Without thresholds, a tie gives a share of that."""
    own = {each: threshold for each, threshold in thresholds.items() if each in strategies}
    return float(verdict(strategies, own) == name) if own else credit(strategies, name)


def of_reading(reading: Reading, appendix: bool, thresholds: Thresholds) -> dict[str, float]:
    """The measures that the scenario's labels allow. `appendix` adds those by strategy."""
    scenario, meanings = reading.scenario, dict(reading.meanings)
    measures: dict[str, float] = {}
    if scenario.intended is not None and meanings.keys() == set(scenario.meanings):
        measures = _probabilities(scenario, meanings)
        measures |= {"accuracy": credit(meanings, scenario.intended), "confidence": max(meanings.values())}
        for strategy, given_strategy in reading.by_strategy.items() if appendix else ():
            under = _probabilities(scenario, given_strategy)
            measures |= {f"{UNDER_STRATEGY}{strategy}:{name}": value for name, value in under.items()}
    if reading.strategies is not None and "literal" in reading.strategies:  # induced strategies have no names
        strategies = dict(reading.strategies)
        known = verdicts(scenario, list(strategies))
        if scenario.strategy is not None:
            named = next((name for name in strategies if known[name]), scenario.strategy)
            measures["strategy_accuracy"] = credit(strategies, named)
        for name in known.keys() - {"literal"}:
            measures[LABELLED + name], measures[FLAGGED + name] = (
                known[name],
                flag(strategies, name, thresholds),
            )
            measures[PROBABILITY + name] = strategies[name]
        if appendix:
            measures |= {OF_STRATEGY + name: probability for name, probability in strategies.items()}
    return measures


def of_people(scenario: Scenario) -> dict[str, float]:
    """The measures of people's choices. Their accuracy is the share who chose the intended meaning."""
    if not scenario.human or scenario.intended is None:
        return {}
    measures = _probabilities(scenario, shares(scenario))
    return measures | {"accuracy": measures["p_correct"]}


def shares(scenario: Scenario) -> dict[str, float]:
    """The share of people who chose each meaning, whether the file has shares, percentages or counts."""
    total = sum(scenario.human)
    return {meaning: count / total for meaning, count in zip(scenario.meanings, scenario.human, strict=False)}


def _probabilities(scenario: Scenario, meanings: Mapping[str, float]) -> dict[str, float]:
    """P of each type of meaning. "Incorrect" is the literal or non-literal one that was not intended."""
    measures = defaultdict[str, float](float)
    for meaning, kind in zip(scenario.meanings, scenario.meaning_types, strict=False):
        measures[OF_TYPE + kind] += meanings[meaning]
        if meaning != scenario.intended and RIVALS.issubset(scenario.meaning_types):
            measures["p_incorrect" if kind in RIVALS else "p_distractor"] += meanings[meaning]
    if "p_incorrect" in measures:
        measures.setdefault("p_distractor", 0)
    return {"p_correct": meanings[str(scenario.intended)], **measures}
