from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.finding import Finding, Fix


def run(request):
    findings = []
    for name, column in request.profile.sample.variables.items():
        if column.kind == "fraction" and column.values.min() < 0:
            finding = Finding(
                "no_negatives",
                "fail",
                f"{name!r} has negative values.",
                subject=str(name),
                values=[str(column.values.min())],
                fixes=[Fix("Make them null.")],
            )
            findings.append(finding)
    return Outcome(findings or [Finding("no_negatives", "pass", "No value is negative.")])


CHECK = Check("no_negatives", run)
