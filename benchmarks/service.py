"""`gricean serve` beside `g.annotate`, and under ten times the load that it can serve.

    python benchmarks/service.py

The service is started here, on a free port of this machine, and shares its processors with the callers.
"""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import gricean as g

sys.path.insert(0, str(Path(__file__).parents[1] / "training"))
import sources

TEXTS = [each.utterance for each in sources.isarcasm("train")]
CALLERS, COUNT, OVERLOAD_SECONDS = 16, 480, 20


async def call(port, text):
    """The status, the answer and the seconds of one request."""
    start, body = time.perf_counter(), json.dumps({"documents": [text]})
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = "POST /annotate HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json"
    writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    head, _, answer = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    return int(head.split()[1]), json.loads(answer), time.perf_counter() - start


async def steady(port, texts):
    """Each caller sends its next text when its last is answered."""
    waiting, notes = iter(enumerate(texts)), {}

    async def caller():
        for number, text in waiting:
            _, [notes[number]], _ = await call(port, text)

    await asyncio.gather(*(caller() for _ in range(CALLERS)))
    return [notes[number] for number in range(len(texts))]


async def overload(port, rate, process):
    calls, start, memory = [], time.perf_counter(), []
    for number in range(round(rate * OVERLOAD_SECONDS)):
        await asyncio.sleep(start + number / rate - time.perf_counter())
        calls.append(asyncio.create_task(call(port, f"{TEXTS[number % len(TEXTS)]} {number}")))
        if number % round(rate * OVERLOAD_SECONDS / 5) == 0:
            memory.append(resident(process))
    answers = await asyncio.gather(*calls)
    for status in sorted({status for status, *_ in answers}):
        waits = [seconds for each, _, seconds in answers if each == status]
        typical, worst = statistics.median(waits), max(waits)
        print(f"  status {status}: {len(waits):,} requests, median {typical:.3f} s, longest {worst:.3f} s")
    print("  resident MiB:", *memory, resident(process))
    status, _, seconds = await call(port, "And is it back to normal?")
    print(f"  afterwards: status {status} in {seconds:.3f} s")


def resident(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) >> 10


def rate_of(work):
    start = time.perf_counter()
    return work(), COUNT / (time.perf_counter() - start)


if __name__ == "__main__":
    command = [sys.executable, "-m", "gricean", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = next(int(line.rpartition(":")[2]) for line in process.stderr if "Listening" in line)
            g.annotate(TEXTS[-20:], cache=False)
            table, batch = rate_of(lambda: g.annotate(TEXTS[:COUNT], cache=False))
            notes, served = rate_of(lambda: asyncio.run(steady(port, TEXTS[:COUNT])))
            print(f"annotate: {batch:.1f} a second; {CALLERS} callers: {served:.1f}, {served / batch:.0%}")
            same = sum(note["strategy"] == each for note, each in zip(notes, table.strategy, strict=True))
            gaps = (table.p_irony - [note["p_irony"] for note in notes]).abs()
            print(f"the same verdict: {same} of {COUNT}; largest difference in p_irony: {gaps.max():.2g}")
            print(f"{10 * served:.0f} requests a second, for {OVERLOAD_SECONDS} s:")
            asyncio.run(overload(port, 10 * served, process))
        finally:
            process.terminate()
