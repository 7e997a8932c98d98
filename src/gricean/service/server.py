"""Starting the service."""

import os
import socket
import sys

import uvicorn

from gricean.core.errors import GriceanError, InputError
from gricean.service.app import create_app
from gricean.service.gate import KEY_VARIABLE, is_loopback
from gricean.text.interpreter import Interpreter

MAX_CONNECTIONS = 1000


def serve(interpreter: Interpreter, host: str, port: int) -> None:
    """Load the model, and answer requests until told to stop. Port 0 is any free one."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host!r}, so it needs a key. Put one in {KEY_VARIABLE}."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listening:
        if os.name == "posix":
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:  # before the model loads, so that a port in use fails at once
            listening.bind((host.strip("[]"), port))
        except OSError as error:
            raise GriceanError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
        app = create_app(interpreter, key)
        config = uvicorn.Config(app, log_level="warning", access_log=False, limit_concurrency=MAX_CONNECTIONS)
        listening.listen(config.backlog)
        name = f"[{host.strip('[]')}]" if family == socket.AF_INET6 else host
        print(f"Listening on http://{name}:{listening.getsockname()[1]}", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listening])
