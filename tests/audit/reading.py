"""What a report says, for short."""


def loud(report):
    return [(f.check, f.subject) for f in report.findings if f.status in ("fail", "warn")]


def noted(report):
    return [(f.check, f.subject) for f in report.findings if f.status == "note"]


def suspected(report):
    return [finding.subject for finding in report.suspects]
