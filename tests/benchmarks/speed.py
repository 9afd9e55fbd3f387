"""Times each job beside its peer, on both libraries."""

import gc
import math
import re
import threading
import time
import tracemalloc
from functools import partial

import psutil

from tests.benchmarks import tables
from tests.benchmarks.jobs import JOBS, LARGE, SMALL, USUAL


def best_times(calls, budget):
    """Each call's best time. They take turns, so that a slow spell of the machine hits both."""
    times = [[] for _ in calls]
    for _ in range(30):
        for taken, call in zip(times, calls, strict=True):
            if sum(taken) < budget or (len(taken) < 3 and sum(taken) < 5 * budget):
                started = time.perf_counter()
                call()
                taken.append(time.perf_counter() - started)
    return [min(taken) for taken in times]


class PeakMemory(threading.Thread):
    """The most resident memory that this process reaches, sampled every millisecond."""

    def __enter__(self):
        self.process, self.done = psutil.Process(), threading.Event()
        self.before = self.peak = self.process.memory_info().rss
        self.start()
        return self

    def run(self):
        while not self.done.wait(0.001):
            self.peak = max(self.peak, self.process.memory_info().rss)

    def __exit__(self, *error):
        self.done.set()
        self.join()


def peak_bytes(call, frame):
    """Tracing misses Polars' memory, and the process's size misses reused pages."""
    gc.collect()
    tracemalloc.start()
    with PeakMemory() as memory:
        call(frame)
    traced = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return max(traced, memory.peak - memory.before)


def verdict(job, n, ours, theirs):
    """The goal at this size, and whether it is met."""
    if n != SMALL:
        target = job.target if n != LARGE else min(job.target, 2)
        return f"{target:g}×", theirs >= target * ours
    if job.searches:
        return "0.1 s", ours <= max(0.11, 3 * theirs)
    return "⅓×", ours <= 3 * theirs


def run(quick, only, sizes):
    print("| call | rows | library | ours | peer | peer's time | ratio | goal | bytes a row |")
    print("|---|--:|---|--:|---|--:|--:|--:|--:|")
    for job in JOBS:
        if not re.search(only, job.name) or (quick and not job.quick):
            continue
        usual = {}
        for n in job.sizes:
            if (quick and n == LARGE) or (sizes and n not in sizes):
                continue
            for library in ("polars", "pandas"):
                frame = job.prepare(tables.frame(library, job.columns.split(), n))
                job.ours(frame)
                memory = peak_bytes(job.ours, frame) / n
                calls = partial(job.ours, frame), partial(job.peer, job.prepare_peer(frame))
                ours, theirs = best_times(calls, 0.5 if n < LARGE else 2)
                goal, met = verdict(job, n, ours, theirs)
                if n == USUAL:
                    usual[library] = ours
                growth = ""
                if n == LARGE and usual:
                    growth = f" ({ours / usual[library]:.1f}× the 2M time)"
                    goal += ", 12× the time"
                    met &= ours <= 12 * usual[library]
                goal += "" if met else " **missed**"
                print(
                    f"| {job.name} | {n:,} | {library} | {ms(ours)}{growth} | {job.peer_name} "
                    f"| {ms(theirs)} | {figure(theirs / ours)}× | {goal} "
                    f"| {'' if n == SMALL else round(memory)} |",
                    flush=True,
                )


def figure(value):
    return f"{value:,.{max(0, 1 - math.floor(math.log10(value)))}f}"


def ms(seconds):
    return f"{figure(seconds * 1000)} ms"
