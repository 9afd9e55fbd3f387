"""The matched check: validation is about as far from training as real use will be."""

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.distances import Survey
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.wording import inconclusive
from foldframe.audit.finding import Finding, Need
from foldframe.audit.request import Request
from foldframe.audit.words import Argument
from foldframe.keys.distances import Distances

NAME = "matched"
_OUT_OF_REACH = "The model will predict farther from its data than any of them can validate."


def run(request: Request) -> Outcome:
    rule = request.arguments.matched
    assert rule is not None
    survey = Survey(request.table, rule, request.catalog.holdouts())
    findings = [_judge(survey, rule, each) for each in survey.judged(request.comparable)]
    return Outcome(findings, columns=rule.coordinates.columns)


def _judge(survey: Survey, rule: Distances, assignment: Assignment) -> Finding:
    if not (match := survey.match(assignment)):
        cause = f"no split has {rule.coordinates!r} on both of its sides"
        return inconclusive(NAME, assignment, rule.label, cause, "Give every side its coordinates.")
    ours, theirs = map(rule.shown_median, match)
    measured = (
        f"A validation row is a median of {ours} from the nearest training row, and the model "
        f"will predict at {theirs}."
    )
    about, compared = (assignment.name, rule.label), list(map(str, rule.coordinates.columns))
    if match.is_too_near:
        return Finding(
            NAME,
            "fail",
            f"{measured} The score will flatter it.",
            *about,
            summary=f"Validation in {rule.label!r} is nearer than real use: {ours}, not {theirs}.",
            compared=compared,
            need=Need(otherwise=_OUT_OF_REACH),
        )
    if match.is_too_far:
        statement = f"{measured} The score may be worse than the model is."
        return Finding(NAME, "note", statement, *about, compared=compared)
    return Finding(NAME, "pass", measured, *about, compared=compared)


CHECK = Check(
    NAME,
    run,
    is_asked=lambda request: request.arguments.matched is not None,
    asked_by=Argument("matched"),
    is_offered=False,
    judges_splits=True,
)
