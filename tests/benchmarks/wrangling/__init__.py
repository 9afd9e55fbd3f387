"""Whether `trace` finds what wrangling functions do, and accuses none falsely.

The functions were written after the probes were frozen. What each depends on is model-labelled.
"""

import statistics
from collections import Counter
from fnmatch import fnmatch

from tests.benchmarks.wrangling import honest, leaky  # noqa: F401
from tests.benchmarks.wrangling.tables import CASES

SPLITS = 3


def run(only=""):
    tally, runs = Counter(), []
    for case in (case for case in CASES if only in case.function.__name__):
        kind, misses = "leaky" if case.truth else "honest", set()
        for seed in range(SPLITS):
            report, calls = case.traced(seed)
            runs.append(calls)
            loud = {
                f.subject or "*": f.check for f in report.findings if f.status in ("fail", "warn")
            }
            for pattern, check in case.truth.items():
                if not any(fnmatch(s, pattern) and own == check for s, own in loud.items()):
                    misses.add(("missed", f"{pattern}: {check}, but {loud}"[:150]))
            for subject, check in loud.items():
                if not any(fnmatch(subject, pattern) for pattern in case.truth):
                    misses.add(
                        (
                            "undecided" if check == "undecided" else "falsely accused",
                            f"{subject}: {check}",
                        )
                    )
        tally.update([kind, *{(kind, how) for how, _ in misses}])
        for how, what in sorted(misses)[:2]:
            print(f"- {case.function.__name__}, {how}: {what}", flush=True)
    for kind in ("leaky", "honest"):
        counts = ", ".join(
            f"{tally[kind, how]} {how}" for how in ("missed", "falsely accused", "undecided")
        )
        print(f"Of {tally[kind]} {kind} functions: {counts}.")
    print(f"Calls: a median of {statistics.median(runs):g}, and at most {max(runs)}.")
