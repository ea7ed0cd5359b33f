"""Timing a call, and watching its memory."""

import time
import tracemalloc


def best_time(function, seconds=1.5):
    times, answer = [], None
    while sum(times) < seconds and len(times) < 200:
        start = time.perf_counter()
        answer = function()
        times.append(time.perf_counter() - start)
    return min(times), answer


def measure(function, seconds):
    """Seconds, the answer, and peak MiB."""
    tracemalloc.start()
    first = best_time(function, 1e-9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return *(first if first[0] > 30 else best_time(function, seconds)), peak / 2**20
