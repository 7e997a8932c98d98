"""What a request must pass before it is parsed: its host, its key, its size and the room in the queue."""

import asyncio
import hmac
import ipaddress
import json
import logging
import re

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gricean.core.errors import InputError
from gricean.service.limits import BODY_SECONDS, MAX_BODY, MAX_REQUESTS, Refusal, busy

KEY_VARIABLE = "GRICEAN_SERVE_KEY"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the address.

    >>> [is_loopback(host) for host in ("localhost", "[::1]", "0.0.0.0", "localhost.example.com")]
    [True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: int, cause: str) -> Response:
    """The answer to a request that is not served."""
    return Response(json.dumps({"detail": cause}), status, HEADERS.get(status), "application/json")


class Gate:
    """ASGI middleware. It turns every error into an answer, so that no traceback logs a caller's text."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key, self._admitted = app, key, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] == "http":
                self._check_host(Request(scope))
            if scope.get("method") == "POST":
                self._check_headers(Request(scope))
                await self._admit(Request(scope, receive), send)
            else:
                await self._app(scope, receive, send)
        except (Refusal, InputError, ClientDisconnect) as error:
            await refusal(getattr(error, "status", 422), str(error))(scope, receive, send)
        except Exception as error:
            logging.getLogger("uvicorn.error").error("A request failed with %s.", type(error).__name__)
            await refusal(500, f"The service failed with {type(error).__name__}.")(scope, receive, send)

    def _check_host(self, request: Request) -> None:
        """Without a key, a web page whose name has been pointed at this machine must not be answered."""
        if not self._key and not is_loopback(re.sub(r":\d+$", "", request.headers.get("host", ""))):
            raise Refusal(403, f"Call this service as localhost, or start it with a key in {KEY_VARIABLE}.")

    def _check_headers(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._key.encode())
        if self._key and not (scheme.lower() == "bearer" and is_right):
            raise Refusal(401, "This service needs its key, as the header Authorization: Bearer KEY.")
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise Refusal(415, "Send JSON, with the header Content-Type: application/json.")
        _check_size(int(request.headers.get("content-length", 0)))

    async def _admit(self, request: Request, send: Send) -> None:
        if self._admitted >= MAX_REQUESTS:
            raise busy()
        self._admitted += 1
        try:
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]

            async def receive() -> Message:
                return unread.pop() if unread else await request.receive()

            await self._app(request.scope, receive, send)
        finally:
            self._admitted -= 1


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        raise Refusal(408, f"The request did not arrive within {BODY_SECONDS} seconds.") from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Refusal(413, f"The request has more than the limit of {MAX_BODY:,} bytes.")
