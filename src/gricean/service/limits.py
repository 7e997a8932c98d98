"""What the service accepts. Past these, it refuses at once."""

MAX_BODY = 2_000_000
"""Bytes in a request."""
BODY_SECONDS = 20
"""The time that a caller has to send them."""
MAX_DOCUMENTS = 256
"""Documents in a request."""
MAX_CHARACTERS = 100_000
"""Characters to be read for a request, and for all the waiting requests together."""
MAX_REQUESTS = 64
"""Requests that are being received, waiting or being read."""


class Refusal(Exception):
    """A request that is not served, with its HTTP status and the cause."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def busy() -> Refusal:
    return Refusal(503, "The queue is full. Try again in a moment.")
