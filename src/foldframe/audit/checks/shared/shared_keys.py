"""Looks for keys that are on two sides of a split, for `group=` and for `apart=`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, SplitColumn
from foldframe.assignments.crossing import Crossing, Crossings
from foldframe.audit.checks.check import Outcome
from foldframe.audit.checks.shared.crossing_rows import (
    NULL_AS_TEST,
    CrossingRows,
    with_nulls_as_test,
)
from foldframe.audit.checks.shared.design import crossings
from foldframe.audit.checks.shared.key_examples import key_examples
from foldframe.audit.checks.shared.leak_impact import of_key
from foldframe.audit.checks.shared.wording import (
    Touched,
    in_splits,
    inconclusive,
    mostly_missing,
    partly_missing,
    side_names,
)
from foldframe.audit.finding import Finding, Fix, Need
from foldframe.audit.profile.forms import stored_apart
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words
from foldframe.backends.key_counts import at_hand
from foldframe.backends.table import Query, flag_alias
from foldframe.errors import counted
from foldframe.keys.key import Key, columns_of, exact

_MOST_PAIRED = 6


@dataclass(frozen=True)
class SharedKeys:
    """`check` is the name of the check, and of the argument that gave the `keys`."""

    request: Request
    check: str
    keys: Sequence[Key]

    def run(self) -> Outcome:
        table, findings, guilty = self.request.table, list[Finding](), list[SplitColumn]()
        for assignment in self.request.comparable:
            unplaced = list(with_nulls_as_test(self.request.catalog, assignment))
            shared = {}
            for key in self.keys:
                found = crossings(self.request, assignment, key)
                shared[key] = found.worst.shared
                findings += self._judge(assignment, key, found)
                findings += (f for c in unplaced for f in self._on_no_side(assignment, key, c))
                guilty += found.leaking
            findings += self._of_one_kind(assignment, shared)

        def rows() -> Any:
            pairs = [(key, column) for column in guilty for key in self.keys]
            return table.restore(CrossingRows.of_keys(table, pairs).filtered())

        return Outcome(findings, rows if guilty else None)

    def flag(self, columns: Sequence[SplitColumn], side: int) -> Query:
        table, names = self.request.table, [*columns_of(self.keys), *(c.name for c in columns)]
        source, _ = at_hand(table, names)
        flagged = CrossingRows.of_keys(
            source, [(k, c) for c in columns for k in self.keys]
        ).flagged(side)
        if source is table:
            return flagged
        masks = source.fetch(flagged.select(*map(flag_alias, range(len(columns)))))
        return table.flagged(table.summarise(names), [mask.to_numpy() for mask in masks])

    def _judge(self, assignment: Assignment, key: Key, found: Crossings) -> Iterator[Finding]:
        worst = found.worst
        if worst.shared:
            yield self._leak(assignment, key, found)
        if found.keyless:
            column = found.keyless.column
            where = side_names(assignment, column, column.sides_without(found.keyless.keys_by_part))
            advice = "If the key has another name there, rename it before joining the frames."
            yield inconclusive(
                self.check, assignment, key.label, f"{key!r} is missing throughout {where}", advice
            )
            return
        if sparse := found.sparse:
            missing = sparse.missing_by_part
            yield mostly_missing(
                self.check, assignment, repr(key), key.label, sparse.column, missing
            )
            return
        if not worst.shared:
            heads = self.request.profile.sides(self.request.table, worst.column, ()).heads
            for name in key.columns:
                if forms := stored_apart(heads, name):
                    cause, advice = (
                        f"{name!r} is stored {forms.ways}",
                        "Write the key the same way on both sides.",
                    )
                    yield inconclusive(
                        self.check, assignment, key.label, cause, advice, forms.examples
                    )
                    return
            statement = f"None of the {counted(worst.keys, 'key')} of {key!r} is on two sides."
            about = assignment.name, key.label
            yield Finding(
                self.check, "pass", statement, *about, counts=worst.totals, compared=key.labels
            )
        if missing_rows := found.missing_rows:
            rows = counted(missing_rows, "row")
            statement = f"{key!r} is missing in {rows}, which could belong to any group."
            yield partly_missing(self.check, assignment, key.label, statement, missing_rows, "keys")

    def _leak(self, assignment: Assignment, key: Key, found: Crossings) -> Finding:
        table, worst = self.request.table, found.worst
        examples, touched = (
            key_examples(table, key, worst),
            Touched.of(worst.column, worst.shared_rows_by_part),
        )
        statement = (
            f"{found.up_to}{worst.shared:,} of the {counted(worst.keys, 'key')} of {key!r} "
            f"{'is' if worst.shared == 1 else 'are'} on two sides, with "
            f"{counted(worst.shared_rows, 'row')}{in_splits(assignment, found.splits)}. "
            f"{touched.sentence}"
        )
        as_stored = (
            Crossing.of_key(table, exact(key), worst.column) if examples.are_respelt else worst
        )
        if (by_spelling := worst.shared - as_stored.shared) > 0:
            which = "It matches" if worst.shared == 1 else f"{by_spelling:,} of those keys match"
            lead = f" {which} only once spelling is set aside; if that tells keys apart, use "
            statement = Words(statement, lead, Argument(self.check, exact(key)), ".")
        need = Need(training_rows=worst.training_rows)
        if self.request.arguments.time is not None:
            lead = "Its groups span too much time. To predict their future, leave "
            need = replace(need, otherwise=Words(lead, Argument(self.check), " out."))
        return Finding(
            self.check,
            "fail",
            statement,
            assignment.name,
            key.label,
            summary=f"Keys of {key!r} are on two sides, which touches {touched}.",
            splits=found.splits,
            counts=worst.totals | touched.counts,
            compared=key.labels,
            examples=examples.texts,
            example_rows=examples.rows,
            need=need,
        ).with_impact(of_key(self.request, key, touched.share))

    def _of_one_kind(self, assignment: Assignment, shared: Mapping[Key, int]) -> Iterator[Finding]:
        """Names that are in one column on one side, and in another on the other."""
        plain = {key.columns[0]: key for key in shared if len(key.parts) == 1}
        # Any two columns of numbers overlap, even if they are saved as text.
        texts = [
            key
            for name, key in list(plain.items() if len(plain) > 1 else ())[:_MOST_PAIRED]
            if self.request.table.holds_text(name)
            and self.request.profile[name].meaning not in (None, "numbers")
        ]
        for one, other in combinations(texts, 2):
            both = Key((*one.parts, *other.parts), is_either=True).with_parts(
                exact=one.parts[0].exact
            )
            worst = Crossings.of_key(self.request.table, both, assignment.columns).worst
            if (keys := worst.shared - shared[one] - shared[other]) > 0:
                lead = "If the two hold IDs of one kind, check and split with "
                yield Finding(
                    self.check,
                    "warn",
                    f"{'At least ' if keys < worst.shared else ''}{counted(keys, 'key')} of "
                    f"{one!r} on one side {'turns' if keys == 1 else 'turn'} up in {other!r} "
                    "on another.",
                    assignment.name,
                    both.label,
                    counts={"keys": keys},
                    fixes=[Fix(Words(lead, Argument(self.check, both), "."))],
                )

    def _on_no_side(
        self, assignment: Assignment, key: Key, column: SplitColumn
    ) -> Iterator[Finding]:
        if rows := int(Crossing.of_key(self.request.table, key, column).shared_rows_by_part[TEST]):
            yield Finding(
                self.check,
                "warn",
                f"{counted(rows, 'row')} on no side (null) {'shares' if rows == 1 else 'share'} "
                f"a key of {key!r} with the folds.",
                assignment.name,
                key.label,
                counts={"rows": rows},
                fixes=[NULL_AS_TEST],
            )
