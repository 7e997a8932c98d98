"""A connection to an OpenAI-compatible server: its key, time-outs, retries and concurrency.

This uses requests, because the openai client would send any server the headers and keys that the environment
holds for OpenAI.
"""

import ipaddress
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from gricean.core.errors import GriceanError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

CONCURRENCY = 8
CONNECT_SECONDS = 10
REPLY_SECONDS = 120
RETRY = Retry(
    total=6,
    connect=2,
    read=2,
    other=0,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    backoff_factor=0.5,
    backoff_jitter=0.5,
    retry_after_max=120,
    raise_on_status=False,
)


class RefusalError(GriceanError):
    """The server answered with an error status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Server:
    """Requests to the one address that the user named. A redirect is never followed."""

    def __init__(self, url: str) -> None:
        address = _address(url)
        self.url = f"{address.scheme}://{address.netloc}{address.path.rstrip('/') or '/v1'}"
        self._key_variable = key_variable(url)
        self._key = os.environ.get(self._key_variable, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{self._key_variable} holds characters that no key has.")
        self._concurrency = math.ceil(_positive("GRICEAN_CONCURRENCY", CONCURRENCY, most=1024))
        self._seconds = _positive("GRICEAN_TIMEOUT", REPLY_SECONDS, most=86_400)
        self._session = requests.Session()
        self._session.trust_env = not _is_loopback(address.hostname or "")  # a proxy is another machine
        self._session.auth = self._authorise
        self._session.mount(self.url, HTTPAdapter(max_retries=RETRY, pool_maxsize=self._concurrency))

    @cached_property
    def models(self) -> dict[str, dict[str, Any]]:
        """What the server says of each of its models, by name. Not every server keeps such a list."""
        try:
            return {str(card["id"]): card for card in self.call("models")["data"]}
        except (LookupError, TypeError):
            return {}
        except RefusalError as error:
            if error.status in (403, 404, 405, 501):
                return {}
            raise

    def call(self, endpoint: str, body: dict[str, Any] | None = None) -> Any:
        """The JSON reply to a POST of `body`, or to a GET if there is none."""
        url, method = f"{self.url}/{endpoint}", "GET" if body is None else "POST"
        timeout = (min(CONNECT_SECONDS, self._seconds), self._seconds)
        try:
            reply = self._session.request(method, url, json=body, timeout=timeout, allow_redirects=False)
        except requests.RequestException as error:
            if "Read timed out" in str(error):
                problem = f"nothing came for {self._seconds:g} s. GRICEAN_TIMEOUT sets how long to wait."
            else:
                problem = self._quoted(_first_cause(error))
            raise GriceanError(f"No reply from {url}: {problem}") from None
        if (status := reply.status_code) != 200:
            advice = f" The key is read from {self._key_variable}." if status in (401, 403) else ""
            said = self._quoted(reply.headers["Location"] if reply.is_redirect else reply.text)
            raise RefusalError(f"{url} answered with status {status}: {said}{advice}", status)
        try:
            return reply.json()
        except ValueError:
            raise GriceanError(f"{url} did not answer in JSON: {self._quoted(reply.text)}") from None

    def map(self, ask: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """`ask` of each item, in order, several at a time.

        The first goes alone. It fills the server's prefix cache for the rest, and a bad setting costs one
        request.
        """
        yield from map(ask, items[:1])
        if rest := items[1:]:
            threads = min(self._concurrency, len(rest))
            with ThreadPool(threads) as pool:  # daemon threads: Ctrl-C does not wait
                yield from pool.imap(ask, rest)

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _quoted(self, said: object) -> str:
        """A short, printable version of what a server said, without the key, which some servers echo."""
        text = str(said).replace(self._key, "[key]") if self._key else str(said)
        return "".join(filter(str.isprintable, " ".join(text[:400].split())))


def key_variable(url: str) -> str:
    """The environment variable with this server's key. Each address has its own, so no key goes to another.

    >>> key_variable("https://api.openai.com/v1"), key_variable("http://gpu-1.example:8000")
    ('OPENAI_API_KEY', 'GRICEAN_KEY_GPU__1_EXAMPLE_8000')
    """
    address = _address(url)
    if (address.scheme, address.hostname, address.port or 443) == ("https", "api.openai.com", 443):
        return "OPENAI_API_KEY"
    return "GRICEAN_KEY_" + re.sub("[^A-Z0-9]", "_", address.netloc.upper().replace("-", "__"))


def _address(url: str) -> SplitResult:
    try:
        address = urlsplit(url.strip())
        valid = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"[@?#\\\s]", url.strip()):  # not shown, since it may hold a key
        raise InputError(
            "server must be an address such as http://localhost:8000/v1, with no password or query in it. "
            "A key is read from the environment."
        )
    return address


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _positive(variable: str, default: float, most: float) -> float:
    text = os.environ.get(variable) or str(default)
    if not (re.fullmatch(r"[0-9]*\.?[0-9]+", text) and 0 < float(text) <= most):
        raise InputError(f"{variable} must be a positive number up to {most:,}, not {text!r}.")
    return float(text)


def _first_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
