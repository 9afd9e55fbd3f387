"""Coordinates on which the validation rows sit on top of the training rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.near_suspects import NearSuspects
from foldframe.audit.places import Place
from foldframe.audit.request import Request
from foldframe.errors import listed

CHECK = "suspect_place"
# Blocks touch along their edges. A random split touches nearly everywhere.
_ON_TOP = 0.6


def run(request: Request) -> Outcome:
    suspects = NearSuspects(request, CHECK)
    for place in request.closeness.places:
        suspects.judge(place.rule, partial(_judge, suspects, place))
    return suspects.outcome(f"No {'other ' * bool(request.apart)}columns hold coordinates.")


def _judge(suspects: NearSuspects, place: Place) -> Iterator[Finding]:
    request, subject = suspects.request, place.rule.label
    lead = "{!r} and {!r} give a place".format(*place.rule.columns)
    if not place.matters:
        message = f"{lead}, but the rows are spread evenly, and close ones are no more alike."
        yield Finding(CHECK, "pass", message, request.first_name, subject)
        return
    clue = (
        f"close rows are alike in {listed(place.alike, 3)}"
        if place.alike
        else "the rows lie in clumps"
    )
    evidence, distance = f"{lead}, and {clue}.", place.rule.distance
    if not request.assignments:
        message = f"{evidence} If the model will meet new places, keep the sides {distance} apart."
        yield Finding(CHECK, "warn", message, None, subject, remedy="")
    for assignment in request.comparable:
        found = request.closeness.contacts(place.rule, assignment)
        if found.worst.share >= _ON_TOP:
            yield suspects.warning(found, f"{evidence} The sides mingle within {distance}")
        elif found.blind:
            yield suspects.blind(found, evidence)
        else:
            message = f"{evidence} It is already kept apart."
            if found.splits:
                message = (
                    f"{evidence} The sides lie mostly apart: {found.worst.share:.0%} of the "
                    f"validating rows are within {distance} of another side."
                )
            yield Finding(CHECK, "pass", message, assignment.name, subject)
