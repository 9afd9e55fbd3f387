"""Free text and embeddings that have a near copy on another side."""

from collections.abc import Iterator
from functools import partial

from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.leak_impact import of_nearness
from foldframe.audit.checks.shared.near_suspects import NearSuspects
from foldframe.audit.checks.shared.wording import other, share_of
from foldframe.audit.detect.near_copies import are_short_phrases
from foldframe.audit.finding import Finding, Need
from foldframe.audit.request import Request
from foldframe.errors import counted
from foldframe.keys.nearness import Similar

NAME = "near_duplicates"


def run(request: Request) -> Outcome:
    suspects = NearSuspects(request, NAME)
    for rule in request.detected.near_copy_rules:
        suspects.judge(rule, partial(_judge, suspects, rule))
    return suspects.outcome(f"No {other(request.apart.near)}column holds free text or embeddings.")


def _judge(suspects: NearSuspects, rule: Similar) -> Iterator[Finding]:
    request, sample, name = suspects.request, suspects.sample, rule.column
    is_text = rule.metric == "jaccard"
    measure = f"70% of its {rule.ngram or 5}-grams" if is_text else f"a cosine of {rule.threshold}"
    # Copies that chain into one giant group can still be cut apart.
    need = Need(group=sample.key(rule), apart=sample.key(rule))
    short = are_short_phrases(sample, rule) if is_text else None
    if not request.assignments:
        rows = sample.linked_rows(rule, short)
        share = share_of(rows, sample.table.height, "row")
        statement = f"In {name!r}, {share} have a near copy, with {measure} or more.{sample.note}"
        if rows:
            yield Finding(
                NAME,
                "warn",
                statement,
                None,
                str(name),
                compared=[str(name)],
                is_suspect=True,
                need=need,
            ).with_impact(of_nearness(request, sample.near(rule), rows / sample.table.height))
        else:
            yield Finding(NAME, "pass", statement, None, str(name))
    for assignment in request.comparable:
        found = suspects.near_rows(rule, assignment, short)
        if found.splits:
            how = (
                "differ at most in letter case, spacing and punctuation" if is_text else "are equal"
            )
            equal, summary = found.worst.equal_rows, f"{name!r} has near copies on two sides"
            more = f" In {counted(equal, 'row')}, the copies {how}." if equal else ""
            yield suspects.suspect(found, f"{summary}, with {measure} or more", summary, need, more)
        elif found.without_values:
            yield suspects.without_values(found, f"{name!r} could have near copies.")
        else:
            statement = f"No value of {name!r} has a near copy on another side.{sample.note}"
            about = assignment.name, str(name)
            yield Finding(NAME, "pass", statement, *about, counts={"rows": 0}, need=need)


CHECK = Check(NAME, run)
