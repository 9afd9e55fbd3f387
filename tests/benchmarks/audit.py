"""Whether `audit` is quiet on ordinary tables, finds real units, and gives advice that is safe."""

from collections import Counter

import numpy as np

from tests.audit.fixes.rules import broken_rules
from tests.benchmarks import ordinary_tables
from tests.benchmarks.audit_impact import as_grouped, true_gaps
from tests.benchmarks.audit_tables import TRIALS, disguised, entries, is_same_key, loaded

TRIALS_IN_ALL = range(len(TRIALS))


def count(tally, name, **misses):
    """Each miss is printed."""
    for kind, miss in misses.items():
        tally[kind, "all"] += 1
        tally[kind, "missed"] += bool(miss)
        if miss:
            print(f"- {name}, {kind}: {miss}", flush=True)


def as_published(table, target, place):
    """A random hold-out. Every third is two files, and the test file has no labels."""
    frame = table.cv.holdout()
    if place % 3 == 2:
        frame[target] = frame[target].where(frame["set"] == "train")
    return frame


def ordinary(trial, tally):
    listing = ordinary_tables.TRIALS[trial]
    for place, (name, target, *wanted) in enumerate(entries(listing)):
        frame = as_published(loaded(name), target, place)
        report = frame.cv.audit(target=target)
        loud = [f for f in report.findings if f.status in ("fail", "warn")]
        unwanted = [f for f in loud if (f.subject or "copies") not in wanted]
        unwanted = [f for f in unwanted if not f.compared or not set(f.compared) <= set(wanted)]
        count(
            tally,
            name,
            false_suspect=[f.subject for f in unwanted if f.is_suspect],
            not_quiet=[(f.check, f.subject) for f in unwanted],
            broken_rule=broken_rules(frame, report, target),
        )
        table, renamed = disguised(loaded(name))
        units = {renamed.get(column) for column in wanted}
        suspects = table.cv.holdout().cv.audit(target=renamed[target]).suspects
        keys = [f for f in suspects if f.check == "suspect_group" and not set(f.compared) <= units]
        count(tally, name, renamed_false_unit=[f.subject for f in keys])


def names_it(finding, frame, unit):
    """A key that has two names is one finding, under either. So are the two teams of a match."""
    if finding.check != "suspect_group" or not set() < set(finding.compared) <= set(frame):
        return False
    if finding.need and finding.need.group.is_either:
        return unit in finding.compared
    return is_same_key(frame, finding.compared, unit)


def units(trial, tally):
    for place, (name, unit, target) in enumerate(entries(TRIALS[trial])):
        frame = as_published(loaded(name), target, place)
        report = frame.cv.audit(target=target)
        named = [f for f in report.suspects[:3] if names_it(f, frame, unit)]
        count(
            tally,
            name,
            unit_missed=not named and f"suspected {[f.subject for f in report.suspects]}",
            broken_rule=broken_rules(frame, report, target),
        )
        table, renamed = disguised(loaded(name))
        frame = table.cv.holdout()
        findings = frame.cv.audit(target=renamed[target]).findings
        own = [f for f in findings if f.status != "pass" and names_it(f, frame, renamed[unit])]
        count(tally, name, renamed_unit_missed=not own)
        table = as_grouped(name, unit, target)
        gaps = None if table is None else true_gaps(table, unit, target)
        if gaps and np.mean(gaps) > 0.05:
            count(tally, name, harmful_renamed_unit_missed=not any(f.is_suspect for f in own))


def run(trials=TRIALS_IN_ALL, parts=(ordinary, units)):
    for trial in trials:
        print(f"\nTrial {trial}:\n" if trial else "The tables that were tuned on:\n")
        tally = Counter()
        for part in parts:
            part(trial, tally)
        print()
        for kind in dict.fromkeys(kind for kind, _ in tally):
            print(f"| {kind.replace('_', ' ')} | {tally[kind, 'missed']} of {tally[kind, 'all']} |")
