"""Classes and levels that validate but never train."""

from __future__ import annotations

from foldframe.audit.class_mix import ClassMix, untrained_finding
from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.request import Request
from foldframe.audit.screen import Variable
from foldframe.errors import counted
from foldframe.keys.key import Key, KeyPart, columns_of

CHECK = "unseen"
# Text with more levels, or fewer rows to a level, is a name or an ID rather than a category.
_MOST_LEVELS, _LEAST_ROWS = 200, 10
_FEW_NUMBERS = 20


def _is_quantity(target: Variable) -> bool:
    """Many numbers name classes only where they count up from 0 or 1, as an encoder's do."""
    if target.kind not in ("whole", "fraction") or target.codes.size <= _FEW_NUMBERS:
        return False
    least, most = target.values.min(), target.values.max()
    return least not in (0, 1) or most not in (target.codes.size - 1, target.codes.size)


def run(request: Request) -> Outcome:
    suspects, findings = request.suspects, list[Finding]()
    if not request.comparable or not suspects.names:
        return Outcome([])
    apart = {
        *columns_of(request.groups),
        *(n for e in suspects.entities for n in (e.key.name, *e.other_names)),
    }
    target = suspects.screen.variables.get(request.target)
    has_classes = request.target is not None and not (target and _is_quantity(target))
    keys = [Key((KeyPart(request.target),))] * has_classes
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
