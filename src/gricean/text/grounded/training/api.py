"""`train`: from a user's scenarios to a file of weights."""

from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from gricean.core.errors import InputError, needs_extra
from gricean.core.signatures import spelled_out
from gricean.files import Source, replacing
from gricean.files.output import WEIGHTS
from gricean.text.backends.cache import Cache
from gricean.text.scenarios.sources import Scenarios, ScenarioSource, is_file, parts_of
from gricean.text.settings import TrainKeywords, completed, described
from gricean.text.strategies import STRATEGIES

if TYPE_CHECKING:
    from gricean.text.grounded.training.descent import Track
    from gricean.text.grounded.training.loop import Trained


@spelled_out(described(TrainKeywords))
def train(
    scenarios: Scenarios,
    output: Source,
    *,
    progress: "Track | None" = None,
    **keywords: Unpack[TrainKeywords],
) -> "Trained":
    """Learn the default listener's weights from labelled scenarios.

    Args:
        scenarios: A file, a list of files, a data frame or dicts, with intended meanings, strategies or both.
        output: The file for the new weights, to give as `weights` later.
        progress: A progress bar: a function that takes an iterable and its length, and yields the items.

    Returns:
        A `Trained`, with the scores on held-out scenarios before and after. Print it for a summary.
    """
    options = completed(TrainKeywords, keywords)
    if options["from_scratch"] and options["weights"]:
        raise InputError("Give weights to go on from, or start from scratch, not both.")
    with needs_extra("text"):
        from gricean.text.backends.entailment import EntailmentModel
        from gricean.text.grounded.scorer import weights_for
        from gricean.text.grounded.training import loop

    training, held_out = parts_of(scenarios), [] if options["dev"] is None else parts_of(options["dev"])
    with replacing(output, inputs=[x for x in training + held_out if is_file(x)], kind=WEIGHTS) as file:
        model = EntailmentModel(options["model"], options["device"], None)
        start = None if options["from_scratch"] else weights_for(model, options["weights"], Cache(False))
        known = start.strategies if start else STRATEGIES

        def read(parts: list[Any]) -> list[Any]:
            require = partial(loop.require_label, strategies=known)
            sources = [ScenarioSource(part, options, require, further=known) for part in parts]
            for source in sources:
                source.check()
            return [entry.scenario for source in sources for entry in source]

        track = progress or (lambda examples, _: examples)
        epochs, seed = options["epochs"], options["seed"]
        trained = loop.train(model, read(training), read(held_out), start, epochs, seed, track)
        file.buffer.write(trained.weights.to_bytes())
    return trained
