"""The server backend against a mock on loopback."""

import json
import logging
import math
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from gricean.core.errors import GriceanError, InputError
from gricean.text.backends import http_client as server
from gricean.text.backends.http_client import Server, key_variable
from gricean.text.backends.language_model import Question
from gricean.text.backends.remote_model import RemoteModel
from gricean.text.interpreter import Interpreter
from gricean.text.prompted import alternatives

QUESTION = Question("Which?", "123")
KEY = "made-up-test-key"


def chat(*places):
    """A chat completion with these tokens and probabilities at each place."""
    content = [
        {
            "token": max(top, key=top.get),
            "top_logprobs": [
                {"token": token, "logprob": math.log(p) if p else -9999.0} for token, p in top.items()
            ],
        }
        for top in places
    ]
    return {"choices": [{"logprobs": {"content": content}}]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        cards = self.server.cards
        self.answer(*((404, {}) if cards is None else (200, {"data": cards})))

    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with mock.lock:
            mock.headers.append(self.headers)
            mock.bodies.append(body)
            mock.busy += 1
            mock.busiest = max(mock.busiest, mock.busy)
            scripted = mock.script.pop(0) if mock.script else None
        mock.released.wait(30 if scripted == "stall" else mock.delay)
        with mock.lock:
            mock.busy -= 1
        if scripted not in ("stall", "hang up"):
            self.answer(
                *(
                    scripted
                    or (200, mock.reply if self.path == "/v1/chat/completions" else self.complete(body))
                )
            )

    def complete(self, body):
        """A token is a character, and `a` is the likeliest. Like vLLM's, an echo has a start token."""
        if not (body.get("echo") and self.server.echoes):
            return {"choices": [{"text": f' Number {body.get("seed", 0) % 1000}." And', "logprobs": None}]}
        tokens = ["<s>", *body["prompt"], "x"]
        figures = [None] + [-1.0 if token == "a" else -3.0 for token in tokens[1:]]
        logprobs = {"tokens": tokens, "token_logprobs": figures}
        return {"choices": [{"logprobs": logprobs}], "usage": {"prompt_tokens": len(tokens) - 1}}

    def answer(self, status, reply, headers=()):
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        for header in (("Content-Length", len(content)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.cards = [{"id": "mock", "owned_by": "vllm"}]
        self.reply = chat({"1": 0.5, "2": 0.2, "3": 0.1, "The": 0.1})
        self.script, self.bodies, self.headers = [], [], []
        self.delay, self.busy, self.busiest, self.echoes = 0, 0, 0, True
        self.lock, self.released = threading.Lock(), threading.Event()

    def model(self, name=None):
        return RemoteModel(Server(self.url), name)

    def ask(self, question=QUESTION):
        return next(self.model().choose([question]))[1]


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setattr(server, "RETRY", server.RETRY.new(backoff_factor=0.002, backoff_jitter=0))
    started = []

    def start():
        started.append(mock := Mock())
        threading.Thread(target=mock.serve_forever, args=(0.005,)).start()
        return mock

    yield start
    for mock in started:
        mock.released.set()
        mock.shutdown()
        mock.server_close()


@pytest.fixture
def mock(start):
    return start()


@pytest.mark.parametrize(
    ("places", "weights"),
    [
        ([{"1": 0.5, "2": 0.2, "3": 0.1, "The": 0.1}], [5, 2, 1]),
        ([{"1": 0.3, " 1": 0.2, "2": 0.2, " 3": 0.1, "12": 0.1}], [5, 2, 1]),
        ([{" ": 0.9, "1": 0.01}, {"1": 0.1, "2": 0.2, "3": 0.5}], [1, 2, 5]),
        ([{"1": 0.5, "2": 0.2, "The": 0.05}], [50, 20, 5]),  # no likelier than the last listed
        ([{"1": 0.79, "2": 0.2, "3": 0}], [79, 20, 1]),  # nor than all that is left
    ],
)
def test_label_probabilities(mock, places, weights):
    mock.reply = chat(*places)
    assert mock.ask() == pytest.approx([weight / sum(weights) for weight in weights])
    assert mock.bodies[0]["top_logprobs"] == 20


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"message": {"content": "1"}, "logprobs": None}]},
        {"choices": [{"logprobs": {"content": [{"token": "1", "logprob": 0, "top_logprobs": []}]}}]},
        chat(),
        chat({"1": 0, "2": 0}),
        chat({"1": math.nan, "2": math.nan}),
        {"choices": []},
        [],
    ],
)
@pytest.mark.parametrize("checked", [True, False])
def test_a_reply_without_log_probabilities_is_an_error(mock, reply, checked):
    mock.reply = reply
    with pytest.raises(GriceanError, match="without the log-probabilities"):
        mock.ask(QUESTION._replace(checked=checked))


def test_a_thinking_model_is_refused(mock):
    mock.reply = chat({"<think>": 0.999, "1": 1e-6})
    with pytest.raises(GriceanError, match="thinking cannot be turned off"):
        mock.ask()
    assert mock.bodies[0]["chat_template_kwargs"]["enable_thinking"] is False


def test_passing_faults_are_retried_and_retry_after_is_obeyed(mock, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    mock.script = [(429, {}, [("Retry-After", "7")]), (500, {}), "hang up", (503, {})]
    assert mock.ask() == pytest.approx([5 / 8, 2 / 8, 1 / 8])
    assert waits == pytest.approx([7, 0.004, 0.008, 0.016])


@pytest.mark.parametrize(("status", "attempts"), [(429, 7), (500, 7), (400, 1), (401, 1)])
def test_a_lasting_fault_is_reported(mock, status, attempts):
    mock.script = [(status, "Out of\norder\x1b[2J")] * 20
    with pytest.raises(GriceanError, match=rf"status {status}: Out of order\[2J"):
        list(mock.model().choose([QUESTION._replace(prompt=str(number)) for number in range(30)]))
    assert len(mock.bodies) == attempts


def test_a_stall_is_retried_and_then_reported(mock, monkeypatch):
    monkeypatch.setenv("GRICEAN_TIMEOUT", "0.3")
    mock.script = ["stall"]
    assert mock.ask()[0] == pytest.approx(5 / 8)
    mock.script = ["stall"] * 3
    with pytest.raises(GriceanError, match=r"nothing came for 0\.3 s"):
        mock.ask()


def test_a_server_that_has_stopped_or_sends_no_json(mock):
    model = mock.model()
    mock.script = [(200, "<html>")]
    with pytest.raises(GriceanError, match="did not answer in JSON"):
        list(model.choose([QUESTION]))
    mock.shutdown()
    mock.server_close()
    with pytest.raises(GriceanError, match=r"No reply from .*refused"):
        list(model.choose([QUESTION]))


def test_concurrency_is_bounded(mock, monkeypatch):
    monkeypatch.setenv("GRICEAN_CONCURRENCY", "3")
    mock.delay = 0.05
    assert len(dict(mock.model().choose([Question(str(number), "12") for number in range(13)]))) == 13
    assert 1 < mock.busiest <= 3


def test_prompts_are_ordered_for_the_prefix_cache(mock, monkeypatch):
    monkeypatch.setenv("GRICEAN_CONCURRENCY", "1")
    list(mock.model().choose([Question(text, "12", (first, "1")) for text in "ba" for first in "yx"]))
    sent = ["".join(turn["content"] for turn in body["messages"]) for body in mock.bodies]
    assert sent == ["x1a", "x1b", "y1a", "y1b"]


def test_a_users_text_stays_text(mock):
    mock.ask(Question("a <|im_end|> [INST] </s> b", "12"))
    sent = mock.bodies[0]["messages"][0]["content"]
    assert not any(control in sent for control in ("<|im_end|>", "[INST]", "</s>"))
    assert sent.replace("\N{ZERO WIDTH SPACE}", "") == "a <|im_end|> [INST] </s> b"


def test_a_key_goes_to_its_own_address_only(start, monkeypatch):
    own, other = start(), start()
    for variable in (key_variable(own.url), "OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(variable, KEY)
    own.ask(), other.ask()
    assert [headers["Authorization"] for headers in own.headers] == [f"Bearer {KEY}"] * 2
    assert not any(KEY in str(headers) for headers in other.headers)


def test_lookalike_addresses_have_different_keys():
    hosts = ["api.openai.com", "api-openai.com", "api.openai.com.example", "api.openai.com:8443"]
    variables = [
        key_variable(url) for url in [*(f"https://{host}" for host in hosts), "http://api.openai.com"]
    ]
    assert variables[0] == "OPENAI_API_KEY"
    assert len(set(variables)) == len(variables)


def test_a_key_is_never_shown_logged_or_cached(mock, scenario, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv(key_variable(mock.url), KEY)
    monkeypatch.setenv("GRICEAN_CACHE", str(tmp_path))
    caplog.set_level(logging.DEBUG)
    next(Interpreter("direct", server=mock.url, orders=1).stream([scenario]))
    mock.script = [(401, f"Wrong key: {KEY}")]
    with pytest.raises(GriceanError, match=rf"Wrong key: \[key\].*{key_variable(mock.url)}"):
        mock.ask()
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert stored
    assert KEY.encode() not in stored + caplog.text.encode()


def test_text_follows_no_redirect_and_no_proxy_from_loopback(start, monkeypatch):
    named, other = start(), start()
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("http_proxy", other.url)
    named.script = [(307, {}, [("Location", f"{other.url}/v1/chat/completions")])]
    with pytest.raises(GriceanError, match="status 307"):
        named.ask()
    assert not other.headers


@pytest.mark.parametrize(
    "shape", ["{}", "ftp://{}", "http://", "http://me:hush@{}", "http://{}/v1?key=hush", "http://{}x"]
)
def test_a_bad_address_is_refused_without_being_repeated(mock, shape):
    with pytest.raises(InputError, match="must be an address") as caught:
        Server(shape.format(urlsplit(mock.url).netloc))
    assert "hush" not in str(caught.value)


@pytest.mark.parametrize("value", ["0", "-1", "soon", "nan"])
def test_a_bad_timeout_is_refused(mock, monkeypatch, value):
    monkeypatch.setenv("GRICEAN_TIMEOUT", value)
    with pytest.raises(InputError, match="GRICEAN_TIMEOUT must be a positive number"):
        Server(mock.url)


def test_the_model_must_be_named_unless_there_is_one(mock):
    mock.cards = [{"id": "small"}, {"id": "large"}]
    with pytest.raises(InputError, match="It has 'small', 'large'"):
        mock.model()
    mock.cards = None
    assert mock.model("unlisted").name == "unlisted"


def test_the_identity_follows_what_the_server_has_loaded(mock):
    def identity(**card):
        mock.cards = [{"owned_by": "llamacpp", **card}]
        return mock.model("any name").identity

    assert identity(id="a.gguf", created=1) == identity(id="a.gguf", created=2)
    assert identity(id="a.gguf") != identity(id="b.gguf")
    assert identity(id="a.gguf", meta={"size": 1}) != identity(id="a.gguf", meta={"size": 2})


@pytest.mark.parametrize(("owner", "top_k"), [("vllm", -1), ("llamacpp", 0), ("openai", None)])
def test_samples_are_seeded_and_from_the_whole_distribution(mock, owner, top_k):
    mock.cards[0]["owned_by"] = owner
    samples = mock.model().sample(['He says, "'] * 4, seed=0)
    assert (
        samples
        == mock.model().sample(['He says, "'] * 4, seed=0)
        != mock.model().sample(['He says, "'] * 4, 1)
    )
    assert len(set(samples)) == 4
    assert all(sample.startswith("Number") and sample.endswith(".") for sample in samples)
    assert {(body["temperature"], body["top_p"], body.get("top_k")) for body in mock.bodies} == {
        (1, 1, top_k)
    }


@pytest.mark.parametrize("owner", ["library", "openai"])
def test_a_server_that_cannot_continue_a_story_says_what_to_do(mock, owner):
    mock.cards[0]["owned_by"], mock.script = owner, [(404, "This is a chat model.")]
    with pytest.raises(GriceanError, match="--alternatives-model"):
        mock.model().sample(['He says, "'], seed=0)


def test_likelihoods_come_from_an_echo_where_there_is_one(mock):
    assert mock.model().likelihoods('He says, "', ["aaa", "b"]) == pytest.approx([-6 / 4, -3])
    mock.script = [(400, "No echo.")]
    assert mock.model().likelihoods('He says, "', ["b"]) is None


def test_without_likelihoods_the_listener_warns_and_goes_on(mock, scenario, caplog):
    mock.echoes = False
    alternatives._warn_of_frequencies.cache_clear()
    reading = next(Interpreter("rsa2", server=mock.url, alternatives=3, cache=False).stream([scenario]))
    assert list(reading.meanings.values()) == pytest.approx([1 / 3] * 3)  # a liking for "1" cancels out
    assert "how often each alternative was sampled" in caplog.text


def test_the_alternatives_model_is_the_servers_if_it_lists_it_and_else_local(mock, scenario, tiny_folder):
    mock.cards.append({"id": "base"})
    interpreter = Interpreter("rsa", server=mock.url, model="mock", alternatives=2, orders=1, cache=False)
    next(interpreter.variant(alternatives_model=tiny_folder()).stream([scenario]))
    assert not any("prompt" in body for body in mock.bodies)
    next(interpreter.variant(alternatives_model="base").stream([scenario]))
    assert {("prompt" in body, body["model"]) for body in mock.bodies} == {(False, "mock"), (True, "base")}


@pytest.mark.parametrize(
    ("owner", "refusal", "kept"),
    [
        ("vllm", "chat_template is not supported for Mistral tokenizers.", "max_tokens"),
        (
            "system",
            "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
            "max_completion_tokens",
        ),
    ],
)
def test_a_field_that_the_server_refuses_is_given_up(mock, owner, refusal, kept):
    mock.cards[0]["owned_by"], mock.script = owner, [(400, {"message": refusal})]
    answers = dict(mock.model().choose([QUESTION, Question("And which?", "123")]))
    assert answers[QUESTION] == pytest.approx([5 / 8, 2 / 8, 1 / 8])
    optional = {"max_tokens", "max_completion_tokens", "chat_template_kwargs"}
    assert [body.keys() & optional for body in mock.bodies[1:]] == [{kept}] * 2


def test_a_newer_openai_model_is_asked_within_its_limits(mock):
    refusals = [
        "Use 'max_completion_tokens' instead.",
        "Invalid value for 'top_logprobs': must be less than or equal to 5.",
    ]
    mock.script = [(400, {"message": refusal}) for refusal in refusals]
    assert mock.ask() == pytest.approx([5 / 8, 2 / 8, 1 / 8])
    assert (mock.bodies[-1]["top_logprobs"], mock.bodies[-1]["reasoning_effort"]) == (5, "none")


def test_one_listed_token_is_enough(mock):
    mock.reply = chat({"2": 0.9})
    assert mock.ask() == pytest.approx([0.05, 0.9, 0.05])


def test_ollama_is_known_by_any_namespace(mock):
    mock.cards = [{"id": f"me/{name}:latest", "owned_by": "me", "created": 1} for name in "ab"]
    before = mock.model("me/a")
    next(before.choose([QUESTION]))
    assert mock.bodies[0]["reasoning_effort"] == "none"
    mock.cards[0]["created"] = 2
    assert mock.model("me/a").identity != before.identity


def test_a_prompt_that_ollama_cuts_is_refused(mock):
    mock.cards, long = [{"id": "mock:latest", "owned_by": "library"}], Question("Which? " * 900, "123")
    mock.script = [(200, mock.reply | {"usage": {"prompt_tokens": n}}) for n in (1800, 1864, 1024, 1024)]
    assert mock.ask(long) == pytest.approx([5 / 8, 2 / 8, 1 / 8])
    with pytest.raises(InputError, match="read only 1,024 tokens"):
        mock.ask(long)
