"""Free text and embeddings that have a near copy on another side."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from foldframe.audit.finding import Finding, Outcome, share_of
from foldframe.audit.near_suspects import NearSuspects
from foldframe.audit.request import Request
from foldframe.keys.nearness import Similar

CHECK = "near_duplicates"


def run(request: Request) -> Outcome:
    suspects = NearSuspects(request, CHECK)
    for rule in request.closeness.contents:
        suspects.judge(rule, partial(_judge, suspects, rule))
    return suspects.outcome(
        f"No {'other ' * bool(request.apart)}column holds free text or embeddings."
    )


def _judge(suspects: NearSuspects, rule: Similar) -> Iterator[Finding]:
    request = suspects.request
    closeness, name = request.closeness, rule.column
    is_text = rule.metric == "jaccard"
    measure = "70% of its 5-grams" if is_text else f"a cosine of {rule.threshold}"
    if not request.assignments:
        rows = closeness.linked_rows(rule)
        share = share_of(rows, closeness.table.height, "row")
        message = f"In {name!r}, {share} have a near copy, with {measure} or more.{closeness.note}"
        yield Finding(CHECK, "warn" if rows else "pass", message, None, str(name), remedy="")
    for assignment in request.comparable:
        found = closeness.contacts(rule, assignment)
        if found.splits:
            how = (
                "differ at most in letter case, spacing and punctuation" if is_text else "are equal"
            )
            equal = found.worst.equal_rows
            yield suspects.warning(
                found,
                f"{name!r} has near copies on two sides, with {measure} or more",
                f" In {equal:,} of them, the copies {how}." * bool(equal),
            )
        elif found.blind:
            yield suspects.blind(found, f"{name!r} could have near copies.")
        else:
            message = f"No value of {name!r} has a near copy on another side.{closeness.note}"
            yield Finding(CHECK, "pass", message, assignment.name, str(name), counts={"rows": 0})
