"""The service on a real socket of this machine, with a tiny random model."""

import socket
import threading
import warnings
from contextlib import ExitStack, contextmanager

import pytest

import gricean as g

uvicorn = pytest.importorskip("uvicorn")


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=[[listening]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@pytest.fixture
def interpreter(tiny_entailment_model):
    interpreter = g.Interpreter(
        model=tiny_entailment_model, precision="float32", cache=False, paraphrase=False
    )
    with warnings.catch_warnings(action="ignore"):  # that the model has no weights
        interpreter.interpret("Hello.")
    return interpreter


@pytest.fixture
def start(interpreter):
    """Starts the service, perhaps with a key, and gives its address."""
    from gricean.service.app import create_app

    with ExitStack() as stack:
        yield lambda key="": stack.enter_context(running(create_app(interpreter, key)))
