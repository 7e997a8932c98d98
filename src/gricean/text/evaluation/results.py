"""The results of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from gricean.core.errors import InputError, listing, unknown
from gricean.text.evaluation.detection import DETECTION_MEASURES
from gricean.text.evaluation.estimates import Estimate
from gricean.text.evaluation.operating_point import OperatingPoint

if TYPE_CHECKING:
    import pandas as pd

MAIN_MEASURES = ("p_correct", "accuracy", "pair_accuracy", "strategy_accuracy", "calibration_error")

Estimates = Mapping[str, Estimate]


class Run(NamedTuple):
    """A method at one depth, perhaps without some of its priors. The method "people" is the participants."""

    method: str
    depth: int | None = None
    without: tuple[str, ...] = ()

    def __str__(self) -> str:
        depth = "" if self.depth is None else f" L{self.depth}"
        return self.method + depth + (f" without {' and '.join(self.without)}" if self.without else "")


@dataclass(frozen=True)
class Result:
    """The measures of one `run` on this many `scenarios`. `result["accuracy"]` is an `Estimate`.

    `overall` has every measure, and `by[split][group]` those of a group, such as `by["strategy"]["irony"]`.
    `operating_points["irony"]` has a labelled strategy's `threshold` and `confusion` table.
    """

    run: Run
    scenarios: int
    overall: Estimates
    by: Mapping[str, Mapping[str, Estimates]]
    operating_points: Mapping[str, OperatingPoint] = field(default_factory=dict)

    def __getitem__(self, measure: str) -> Estimate:
        if measure not in self.overall:
            raise unknown("measure", measure, self.overall)
        return self.overall[measure]

    @property
    def detected(self) -> list[str]:
        """The strategies that have a positive label in the data or, if none has, a negative label."""
        named = [name.partition(":") for name in self.overall]
        found = [strategy for measure, _, strategy in named if measure == "recall"]
        return found or [strategy for measure, _, strategy in named if measure == "false_alarms"]

    @property
    def thresholds(self) -> dict[str, float]:
        """The thresholds that were given or chosen, as `annotate` takes them."""
        points = {name: self.operating_points[name] for name in self.detected}
        return {name: point.threshold for name, point in points.items() if point.threshold is not None}

    def to_dict(self) -> dict[str, Any]:
        """The run, its measures with their `intervals` and `n`, and each split, as JSON values."""
        splits = {
            f"by_{split}": {name: _flat(part) for name, part in parts.items()}
            for split, parts in self.by.items()
        }
        confusion = {name: self.operating_points[name].confusion._asdict() for name in self.detected}
        detection = {"thresholds": self.thresholds, "confusion": confusion} if confusion else {}
        return self.run._asdict() | {"scenarios": self.scenarios} | _flat(self.overall) | detection | splits


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A `Result` for each method (`results`), for their `ablations`, and for `people` if the data has any."""

    results: Sequence[Result]
    ablations: Sequence[Result] = ()
    people: Result | None = None

    def __iter__(self) -> Iterator[Result]:
        return iter([*self.results, *self.ablations, *filter(None, [self.people])])

    def __getitem__(self, name: str) -> Result:
        """The result with this `name`, such as "grounded" or "rsa2 L1"; "rsa2" will do if it ran once."""
        named = {str(result.run): result for result in self}
        alike = [result for result in self.results if result.run.method == name]
        if name in named or len(alike) == 1:
            return named.get(name) or alike[0]
        if alike:
            raise InputError(f"{name!r} ran at several depths: {listing(str(each.run) for each in alike)}.")
        raise unknown("result", name, named)

    def rows(self) -> Iterator[dict[str, Any]]:
        """A dict for each run, group and measure, with the fields of its `Estimate`."""
        for result in self:
            run = result.run._asdict() | {"without": " ".join(result.run.without)}
            for split, parts in {"all": {"all": result.overall}, **result.by}.items():
                for group, estimates in parts.items():
                    for measure, figure in estimates.items():
                        yield run | {"split": split, "group": group, "measure": measure} | figure._asdict()
            for strategy in result.detected:
                point = result.operating_points[strategy]
                for name, value in {"threshold": point.threshold, **point.confusion._asdict()}.items():
                    if value is not None:
                        yield run | {
                            "split": "all",
                            "group": "all",
                            "measure": f"{name}:{strategy}",
                            "value": value,
                        }

    def plot(self) -> Any:
        """Draw precision against recall for each labelled strategy, and return the matplotlib figure."""
        from gricean.show.detection import plot_precision_recall

        return plot_precision_recall(self)

    def to_pandas(self) -> "pd.DataFrame":
        """The `rows` as a data frame."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        lines = []
        for result in self:
            detection = [name for strategy in result.detected for name in detection_of(strategy)]
            width = max(map(len, [*MAIN_MEASURES, *detection]))
            lines.append(f"{result.run}, {result.scenarios:,} scenarios")
            for measure in (name for name in (*MAIN_MEASURES, *detection) if name in result.overall):
                value, low, high, _ = result[measure]
                lines.append(f"  {measure:{width}}  {value:.3f}  [{low:.3f}, {high:.3f}]")
            lines += [
                f"  {f'threshold:{name}':{width}}  {value}" for name, value in result.thresholds.items()
            ]
        return "\n".join(lines)


def detection_of(strategy: str) -> list[str]:
    """The names of a strategy's detection measures, such as "f1:irony"."""
    return [f"{measure}:{strategy}" for measure in DETECTION_MEASURES]


def _flat(estimates: Estimates) -> dict[str, Any]:
    return {name: figure.value for name, figure in estimates.items()} | {
        "intervals": {name: [figure.low, figure.high] for name, figure in estimates.items()},
        "n": {name: figure.n for name, figure in estimates.items()},
    }
