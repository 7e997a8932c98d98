"""gricean cache"""

from typing import Annotated

import typer


def cache(
    clear: Annotated[
        bool, typer.Option("--clear", metavar=" ", help="Delete the scores. Models stay.")
    ] = False,
) -> None:
    """Show or clear the model scores that are kept between runs."""
    from gricean.text.backends.score_file import ScoreFile

    file = ScoreFile()
    if clear:
        file.clear()
    print(file.path)
    size, limit = file.size() / 2**20, file.max_bytes >> 20
    print(f"{file.count():,} scores in {size:,.1f} MiB (the limit is {limit:,})")
