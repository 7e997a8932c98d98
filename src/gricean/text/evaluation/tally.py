"""The few numbers that are kept of each scenario, and the results that they add up to."""

import warnings
from array import array
from collections import defaultdict
from collections.abc import Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gricean.core.errors import InputError, listing
from gricean.files import source_name
from gricean.text.evaluation.detection import detection
from gricean.text.evaluation.estimates import Estimate, Values, estimate, whole_pair
from gricean.text.evaluation.measures import DETECTION_INPUTS, LABELLED
from gricean.text.evaluation.operating_point import OperatingPoint, threshold_for
from gricean.text.evaluation.results import MAIN_MEASURES, Estimates, Result, Run
from gricean.text.scenarios.pairs import PairKey, pair_ids
from gricean.text.scenarios.sources import Entry
from gricean.text.thresholds import Thresholds

MAX_KINDS = 100


class Tally:
    """Each run's measures of every scenario so far.

    The scenarios were flagged with `thresholds`. With `false_alarms`, they are chosen for that rate.
    """

    def __init__(self, thresholds: Thresholds, false_alarms: float | None) -> None:
        self._thresholds, self._false_alarms = thresholds, false_alarms
        self._pair_keys: list[PairKey] = []
        self._types: set[str] = set()
        self._groups: dict[str, dict[str, array[int]]] = defaultdict(lambda: defaultdict(lambda: array("q")))
        self._runs: dict[Run, dict[str, array[float]]] = defaultdict(lambda: defaultdict(lambda: array("d")))

    def add(self, entry: Entry, measures: Mapping[Run, Mapping[str, float]]) -> None:
        scenario, index = entry.scenario, len(self._pair_keys)
        file = "" if entry.file is None else source_name(entry.file)
        self._pair_keys.append(PairKey.of(scenario, file))
        self._types.update(scenario.meaning_types)
        if len(self._types) > MAX_KINDS:
            kinds = listing(self._types)
            raise InputError(f"meaning_types: the limit is {MAX_KINDS} kinds, and there are {kinds}")
        types = dict(zip(scenario.meanings, scenario.meaning_types, strict=False))
        intended = types.get(str(scenario.intended))
        for split, group in {"strategy": scenario.strategy, "meaning_type": intended, "file": file}.items():
            if group:
                self._groups[split][group].append(index)
        for run, values in measures.items():
            for name, value in values.items():
                column = self._runs[run][name]
                column.extend([np.nan] * (index - len(column)) + [value])

    def results(self, seed: int) -> dict[Run, Result]:
        """The result of each run that had anything to score."""
        pair_id = np.array(pair_ids(self._pair_keys), dtype=np.intp)
        return {run: self._result(run, pair_id, seed) for run in self._runs}

    def _result(self, run: Run, pair_id: NDArray[np.intp], seed: int) -> Result:
        measures = {
            name: np.pad(column, (0, len(pair_id) - len(column)), constant_values=np.nan)
            for name, column in sorted(self._runs[run].items())
        }
        scored = np.logical_or.reduce([~np.isnan(values) for values in measures.values()])
        # People have no confidence, and their shares do not say whether one person was right both times.
        pairs = whole_pair(measures["accuracy"], pair_id) if "confidence" in measures else None

        inputs = {name: measures.pop(name) for name in list(measures) if name.startswith(DETECTION_INPUTS)}
        strategies = [name.removeprefix(LABELLED) for name in inputs if name.startswith(LABELLED)]

        points = {name: self._operating_point(name, inputs) for name in strategies}

        def detected(members: NDArray[np.int64]) -> Estimates:
            figures: dict[str, Estimate] = {}
            for strategy in strategies:
                labels, flags, probabilities = (inputs[kind + strategy][members] for kind in DETECTION_INPUTS)
                found = detection(labels, flags, probabilities, pair_id[members], seed)
                figures |= {f"{name}:{strategy}": figure for name, figure in found.items()}
            return figures

        @cache  # a group often has the same scenarios as another, or all of them
        def over(selection: bytes) -> Estimates:
            members = np.frombuffer(selection, dtype=np.int64)
            chosen = {name: values[members] for name, values in measures.items()}
            if pairs is not None:  # each pair counts once, at its first member
                present, firsts = np.unique(pair_id[members], return_index=True)
                chosen["pair_accuracy"] = np.full(len(members), np.nan)
                chosen["pair_accuracy"][firsts] = pairs[present]
            figures = estimate(chosen, pair_id[members], seed)
            return {name: figures[name] for name in (*MAIN_MEASURES, *figures) if name in figures}

        by = {
            split: {name: over(rows.tobytes()) for name, rows in groups.items() if scored[rows].any()}
            for split, groups in self._groups.items()
        }
        everything = np.arange(len(pair_id), dtype=np.int64)
        overall = {**over(everything.tobytes()), **detected(everything)}
        for name, figures in by.get("file", {}).items():
            members = np.array(self._groups["file"][name])
            by["file"][name] = overall if len(members) == len(pair_id) else {**figures, **detected(members)}
        return Result(run, int(scored.sum()), overall, by, points)

    def _operating_point(self, strategy: str, inputs: Mapping[str, Values]) -> OperatingPoint:
        """Where a threshold is chosen, the flags among the `inputs` are set by it."""
        labels, flags, probabilities = (inputs[kind + strategy] for kind in DETECTION_INPUTS)
        threshold = self._thresholds.get(strategy)
        if (rate := self._false_alarms) is not None and (noes := int((labels == 0).sum())):
            threshold = threshold_for(rate, labels, probabilities)
            flags[:] = probabilities >= threshold
            if 0 < rate * noes < 1:
                problem = (
                    f"Only {noes:,} scenarios are without {strategy}, too few to measure a rate of {rate}"
                )
                warnings.warn(f"{problem}. The threshold flags none of them.", stacklevel=1)
        elif rate is not None:
            raise InputError(f"To keep to a rate of false alarms, some scenarios must be without {strategy}.")
        return OperatingPoint.of(labels, flags, probabilities, threshold)
