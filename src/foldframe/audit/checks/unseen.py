"""Classes and levels that validate but never train."""

from collections.abc import Sequence
from dataclasses import replace

from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.class_mix import ClassMix, untrained_finding
from foldframe.audit.finding import Finding
from foldframe.audit.request import Request
from foldframe.errors import counted, listed
from foldframe.keys.key import Key, KeyPart, columns_of

NAME = "unseen"
# Text with more levels, or fewer rows to a level, is a name or an ID rather than a category.
_MOST_LEVELS, _LEAST_ROWS = 200, 10


def _categories(request: Request) -> list[Key]:
    variables = request.profile.sample.variables
    apart = {*columns_of(request.parted), *request.detected.id_names}
    has_classes = request.target is not None and not variables[request.target].is_quantity
    keys = [Key((KeyPart(request.target),))] if has_classes else []
    keys += [
        Key((KeyPart(v.name, exact=True),))
        for v in request.detected.features
        if v.kind == "text" and v.name not in apart
        if 1 < v.codes.size <= min(_MOST_LEVELS, v.known / _LEAST_ROWS)
    ]
    return keys


def run(request: Request) -> Outcome:
    if not request.comparable or not request.profile.sample.variables:
        return Outcome([])
    keys, findings = _categories(request), list[Finding]()
    for assignment in request.comparable:
        own: list[Finding] = []
        for key in keys:
            mixes = [ClassMix.of(request.table, c, key) for c in assignment.columns]
            noun = "class" if key.columns[0] == request.target else "level"
            if found := untrained_finding(NAME, assignment, mixes, noun):
                own.append(found if noun == "class" else replace(found, status="note"))
        sound = (
            f"Every class and level that validates also trains, in {counted(len(keys), 'column')}."
        )
        if keys:
            findings += own or [Finding(NAME, "pass", sound, assignment.name)]
        else:
            findings.append(
                Finding(NAME, "skipped", "No column holds categories.", assignment.name)
            )
    return Outcome(findings)


def condensed(findings: Sequence[Finding]) -> list[Finding]:
    """A wide table has many columns with a rare level, and one line does for them all."""
    notes = [finding for finding in findings if finding.status == "note"]
    if len(notes) < 2:
        return list(findings)
    statement = f"Rare levels of {listed((note.subject for note in notes), 3)} never train."
    line = Finding(NAME, "note", statement, notes[0].assignment)
    return [*(finding for finding in findings if finding.status != "note"), line]


CHECK = Check(
    NAME,
    run,
    tallies=lambda request: (key.columns for key in _categories(request)),
    condensed=condensed,
)
