"""One trace in progress: runs variants, compares them, and keeps each subject's worst evidence."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np

from foldframe.arrays import Array
from foldframe.tracing.alterations import Alterations, Boldness
from foldframe.tracing.evidence import Evidence, Kind
from foldframe.tracing.matching import Matcher, Unmatched
from foldframe.tracing.outputs import COLUMNS, Matched, Move, column_moves, made_up_moves, moves
from foldframe.tracing.setting import Setting
from foldframe.tracing.variant import Variant

MOST_RUNS = 64
# The last runs are kept for replaying what was found.
_MOST_PROBES = 46


@dataclass
class Experiment:
    """The `exempt` subjects are not judged. `failures` say, by check, why a probe could not run."""

    matcher: Matcher
    base: Matched
    exempt: Collection[Hashable]
    alter: Alterations
    found: dict[Hashable, Evidence] = field(default_factory=dict)
    failures: dict[str, Exception] = field(default_factory=dict)
    has_reacted: bool = False
    error: Exception = field(default_factory=Unmatched)
    _boldness: Boldness = Boldness.ANY_VALUE

    @property
    def setting(self) -> Setting:
        return self.alter.setting

    @property
    def plain(self) -> Variant:
        return self.base.variant

    @property
    def has_runs_left(self) -> bool:
        return self.matcher.runner.runs < _MOST_PROBES

    def run(self, variant: Variant) -> Matched | None:
        """None if the function raises, or its rows cannot be followed; `error` then says why."""
        try:
            with np.errstate(all="ignore"):
                output = self.matcher.runner.run(variant, self.matcher.mark)
            self.has_reacted = self.has_reacted or bool(
                self.base.output.differs_in_any_order(output)
            )
            return self.matcher.match(output)
        except Exception as error:
            self.error = error
            return None

    def run_boldest(self, altered: Callable[[Boldness], Variant]) -> Matched | None:
        """What the function has rejected once is not tried again."""
        for boldness in (each for each in Boldness if each >= self._boldness):
            if self.has_runs_left and (run := self.run(altered(boldness))):
                self._boldness = boldness
                return run
        return None

    def could_not_probe(self, *checks: str) -> None:
        for check in checks:
            self.failures.setdefault(check, self.error)

    def moved(
        self, before: Matched, after: Matched, watched: Array, frames: int = 0
    ) -> dict[Hashable, Move]:
        """With whether the first so many `frames` have other columns."""
        found = moves(before, after, watched) | column_moves(before.output, after.output, frames)
        return {subject: move for subject, move in found.items() if subject not in self.exempt}

    def record(
        self, kind: Kind, before: Matched, after: Matched, found: Mapping[Hashable, Move]
    ) -> None:
        for subject, move in found.items():
            if self.is_open(subject, kind):
                self.found[subject] = Evidence(kind, subject, before.variant, after.variant, move)

    def is_open(self, subject: Hashable, kind: Kind) -> bool:
        """Whether this would be the worst that is known of the subject."""
        return subject not in self.found or kind.value < self.found[subject].kind.value

    def replay(self) -> None:
        """Two equal runs do not show that a function is steady, so each accusation is run again."""
        pairs: dict[tuple[Variant, Variant], list[Evidence]] = {}
        for each in sorted(self.found.values(), key=lambda evidence: evidence.kind.value):
            if each.kind.is_accusing and each.before and each.after:
                pairs.setdefault((each.before, each.after), []).append(each)
        runner = self.matcher.runner
        for turn in range(2):
            befores = dict[Variant, Matched | None]()
            for (before, after), own in pairs.items():
                if runner.runs + 2 > MOST_RUNS:
                    return
                if before not in befores:
                    befores[before] = (
                        self.base if turn and before is self.plain else self.run(before)
                    )
                self._doubt_unless_repeated(own, befores[before], self.run(after))

    def _doubt_unless_repeated(
        self, evidence: list[Evidence], before: Matched | None, after: Matched | None
    ) -> None:
        for each in evidence:
            if not (before and after and _is_repeated(each, before, after)):
                self.found[each.subject] = Evidence(Kind.RANDOM, each.subject)


def _is_repeated(evidence: Evidence, before: Matched, after: Matched) -> bool:
    move, subject = evidence.move, evidence.subject
    assert move is not None
    if len(move.places):
        watched = np.zeros(len(before.variant.setting.rows), bool)
        watched[before.variant.origins[before.of_inputs == before.of_inputs[move.places[0]]]] = True
        again = moves(before, after, watched, only=subject).get(subject)
    elif subject == COLUMNS:
        again = column_moves(before.output, after.output, 2).get(subject)
    else:
        again = made_up_moves(before, after).get(subject)
    if again is None:
        return False
    tolerance = before.output.tolerance(subject) if subject in before.output.columns else 0
    return all(
        math.isclose(one, other, abs_tol=tolerance)
        if isinstance(one, float) and isinstance(other, float)
        else repr(one) == repr(other)
        for one, other in ((move.was, again.was), (move.became, again.became))
    )
