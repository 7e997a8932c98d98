"""A queue of requests, which one thread reads together."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from gricean.core.errors import InputError
from gricean.service.limits import MAX_CHARACTERS, Refusal, busy
from gricean.text.methods import Listener
from gricean.text.reading import Reading
from gricean.text.scenarios.scenario import Scenario

BATCH_CHARACTERS = 8000
PAUSE_SECONDS, PAUSES = 0.004, 10
"""A batch waits for further requests until one such pause brings none."""

Readings = list[list[Reading]]
"""For each listener, its reading of each scenario."""


@dataclass
class Job:
    """One request. `size` is its characters, and `abandoned` tells whether its caller has gone."""

    listeners: Sequence[Listener]
    scenarios: Sequence[Scenario]
    size: int
    abandoned: Callable[[], Awaitable[bool]]
    answer: asyncio.Future[Readings] = field(default_factory=asyncio.Future)


class Batcher:
    """Reads jobs in order of arrival. Those that arrive while a batch is read make up the next."""

    def __init__(self) -> None:
        self._jobs: deque[Job] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def read(self, job: Job) -> Readings:
        """The job's readings. Raises `Refusal` if it is too large, or the queue too full."""
        if job.size > MAX_CHARACTERS:
            problem = f"This would read {job.size:,} characters, and the limit is {MAX_CHARACTERS:,}"
            raise Refusal(413, f"{problem}. Send less at a time.")
        if job.size + sum(each.size for each in self._jobs) > MAX_CHARACTERS:
            raise busy()
        self._jobs.append(job)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await job.answer

    async def _work(self) -> None:
        while self._jobs:
            batch = await self._next_batch()
            for job, outcome in zip(batch, await asyncio.to_thread(_outcomes, batch), strict=True):
                _settle(job, outcome)

    async def _next_batch(self) -> list[Job]:
        for _ in range(PAUSES):
            waiting = len(self._jobs)
            await asyncio.sleep(PAUSE_SECONDS)
            if len(self._jobs) == waiting:
                break
        batch: list[Job] = []
        while self._jobs and sum(job.size for job in batch) < BATCH_CHARACTERS:
            if await (job := self._jobs.popleft()).abandoned():
                _settle(job, Refusal(499, "The caller has gone."))
            else:
                batch.append(job)
        return batch


def _settle(job: Job, outcome: Readings | Exception) -> None:
    if job.answer.cancelled():
        return
    if isinstance(outcome, Exception):
        job.answer.set_exception(outcome)
    else:
        job.answer.set_result(outcome)


def _outcomes(batch: Sequence[Job]) -> list[Readings | Exception]:
    """Each job's readings, or its own error: one caller's bad input fails no other's request."""
    try:
        return [*_read(batch)]
    except Exception as error:
        if isinstance(error, InputError) and len(batch) > 1:
            return [outcome for job in batch for outcome in _outcomes([job])]
        return [error] * len(batch)


def _read(batch: Sequence[Job]) -> list[Readings]:
    readings = {
        listener: iter(
            listener.read([s for job in batch if listener in job.listeners for s in job.scenarios])
        )
        for listener in dict.fromkeys(listener for job in batch for listener in job.listeners)
    }
    return [[list(islice(readings[each], len(job.scenarios))) for each in job.listeners] for job in batch]
