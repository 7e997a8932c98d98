"""gricean train"""

from pathlib import Path
from typing import Annotated

import typer

from gricean.core.errors import needs_extra


def train(
    files: Annotated[
        list[Path], typer.Argument(help="Scenarios with their intended meaning, strategy or both.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The new weights, to use with --weights.")
    ],
    dev: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Scenarios to calibrate on. By default, a tenth of the pairs."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="An entailment model's name or folder.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go on from these weights, not from the package's.")
    ] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from the bare model.")] = False,
    epochs: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="Passes over the scenarios.")] = 2,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1)] = 0,
    device: Annotated[str | None, typer.Option(metavar="NAME", help="cpu, cuda, cuda:N or mps.")] = None,
) -> None:
    """Learn the default listener's weights from labelled scenarios."""
    from gricean.files import replacing
    from gricean.show.progress import tracked
    from gricean.text.cache import Cache
    from gricean.text.interpreter import as_scenarios

    with needs_extra("text"):
        from gricean.text.backends.entailment import EntailmentModel
        from gricean.text.listeners.scorer import adapter_for
        from gricean.text.training import lessons, loop

    dev = dev or []
    training, development = (
        [scenario for path in paths for scenario in as_scenarios(path, lessons.require_label)]
        for paths in (files, dev)
    )
    with replacing(output, inputs=[*files, *dev]) as file:
        bare = EntailmentModel(model, device, None)
        start = None if from_scratch else adapter_for(bare, weights, Cache(persistent=False))
        trained = loop.train(
            bare, training, development, start=start, epochs=epochs, seed=seed, track=tracked
        )
        file.buffer.write(trained.adapter.to_bytes())
    print(
        f"Wrote {output}. Every label is right in {trained.accuracy:.1%} of {trained.held_out:,} held-out "
        f"scenarios; outputs are scaled by {trained.sharpness:.2f} for calibration."
    )
