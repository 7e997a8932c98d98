"""How many threads gricean may use."""

import os

MAX_THREADS = 16


def thread_count() -> int:
    """OMP_NUM_THREADS if it is set, and otherwise the processors that this process may use."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MAX_THREADS)
