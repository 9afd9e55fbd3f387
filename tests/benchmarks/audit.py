"""How often `audit` names a real table's unit, or imagines one, and whether its advice holds."""

import foldframe as ff
from tests.benchmarks.audit_tables import CLUSTERED, INDEPENDENT, disguised

HALVES = ("tuning", "reporting")


def suspects(report, *checks):
    return [finding for finding in report.suspects if finding.check in checks]


def names_the_unit(found, unit):
    """A key that has two names is one finding, under either."""
    return any(
        finding.subject == unit or repr(unit) in finding.message.partition("behaves")[0]
        for finding in found[:3]
    )


def follow_advice(frame, report, target):
    """The suspects that the recommended chain names and leaves; and those that it does not name."""
    result = eval(report.recommended, {"df": frame, "ff": ff})
    before = {each.subject for each in suspects(report, "suspect_group", "suspect_time")}
    again = result.cv.audit(target=target)
    left = before & {each.subject for each in suspects(again, "suspect_group", "suspect_time")}
    named = {subject for subject in left if repr(subject) in report.recommended}
    return named | again.failed, left - named


def judge(listing, half):
    """Prints each miss. Counts tables, misses, advice that failed or fell short, and failures."""
    totals = [0] * 5
    for name, table, (*unit, target), old in list(disguised(listing))[half::2]:
        frame = table.cv.holdout()
        report = frame.cv.audit(target=target)
        found = suspects(report, "suspect_group")
        is_miss = not names_the_unit(found, *unit) if unit else bool(found)
        if is_miss:
            wanted = f"missed {old[unit[0]]}, and " if unit else ""
            print(f"- {name}: {wanted}suspected {[old[each.subject] for each in found]}")
        failed, given_up = follow_advice(frame, report, target)
        for what, subjects in (("fails on", failed), ("gives up", given_up)):
            if subjects:
                print(f"- {name}: the advice {what} {sorted(old.get(s, s) for s in subjects)}")
        counts = (1, is_miss, bool(failed), bool(given_up), not report.ok)
        totals = [total + count for total, count in zip(totals, counts, strict=True)]
    return totals


def run(halves=(0, 1)):
    rows = []
    for half in halves:
        print(f"\nThe {HALVES[half]} half:\n")
        clustered, independent = judge(CLUSTERED, half), judge(INDEPENDENT, half)
        tables, _, failed, given_up, _ = map(sum, zip(clustered, independent, strict=True))
        rows.append(
            f"| {HALVES[half]} | {clustered[0] - clustered[1]} of {clustered[0]} "
            f"| {independent[1]} of {independent[0]} | {tables - failed} of {tables} | {given_up} |"
            f" {independent[4]} of {independent[0]} |"
        )
    print("\n| half | unit named | false suspects | advice holds | gives one up | equal rows |")
    print("|---|--:|--:|--:|--:|--:|", *rows, sep="\n")
