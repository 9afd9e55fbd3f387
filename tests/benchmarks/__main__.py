"""Prints Markdown tables of speed, balance and memory. Run it as `python -m tests.benchmarks`."""

import argparse
import subprocess
import sys
import warnings

from tests.benchmarks import (
    audit,
    audit_impact,
    audit_speed,
    balance,
    choices,
    command,
    engine_audit,
    engines,
    every_call,
    fairness,
    intervals,
    many_splits,
    matched,
    multilabel,
    nearness,
    populations,
    speed,
    table_leaks,
    trace_speed,
    unit_weights,
    wrangling,
)

PARTS = (
    "speed",
    "many_splits",
    "every_call",
    "balance",
    "fairness",
    "multilabel",
    "nearness",
    "matched",
    "intervals",
    "populations",
    "choices",
    "unit_weights",
    "audit",
    "impact",
    "audit_speed",
    "table_leaks",
    "trace",
    "engines",
    "engine_audit",
    "command",
)
IMPORT_TIME = """
import time, pandas, polars
started = time.perf_counter()
import foldframe
print(f"Importing foldframe takes {time.perf_counter() - started:.2f} s beyond pandas and Polars.")
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, action="append", help="run only this part")
    parser.add_argument("--quick", action="store_true", help="the headline rows, in a minute or so")
    parser.add_argument("--only", default="", help="a pattern for the calls to time")
    parser.add_argument("--rows", type=int, action="append", help="time only at this size")
    options = parser.parse_args()
    parts = options.part or (PARTS[:1] if options.only else PARTS[:2] if options.quick else PARTS)
    warnings.simplefilter("ignore", UserWarning)
    if "speed" in parts:
        subprocess.run([sys.executable, "-c", IMPORT_TIME], check=True)
        print()
        speed.run(options.quick, options.only, options.rows)
    if "many_splits" in parts:
        many_splits.run(options.only)
    if "every_call" in parts:
        every_call.run(options.only)
    if "balance" in parts:
        balance.run(options.quick)
    if "fairness" in parts:
        fairness.run(options.quick)
    if "multilabel" in parts:
        multilabel.run()
    if "nearness" in parts:
        nearness.run(options.only)
    if "matched" in parts:
        matched.run()
    if "intervals" in parts:
        intervals.run()
    if "choices" in parts:
        choices.run()
    if "populations" in parts:
        populations.run()
    if "unit_weights" in parts:
        unit_weights.run()
    if "audit" in parts:
        audit.run()
    if "impact" in parts:
        audit_impact.run()
    if "audit_speed" in parts:
        audit_speed.run()
    if "table_leaks" in parts:
        table_leaks.run()
    if "trace" in parts:
        wrangling.run(options.only)
        trace_speed.run()
    if "engines" in parts:
        print()
        engines.run()
    if "engine_audit" in parts:
        print()
        engine_audit.run()
    if "command" in parts:
        print()
        command.run()


if __name__ == "__main__":
    main()
