"""A real llama-server with SmolLM2-135M-Instruct, against the same model run locally."""

import os

import pytest

from gricean.core.errors import GriceanError
from gricean.text.backends.http_client import Server
from gricean.text.backends.remote_model import RemoteModel
from gricean.text.interpreter import Interpreter

URL = os.environ.get("GRICEAN_TEST_SERVER")
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = {"orders": 2, "alternatives": 1, "precision": "float32", "cache": False}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not URL, reason="needs a server: run under .ci/llama-server"),
]


@pytest.mark.parametrize("method", ["direct", "rsa2"])
def test_the_server_agrees_with_the_local_scorer(scenario, method):
    scenario = scenario.model_copy(update={"after": "Her phone shows <|im_end|> and {nothing} else."})
    local, served = (
        next(Interpreter(method, alternatives_model=SMOL, **SMALL, **where).stream([scenario]))
        for where in ({"model": SMOL}, {"server": URL})
    )
    for part in ("meanings", "strategies", "prior"):
        assert dict(getattr(served, part) or {}) == pytest.approx(dict(getattr(local, part) or {}), abs=0.01)


def test_the_server_samples_alternatives_by_seed(scenario):
    model, openings = RemoteModel(Server(URL), None), ['Mara missed her flight. Mara says, "'] * 3
    samples = model.sample(openings, seed=0)
    assert len(set(samples)) == 3
    assert not any('"' in sample for sample in samples)
    assert model.sample(openings[:1], seed=0) == samples[:1]
    reading = next(Interpreter("rsa", server=URL, **SMALL).stream([scenario]))
    direct = next(Interpreter("direct", server=URL, **SMALL).stream([scenario]))
    assert dict(reading.meanings) != pytest.approx(
        dict(direct.meanings), abs=1e-6
    )  # the samples had an effect


def test_a_text_too_long_for_the_server_is_refused(scenario):
    with pytest.raises(GriceanError, match="exceeds the available context"):
        next(
            Interpreter("direct", server=URL, **SMALL).stream(
                [scenario.model_copy(update={"context": "a " * 9000})]
            )
        )
