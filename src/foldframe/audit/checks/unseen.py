"""Classes and levels that validate but never train."""

from __future__ import annotations

from foldframe.audit.class_mix import ClassMix, untrained_finding
from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.request import Request
from foldframe.errors import counted
from foldframe.keys.key import Key, KeyPart, columns_of

CHECK = "unseen"
# Text with more levels, or fewer rows to a level, is a name or an ID rather than a category.
_MOST_LEVELS, _LEAST_ROWS = 200, 10


def run(request: Request) -> Outcome:
    suspects, findings = request.suspects, list[Finding]()
    if not request.comparable or not suspects.names:
        return Outcome([])
    apart = {
        *columns_of(request.groups),
        *(n for e in suspects.entities for n in (e.key.name, *e.other_names)),
    }
    keys = [] if request.target is None else [Key((KeyPart(request.target),))]
    keys += [
        Key((KeyPart(v.name, exact=True),))
        for v in suspects.screen.variables.values()
        if v.kind == "text" and v.name not in (request.target, *apart)
        if 1 < v.codes.size <= min(_MOST_LEVELS, v.known / _LEAST_ROWS)
    ]
    for assignment in request.comparable:
        own: list[Finding] = []
        for key in keys:
            mixes = [ClassMix.of(request.table, c, key) for c in assignment.columns]
            noun = "class" if key.columns[0] == request.target else "level"
            own += filter(None, [untrained_finding(CHECK, assignment, mixes, noun)])
        sound = (
            f"Every class and level that validates also trains, in {counted(len(keys), 'column')}."
        )
        findings += own or [
            Finding(
                CHECK,
                "pass" if keys else "skipped",
                sound if keys else "No column holds categories.",
                assignment.name,
            )
        ]
    return Outcome(findings)
