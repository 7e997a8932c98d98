import json
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import pytest
import requests

import gricean as g
from gricean.cli import main
from gricean.service import gate
from gricean.text.grounded.listener import GroundedListener

pytestmark = pytest.mark.filterwarnings("ignore:No weights")

REMARK = {"context": "No sun.", "utterance": "Great trip.", "meanings": ["It went well.", "It went badly."]}
JSON = {"Content-Type": "application/json"}


def post(address, body, **options):
    return requests.post(address, json=body, timeout=30, **options)


@pytest.fixture
def held(monkeypatch):
    """Once `begin` is called, the listener waits for `release`, and notes the utterances of each batch."""

    class Hold:
        def __init__(self):
            self.batches, self.entered, self.release = [], threading.Event(), threading.Event()

        def begin(self):
            read = GroundedListener.read

            def waiting(listener, scenarios):
                self.batches.append([scenario.utterance for scenario in scenarios])
                self.entered.set()
                assert self.release.wait(30)
                if "Refuse me." in self.batches[-1]:
                    raise g.InputError("too long")
                if "My secret." in self.batches[-1]:
                    raise KeyError(self.batches[-1])
                return read(listener, scenarios)

            monkeypatch.setattr(GroundedListener, "read", waiting)

    yield (hold := Hold())
    hold.release.set()


def test_interpret_gives_what_python_gives(start, interpreter):
    answer = post(f"{start()}/interpret", REMARK | {"id": 7}).json()
    assert answer == interpreter.interpret(**REMARK, id="7").to_dict()


def test_annotate_gives_what_python_gives(start, tiny_entailment_model):
    documents = ["<p>It broke. Great.</p>", "", {"utterance": "Hi.", "conversation": "a"}]
    documents += [{"utterance": "So good.", "conversation": "a", "id": "last"}]
    options = {"sentiment": True, "threshold": {"irony": 0.1}}
    answer = post(f"{start()}/annotate", {"documents": documents, **options}).json()
    notes = g.annotate(documents, model=tiny_entailment_model, precision="float32", cache=False, **options)
    expected = json.loads(notes.loc[:, "strategy":].to_json(orient="records"))
    assert answer.pop().pop("id") == "last"
    assert answer == [pytest.approx(note) for note in expected[:3]]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("interpret", "{", 422, "not valid JSON"),
        ("interpret", "[]", 422, "body: "),
        ("interpret", "{}", 422, "utterance: Field required"),
        ("interpret", {"utterance": " "}, 422, "utterance: it is missing or empty"),
        ("interpret", {"utterance": "a\ud800"}, 422, "utterance: "),
        ("interpret", {"utterance": "Hi.", "contxt": "a"}, 422, "contxt: "),
        ("interpret", {"utterance": "Hi.", "meanings": ["One."]}, 422, "meanings: give from 2"),
        ("interpret", REMARK | {"context": "word " * 10_000}, 413, "limit is 100,000"),
        ("annotate", {"documents": "Hi."}, 422, "documents: "),
        ("annotate", {"documents": ["Hi."] * 257}, 422, "at most 256"),
        ("annotate", {"documents": ["Hi."], "threshold": {"irony": 2}}, 422, "from 0 to 1"),
        ("annotate", {"documents": ["Hi.", "<div>" * 400]}, 422, "2: utterance: its HTML is nested"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_its_cause(start, path, body, status, cause):
    text = body if isinstance(body, str) else json.dumps(body)
    answer = requests.post(f"{start()}/{path}", text, headers=JSON, timeout=30)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_a_body_must_be_json_and_within_the_limit(start, monkeypatch):
    monkeypatch.setattr(gate, "MAX_BODY", 100)
    address, body = f"{start()}/interpret", json.dumps({"utterance": "a" * 100}).encode()
    assert requests.post(address, '{"utterance": "Hi."}').status_code == 415
    assert [requests.post(address, x, headers=JSON).status_code for x in (body, iter([body]))] == [413, 413]


def test_a_key_is_required_once_it_is_set(start):
    address = start("s3cret")
    given = [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer s3cret", "Host": "example.com"}]
    assert [post(f"{address}/interpret", REMARK, headers=x).status_code for x in given] == [401, 401, 200]
    assert requests.get(f"{address}/health").json() == {"status": "ok"}
    described = requests.get(f"{address}/openapi.json").json()["paths"]
    assert (list(described), "security" in described["/annotate"]["post"]) == (
        ["/interpret", "/annotate", "/health"],
        True,
    )


def test_without_a_key_only_loopback_is_served(start, monkeypatch, capsys):
    assert post(f"{start()}/interpret", REMARK, headers={"Host": "example.com"}).status_code == 403
    monkeypatch.delenv(gate.KEY_VARIABLE, raising=False)
    monkeypatch.setattr("socket.socket.bind", lambda *_: pytest.fail("It began to listen."))
    with pytest.raises(SystemExit) as stop:
        main(["serve", "--host", "0.0.0.0"])
    assert (stop.value.code, gate.KEY_VARIABLE in capsys.readouterr().err) == (2, True)


def test_waiting_requests_are_read_together_and_the_excess_is_refused(start, held, monkeypatch, interpreter):
    monkeypatch.setattr(gate, "MAX_REQUESTS", 5)
    address, texts = start(), [f"Trip {n}." for n in range(8)]
    expected = {text: interpreter.interpret(text, context="No sun.").strategies["irony"] for text in texts}
    held.begin()
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(post, f"{address}/interpret", {"utterance": texts[0], "context": "No sun."})]
        assert held.entered.wait(30)
        calls += [
            pool.submit(post, f"{address}/interpret", {"utterance": x, "context": "No sun."})
            for x in texts[1:]
        ]
        refused = [call.result() for call in islice(as_completed(calls, 30), 3)]
        assert [(each.status_code, each.headers["Retry-After"]) for each in refused] == [(503, "1")] * 3
        assert requests.get(f"{address}/health").ok
        held.release.set()
    served = [call.result().json() for call in calls if call.result().ok]
    assert list(map(len, held.batches)) == [1, 4]
    assert [each["strategies"]["irony"] for each in served] == [
        expected[each["utterance"]] for each in served
    ]
    assert post(f"{address}/interpret", REMARK).ok


def test_one_callers_fault_or_leaving_costs_no_other(start, held):
    address = f"{start()}/interpret"
    held.begin()
    with ThreadPoolExecutor(3) as pool:
        calls = [pool.submit(post, address, {"utterance": "First."})]
        assert held.entered.wait(30)
        calls += [pool.submit(post, address, {"utterance": text}) for text in ("Refuse me.", "Fine.")]
        with pytest.raises(requests.Timeout):
            requests.post(address, json={"utterance": "Gone."}, timeout=0.3)
        time.sleep(0.2)
        held.release.set()
    assert [call.result().status_code for call in calls] == [200, 422, 200]
    assert sorted(held.batches[1]) == ["Fine.", "Refuse me."]


def test_a_failure_is_logged_without_its_text(start, held, caplog):
    address = f"{start()}/interpret"
    held.begin()
    held.release.set()
    assert post(address, {"utterance": "My secret."}).status_code == 500
    assert ("KeyError" in caplog.text, "secret" in caplog.text) == (True, False)
    assert post(address, REMARK).ok


@pytest.mark.slow
def test_the_command_serves_and_keeps_no_text(cache_folder):
    command = [sys.executable, "-m", "gricean", "serve", "--port", "0"]
    environment = os.environ | {gate.KEY_VARIABLE: ""}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    ) as run:
        try:
            address = next(
                found[0] for line in run.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
            )
            answer = post(
                f"{address}/annotate?a=kettle", {"documents": ["Love how my kettle died after two days."]}
            )
        finally:
            run.terminate()
        assert (answer.json()[0]["strategy"], run.stdout.read()) == ("irony", "")
    assert [path.name for path in cache_folder.iterdir()] == ["converted"]
