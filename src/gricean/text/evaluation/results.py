"""What an evaluation found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from gricean.core.errors import InputError, listing, unknown
from gricean.text.evaluation.detection import DETECTION_MEASURES
from gricean.text.evaluation.estimates import Estimate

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
    """One run's measures: `overall`, and `by[split][group]`, such as `by["strategy"]["irony"]`."""

    run: Run
    scenarios: int
    overall: Estimates
    by: Mapping[str, Mapping[str, Estimates]]

    def __getitem__(self, measure: str) -> Estimate:
        if measure not in self.overall:
            raise unknown("measure", measure, self.overall)
        return self.overall[measure]

    @property
    def detected(self) -> list[str]:
        """The strategies that some scenario is labelled with or, if there is none, those ruled out."""
        named = [name.partition(":") for name in self.overall]
        found = [strategy for measure, _, strategy in named if measure == "recall"]
        return found or [strategy for measure, _, strategy in named if measure == "false_alarms"]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values."""
        splits = {
            f"by_{split}": {name: _flat(part) for name, part in parts.items()}
            for split, parts in self.by.items()
        }
        return self.run._asdict() | {"scenarios": self.scenarios} | _flat(self.overall) | splits


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The `results` of the methods asked for, their `ablations`, and `people`, if the files have them."""

    results: Sequence[Result]
    ablations: Sequence[Result] = ()
    people: Result | None = None

    def __iter__(self) -> Iterator[Result]:
        return iter([*self.results, *self.ablations, *filter(None, [self.people])])

    def __getitem__(self, name: str) -> Result:
        """A result by its name, such as "grounded" or "rsa2 L1", or by its method if that is unambiguous."""
        named = {str(result.run): result for result in self}
        alike = [result for result in self.results if result.run.method == name]
        if name in named or len(alike) == 1:
            return named.get(name) or alike[0]
        if alike:
            raise InputError(f"{name!r} ran at several depths: {listing(str(each.run) for each in alike)}.")
        raise unknown("result", name, named)

    def rows(self) -> Iterator[dict[str, Any]]:
        """One flat row for each figure."""
        for result in self:
            run = result.run._asdict() | {"without": " ".join(result.run.without)}
            for split, parts in {"all": {"all": result.overall}, **result.by}.items():
                for group, estimates in parts.items():
                    for measure, figure in estimates.items():
                        yield run | {"split": split, "group": group, "measure": measure} | figure._asdict()

    def to_pandas(self) -> "pd.DataFrame":
        """The `rows` as a data frame."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        lines = []
        for result in self:
            width = max([17, *(len(name) for each in result.detected for name in detection_of(each))])
            lines.append(f"{result.run}, {result.scenarios:,} scenarios")
            for measure in (
                *MAIN_MEASURES,
                *(name for each in result.detected for name in detection_of(each)),
            ):
                if figure := result.overall.get(measure):
                    lines.append(
                        f"  {measure:{width}}  {figure.value:.3f}  [{figure.low:.3f}, {figure.high:.3f}]"
                    )
        return "\n".join(lines)


def detection_of(strategy: str) -> list[str]:
    """The names of a strategy's detection measures, such as "f1:irony"."""
    return [f"{measure}:{strategy}" for measure in DETECTION_MEASURES]


def _flat(estimates: Estimates) -> dict[str, Any]:
    return {name: figure.value for name, figure in estimates.items()} | {
        "intervals": {name: [figure.low, figure.high] for name, figure in estimates.items()},
        "n": {name: figure.n for name, figure in estimates.items()},
    }
