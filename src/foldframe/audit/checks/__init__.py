"""A file for each check, and the one list of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from foldframe.assignments.columns import SplitColumn
from foldframe.audit.checks import (
    apart,
    balance,
    drift,
    duplicates,
    group,
    near_duplicates,
    structure,
    suspect_group,
    suspect_place,
    suspect_time,
    target_leak,
    time,
    unseen,
)
from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.request import Request
from foldframe.backends.table import Query


@dataclass(frozen=True)
class Check:
    """How to run a check, and the argument that asks for it; one with none always runs.

    A check for leaks has `flag`: for each of some columns, the rows of one side that must go.
    """

    name: str
    run: Callable[[Request], Outcome]
    asked_by: str | None = None
    flag: Callable[[Request, Sequence[SplitColumn], int], Query | None] | None = None
    is_audits_own: bool = False

    def is_asked(self, request: Request) -> bool:
        if self.asked_by is None:
            return request.is_audit or not self.is_audits_own
        if self.name == "balance":
            return bool(request.classes)
        given = request.given[self.asked_by.partition("=")[0]]
        return given is not None and not (isinstance(given, bool | np.bool_) and not given)


CHECKS = (
    Check("structure", structure.run),
    Check("group", group.run, "group=", group.flag),
    Check("apart", apart.run, "apart=", apart.flag),
    Check("balance", balance.run, "stratify="),
    Check("time", time.run, "time=", time.flag),
    Check("duplicates", duplicates.run, "duplicates=True", duplicates.flag),
    Check("near_duplicates", near_duplicates.run, is_audits_own=True),
    Check("suspect_group", suspect_group.run, is_audits_own=True),
    Check("suspect_time", suspect_time.run, is_audits_own=True),
    Check("suspect_place", suspect_place.run, is_audits_own=True),
    Check("target_leak", target_leak.run, is_audits_own=True),
    Check("unseen", unseen.run, is_audits_own=True),
    Check("drift", drift.run, "drift=True"),
)


def run_checks(request: Request) -> dict[str, Outcome]:
    return {check.name: check.run(request) for check in CHECKS if check.is_asked(request)}


def failures(request: Request) -> list[Finding]:
    """Only the checks that can fail are run."""
    checks = (
        c for c in CHECKS if c.is_asked(request) and not c.is_audits_own and c.name != "drift"
    )
    return [f for check in checks for f in check.run(request).findings if f.status == "fail"]
