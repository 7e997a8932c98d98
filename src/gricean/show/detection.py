"""Precision against recall, for each strategy that an evaluation has labels for."""

from typing import TYPE_CHECKING, Any

from gricean.core.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gricean.text.evaluation import Evaluation

PANEL = (4.4, 3.8)
ACROSS = 3


def with_positives(evaluation: "Evaluation") -> list[str]:
    """The strategies that some scenario is labelled with."""
    named = (
        name for each in evaluation.results for name in each.detected if f"recall:{name}" in each.overall
    )
    return list(dict.fromkeys(named))


def plot_precision_recall(evaluation: "Evaluation", figure: Any = None) -> "Figure":
    """A curve for each listener over all thresholds, with a dot where it flagged."""
    if not (strategies := with_positives(evaluation)):
        raise InputError("There is nothing to plot: no scenario is labelled with a figurative strategy.")
    if figure is None:
        import matplotlib.pyplot as plt

        figure = plt.figure()
    rows, columns = -(-len(strategies) // ACROSS), min(len(strategies), ACROSS)
    figure.set(size_inches=(PANEL[0] * columns, PANEL[1] * rows), layout_engine="constrained")
    for place, strategy in enumerate(strategies, start=1):
        ax = figure.add_subplot(rows, columns, place, xlim=(0, 1.02), ylim=(0, 1.02))
        for result in (each for each in evaluation.results if strategy in each.operating_points):
            point = result.operating_points[strategy]
            steps = [0, *point.recall], [point.precision[0], *point.precision]
            [curve] = ax.step(*steps, where="pre", label=str(result.run))
            hits, misses, alarms, _ = point.confusion
            if hits:
                ax.plot(hits / (hits + misses), hits / (hits + alarms), "o", color=curve.get_color())
        ax.axhline(point.precision[-1], color="grey", linestyle=":", label="flagging at random")
        ax.set(
            xlabel="recall: the share that is found", ylabel="precision: the share of flags that are right"
        )
        ax.set_title(strategy, parse_math=False)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(loc="lower left", frameon=False)
    return figure  # type: ignore[no-any-return]
