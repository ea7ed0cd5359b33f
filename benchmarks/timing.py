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


def peak_mib(function):
    """In a run of its own: tracing can make KMeans several times slower."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20
