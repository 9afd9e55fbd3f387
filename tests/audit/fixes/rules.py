"""The rules for `recommended`, judged by running it and counting rows."""

import re
from collections import Counter

import foldframe as ff
from tests.support import quietly, values


def training_rows(frame):
    """The positions that the first hold-out trains on, or else the fullest split."""
    if "set" in frame.columns:
        return [row for row, side in enumerate(values(frame, "set")) if side == "train"]
    return max((train.tolist() for train, _ in frame.cv.splits()), key=len)


def broken_rules(frame, report, target):
    code, broken = report.recommended, []
    faults = [f for f in report.findings if f.is_fault and f.check != "target_leak"]
    if not faults or code is None:
        return [] if faults or code == "df" else ["it changes a sound split"]
    with quietly():
        result = eval(code, {"df": frame, "ff": ff})
    labels = [None if label != label else label for label in values(frame, target)]
    before, after = training_rows(frame), training_rows(result)
    if 2 * len(after) < len(before):
        broken.append("it takes over half of the training rows")
    had, has = (Counter(labels[row] for row in rows) for rows in (before, after))
    del had[None]
    is_of_classes = any(isinstance(label, str) for label in had) or len(had) <= 5
    if is_of_classes and any(2 * has[label] < rows for label, rows in had.items() if rows > 3):
        broken.append("it takes over half of a class")
    if "set" in frame.columns:
        tested = [row for row, side in enumerate(values(frame, "set")) if side == "test"]
        if all(labels[row] is None for row in tested) and not set(tested).isdisjoint(after):
            broken.append("it trains on the unlabelled file")
    notes = {f.subject for f in report.findings if f.status == "note"}
    banned = {target, *notes} - {f.subject for f in faults}
    if any(re.search(rf"group=\[?{re.escape(repr(name))}", code) for name in banned):
        broken.append("it groups by a note or by the target")
    if not result.cv.audit(target=target).ok and report.ok:
        broken.append("it makes a check fail")
    return broken
