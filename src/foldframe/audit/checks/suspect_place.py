"""Coordinates on which the validation rows sit on top of the training rows."""

from collections.abc import Iterator
from functools import partial

from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.leak_impact import of_nearness
from foldframe.audit.checks.shared.near_suspects import NearSuspects, offer_of_matched
from foldframe.audit.checks.shared.wording import other
from foldframe.audit.detect.coordinates import Place
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.request import Request
from foldframe.errors import listed

NAME = "suspect_place"
# Blocks touch along their edges. A random split touches nearly everywhere.
_ON_TOP = 0.6


def run(request: Request) -> Outcome:
    suspects = NearSuspects(request, NAME)
    for place in request.detected.places:
        suspects.judge(place.rule, partial(_judge, suspects, place))
    return suspects.outcome(
        f"No {other(request.apart.near or request.arguments.matched)}columns hold coordinates."
    )


def _judge(suspects: NearSuspects, place: Place) -> Iterator[Finding]:
    request, subject = suspects.request, place.rule.label
    lead = "{!r} and {!r} give a place".format(*place.rule.columns)
    if not place.matters:
        statement = f"{lead}, but the rows are spread evenly, and close ones are no more alike."
        yield Finding(NAME, "pass", statement, request.first_name, subject)
        return
    clue = (
        f"close rows are alike in {listed(place.alike, 3)}"
        if place.alike
        else "the rows lie in clumps"
    )
    evidence, distance = f"{lead}, and {clue}.", place.rule.distance
    need = Need(apart=suspects.sample.key(place.rule))
    if not request.assignments:
        statement = (
            f"{evidence} If the model will meet new places, keep the sides {distance} apart."
        )
        yield Finding(
            NAME,
            "warn",
            statement,
            None,
            subject,
            compared=list(map(str, place.rule.columns)),
            fixes=[Fix(offer_of_matched(place.rule))],
            is_suspect=True,
            need=need,
        ).with_impact(of_nearness(request, suspects.sample.near(place.rule), 1))
    for assignment in request.comparable:
        found = suspects.near_rows(place.rule, assignment)
        if found.worst.share >= _ON_TOP:
            mingling = f"{evidence} The sides mingle within {distance}"
            yield suspects.suspect(found, mingling, f"The sides mingle in {subject!r}", need)
        elif found.without_values:
            yield suspects.without_values(found, evidence)
        else:
            statement = f"{evidence} It is already kept apart."
            if found.splits:
                statement = (
                    f"{evidence} The sides lie mostly apart: {found.worst.share:.0%} of the "
                    f"validating rows are within {distance} of another side."
                )
            yield Finding(NAME, "pass", statement, assignment.name, subject, need=need)


CHECK = Check(NAME, run)
