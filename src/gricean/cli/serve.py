"""gricean serve"""

from typing import Annotated, Any

import typer

from gricean.cli.options import with_options
from gricean.core.errors import needs_extra
from gricean.text.settings import ServeSettings


@with_options(ServeSettings)
def serve(
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a key in GRICEAN_SERVE_KEY."),
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 is any free port.")] = 8000,
    **settings: Any,
) -> None:
    """Answer POST /interpret and POST /annotate, and show a page on which to try a remark."""
    from gricean.text.interpreter import Interpreter

    with needs_extra("serve"):
        from gricean.service import server

    server.serve(Interpreter(cache=False, **settings), host, port)
