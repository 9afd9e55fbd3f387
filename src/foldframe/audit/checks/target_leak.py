"""Columns that alone all but give the target away."""

from __future__ import annotations

from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.request import Request
from foldframe.audit.words import Argument

NAME = "target_leak"
_CLUES = {
    "value": "{name!r} alone explains {share:.0%} of {target!r}.",
    "missing": "Whether {name!r} is missing explains {share:.0%} of {target!r}.",
    "class": "Whether {name!r} is missing tells one class of {target!r} from the rest.",
    "order": "Row order alone explains {share:.0%} of {target!r}.",
}
_REMEDY = "If it is not known at prediction time, keep it out of the features."
_SHUFFLE = "Keep row numbers and IDs out of the features, and never cut the rows in this order."


def run(request: Request) -> Outcome:
    target, first, sample, findings = request.target, request.first_name, request.profile.sample, []
    labels = sample.variables[target]
    if labels.codes.size < 2 or labels.known < 20:
        statement = f"{target!r} has too few values to be given away."
        return Outcome([Finding(NAME, "skipped", statement, first, str(target))])
    for each in request.detected.target_leaks:
        subject = "row order" if each.how == "order" else str(each.name)
        clue = _CLUES[each.how].format(name=each.name, share=each.share, target=target)
        fixes = [Fix(_SHUFFLE if each.how == "order" else _REMEDY)]
        findings.append(
            Finding(
                NAME,
                "warn",
                clue + sample.note,
                first,
                subject,
                summary=clue,
                fixes=fixes,
                is_suspect=True,
            )
        )
    sound = f"No one column gives {target!r} away.{sample.note}"
    return Outcome(findings or [Finding(NAME, "pass", sound, first, str(target))])


CHECK = Check(
    NAME, run, is_asked=lambda request: request.target is not None, asked_by=Argument("target")
)
