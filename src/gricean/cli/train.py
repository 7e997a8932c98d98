"""gricean train"""

from pathlib import Path
from typing import Annotated, Any

import typer

import gricean
from gricean.cli.options import with_options
from gricean.text.settings import InputOptions, TrainingOptions


@with_options(TrainingOptions, InputOptions)
def train(
    files: Annotated[
        list[Path], typer.Argument(help="Scenarios with their intended meaning, strategy or both.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The new weights, to use with --weights.")
    ],
    **options: Any,
) -> None:
    """Learn the default listener's weights from labelled scenarios."""
    from gricean.show.progress import tracked

    trained = gricean.train(files, output, progress=tracked, **options)
    print(f"Wrote {output}.\n{trained}")
