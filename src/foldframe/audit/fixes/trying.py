"""Runs calls on a frame, and judges the split that they give."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from foldframe.audit.calls import Call
from foldframe.audit.checks import CHECKS
from foldframe.audit.finding import Finding
from foldframe.audit.request import Request

# Opens the accessor on a frame. The schemes are a layer above this one.
type Accessor = Callable[[Any], Any]

# Past these, trying a remedy would take longer than anyone waits for a report to print.
MOST_TRIED_ROWS = 5_000_000
_MOST_TRIED_SPLITS = 20


def failures(request: Request) -> list[Finding]:
    """Of the checks that a new split must pass. Nothing is searched for again."""
    checks = (check for check in CHECKS if check.judges_splits and check.is_asked(request))
    return [f for check in checks for f in check.run(request).findings if f.status == "fail"]


def result_of(calls: Sequence[Call], frame: Any, cv: Accessor) -> Any:
    for call in calls:
        if call.method in ("monte_carlo", "bootstrap"):
            call = replace(call, arguments=[min(call.arguments[0], _MOST_TRIED_SPLITS)])
        frame = call.run(cv(frame))
    return frame
