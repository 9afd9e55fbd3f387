"""A split may be sound for what it was made for, and have been asked the wrong thing."""

from collections.abc import Iterator, Sequence

from foldframe.audit.arguments import Arguments
from foldframe.audit.checks import CHECKS
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.request import Request


def each_for_its_own(request: Request, findings: Sequence[Finding]) -> Iterator[Fix]:
    """Where a hold-out is by time and its folds are by group, say, each passes one check."""
    failed = {(f.assignment, f.check) for f in findings if f.status == "fail"}
    given = request.arguments.changed
    # The checks of a key or a time, which a split is made for.
    asked = [c for c in CHECKS if c.flag and c.asked_by and c.asked_by.value is None]
    asked = [check for check in asked if check.is_asked(request)]
    passed = {
        a.name: [check for check in asked if (a.name, check.name) not in failed]
        for a in request.assignments
    }
    if (
        len(passed) > 1
        and all(passed.values())
        and all(len(own) < len(asked) for own in passed.values())
    ):
        calls = (
            Arguments(folds=name, **{o: given[o] for c in own for o in c.options if o in given})
            for name, own in passed.items()
        )
        advice = "If each assignment has its own job, check each for it:"
        yield Fix.of(advice, *(arguments.call("verify") for arguments in calls))
