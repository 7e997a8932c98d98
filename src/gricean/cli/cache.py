"""gricean cache"""

import shutil
from typing import Annotated

import typer


def cache(
    clear: Annotated[
        bool,
        typer.Option(
            "--clear", metavar=" ", help="Delete the scores and the converted model. Downloads stay."
        ),
    ] = False,
) -> None:
    """Show or clear what is kept between runs: model scores, and the default model in 8 bits."""
    from gricean.text.backends.conversion import converted_folder
    from gricean.text.backends.score_file import ScoreFile

    file = ScoreFile()
    if clear:
        file.clear()
        shutil.rmtree(converted_folder(), ignore_errors=True)
    print(file.path)
    size, limit = file.size() / 2**20, file.max_bytes >> 20
    print(f"{file.count():,} scores in {size:,.1f} MiB (the limit is {limit:,})")
    if blocks := list(converted_folder().glob("*.npz")):
        print(converted_folder())
        print(f"{len(blocks)} converted layers in {sum(each.stat().st_size for each in blocks) >> 20:,} MiB")
