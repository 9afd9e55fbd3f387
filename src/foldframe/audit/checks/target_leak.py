"""Columns that alone all but give the target away."""

from __future__ import annotations

from foldframe.audit.finding import Finding, Outcome
from foldframe.audit.request import Request

CHECK = "target_leak"
_CLUES = {
    "value": "{name!r} alone explains {share:.0%} of {target!r}.",
    "missing": "Whether {name!r} is missing explains {share:.0%} of {target!r}.",
    "class": "Whether {name!r} is missing tells one class of {target!r} from the rest.",
    "order": "Row order alone explains {share:.0%} of {target!r}.",
}
_REMEDY = "If it is not known at prediction time, keep it out of the features."
_SHUFFLE = "Keep row numbers and IDs out of the features, and never cut the rows in this order."


def run(request: Request) -> Outcome:
    target, findings = request.target, []
    first = request.first_name
    if target is None:
        return Outcome([Finding(CHECK, "skipped", "Not asked for.", remedy="Pass target=")])
    note, labels = request.suspects.note, request.suspects.screen.variables[target]
    if labels.codes.size < 2 or labels.known < 20:
        message = f"{target!r} has too few values to be given away."
        return Outcome([Finding(CHECK, "skipped", message, first, str(target))])
    for each in request.suspects.giveaways:
        subject = "row order" if each.how == "order" else str(each.name)
        message = _CLUES[each.how].format(name=each.name, share=each.share, target=target) + note
        remedy = _SHUFFLE if each.how == "order" else _REMEDY
        findings.append(Finding(CHECK, "warn", message, first, subject, remedy=remedy))
    sound = Finding(
        CHECK, "pass", f"No one column gives {target!r} away.{note}", first, str(target)
    )
    return Outcome(findings or [sound])
