"""Columns that all but give the target away."""

from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.detect.target_leakage.leak import TargetLeak
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.request import Request
from foldframe.audit.words import Argument

NAME = "target_leak"
_CLUES = {
    "value": "{name!r} alone explains {share:.0%} of {measured}, by cross-validation.",
    "missing": "Whether {name!r} is missing explains {share:.0%} of {measured}.",
    "class": "Whether {name!r} is missing tells one class of {target!r} from the rest.",
    "level": "One value of {name!r} tells one class of {target!r} from the rest.",
    "mean": "{name!r} is the mean of {target!r} for each {other}, over rows that include held-out "
    "ones.",
    "fill": "In {share:.0%} of the rows, {name!r} is filled with a value for each class of "
    "{target!r}.",
    "later": "{name!r} is made from later rows' {target!r}.",
    "window": "{name!r} is made from a window of {target!r} that holds the row's own.",
    "pair": "{name!r} and {other} together decide {target!r}.",
    "runs": "Rows that are next to each other in {name!r} are alike in {target!r}, with a "
    "correlation of {share:.2f}.",
    "order": "The rows are stored in runs of like {target!r}, which matters only to a split that "
    "follows their order.",
}
_ADVICE = {
    "mean": "To mend it, work it out again from the training rows only.",
    "fill": "To mend it, fill the gaps again without the target, from the training rows only.",
    "later": "To mend it, keep it out of the features. If it is another label, pass it in ignore=.",
    "window": "To mend it, let the window trail, and shift it by one row.",
    "pair": "If either is not known at prediction time, keep it out of the features.",
    "runs": "To mend it, keep it out of the features. If each run has one source, split by that.",
    "order": "Shuffle the rows before you cut them, and do not number them as a feature.",
}
_USUAL_ADVICE = "If it is not known at prediction time, keep it out of the features."


def run(request: Request) -> Outcome:
    target, first, sample = request.target, request.first_name, request.profile.sample
    labels = sample.variables[target]
    if labels.codes.size < 2 or labels.known < 20:
        statement = f"{target!r} has too few values to be given away."
        return Outcome([Finding(NAME, "skipped", statement, first, str(target))])
    findings = [_finding(request, leak) for leak in request.detected.target_leaks]
    sound = f"No column gives {target!r} away.{sample.note}"
    if not any(finding.is_suspect for finding in findings):
        findings.append(Finding(NAME, "pass", sound, first, str(target)))
    return Outcome(findings)


def _finding(request: Request, leak: TargetLeak) -> Finding:
    target, sample, is_column = request.target, request.profile.sample, leak.name is not None
    measured = f"the ranks of {target!r}" if sample.variables[target].is_quantity else repr(target)
    clue = _CLUES[leak.how].format(
        name=leak.name,
        share=leak.share,
        target=target,
        measured=measured,
        other="of some groups" if leak.other is None else repr(leak.other),
    )
    return Finding(
        NAME,
        "warn" if is_column else "note",
        clue + sample.note,
        request.first_name,
        "+".join(map(str, leak.names)) if is_column else "row order",
        summary=clue,
        compared=list(map(str, leak.names)) if is_column else [],
        fixes=[Fix(_ADVICE.get(leak.how, _USUAL_ADVICE))],
        is_suspect=is_column,
    )


CHECK = Check(
    NAME, run, is_asked=lambda request: request.target is not None, asked_by=Argument("target")
)
