"""gricean train"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gricean.cli.options import Encoding, Sheet, mapped_columns
from gricean.core.errors import InputError, needs_extra


def train(
    files: Annotated[
        list[Path], typer.Argument(help="Scenarios with their intended meaning, strategy or both.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The new weights, to use with --weights.")
    ],
    dev: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Scenarios to score and calibrate on. By default, a tenth of the pairs."
        ),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="An entailment model's name or folder.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from these weights, not from the package's.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from the bare model.")] = False,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NAME", help="Read a field from a column of another name. May repeat."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    epochs: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=100, help="Passes over the scenarios: 2, or up to 6 over a few."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1)] = 0,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="cpu, cuda, cuda:N or mps.")] = None,
) -> None:
    """Learn the default listener's weights from labelled scenarios."""
    from gricean.files import InputFile, replacing
    from gricean.files.output import WEIGHTS
    from gricean.show.progress import tracked
    from gricean.text.cache import Cache
    from gricean.text.scenario import STRATEGIES, Scenario
    from gricean.text.scenario_files import ScenarioFile

    with needs_extra("text"):
        from gricean.show.training import summary
        from gricean.text.backends.entailment import EntailmentModel
        from gricean.text.listeners.scorer import weights_for
        from gricean.text.training import loop

    if from_scratch and weights:
        raise InputError("Give --weights to go on from, or --from-scratch, not both.")
    dev = dev or []
    with replacing(output, inputs=[*files, *dev], kind=WEIGHTS) as file:
        bare = EntailmentModel(model, device, None)
        start = None if from_scratch else weights_for(bare, weights, Cache(persistent=False))
        known = start.strategies if start else STRATEGIES

        def read(paths: list[Path]) -> list[Scenario]:
            require = partial(loop.require_label, strategies=known)
            sources = [
                ScenarioFile(
                    InputFile(p, sheet=sheet, encoding=encoding),
                    mapped_columns(column),
                    require=require,
                    strategies=known,
                )
                for p in paths
            ]
            for source in sources:
                source.check()
            return [entry.scenario for source in sources for entry in source]

        trained = loop.train(
            bare, read(files), read(dev), start=start, epochs=epochs, seed=seed, track=tracked
        )
        file.buffer.write(trained.weights.to_bytes())
    print(f"Wrote {output}.", *summary(trained), sep="\n")
