"""What can be told of outputs whose rows cannot be matched, from their values in any order."""

from collections.abc import Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from foldframe.tracing.alterations import Alterations, Boldness, Direction
from foldframe.tracing.evidence import Evidence, Kind
from foldframe.tracing.outputs import COLUMNS, ROWS, Move, Output, column_moves, comparable
from foldframe.tracing.probes.held_out_rows import DIRECTIONS
from foldframe.tracing.runner import Runner
from foldframe.tracing.variant import Variant

_DIGITS = 7
_NO_ROW = np.zeros(0, np.intp)


@dataclass
class Unordered:
    """An output passes only if all that the training rows give alone is in every other result."""

    runner: Runner
    base: Output
    exempt: Collection[Hashable]
    alter: Alterations
    found: dict[Hashable, Evidence] = field(default_factory=dict)
    has_reacted: bool = False

    def judge(self) -> dict[Hashable, Evidence]:
        setting, base = self.alter.setting, self.base
        subjects = [s for s in (*base.columns, ROWS, COLUMNS) if s not in self.exempt]
        # With more rows than it was given, or in time, counts of values prove nothing.
        is_simple = len(base) <= len(base.variant) and not setting.timing
        cleared = self._clear_of_targets() & self._clear_of_features() if is_simple else set()
        for subject in (subject for subject in subjects if subject not in cleared):
            self.found.setdefault(subject, Evidence(Kind.UNMATCHED, subject))
        return {subject: self.found[subject] for subject in subjects if subject in self.found}

    def _run(self, variant: Variant) -> Output | None:
        with suppress(Exception), np.errstate(all="ignore"):
            output = self.runner.run(variant)
            self.has_reacted = self.has_reacted or bool(self.base.differs_in_any_order(output))
            return output
        return None

    def _record(self, kind: Kind, after: Output, subject: Hashable) -> None:
        base = self.base
        if subject == COLUMNS:
            move = column_moves(base, after, 2)[COLUMNS]
        elif subject == ROWS:
            move = Move(_NO_ROW, len(base), len(after))
        else:
            lost, gained = (_lacking(*pair, subject) for pair in ((base, after), (after, base)))
            move = Move(_NO_ROW, next(iter(lost), None), next(iter(gained), None))
        self.found.setdefault(subject, Evidence(kind, subject, base.variant, after.variant, move))

    def _steadily_changed(self, after: Output) -> set[Hashable]:
        changed = self.base.differs_in_any_order(after)
        changed &= {ROWS, COLUMNS} if ROWS in changed else changed
        if changed - set(self.alter.setting.targets) and (again := self._run(after.variant)):
            return changed - after.differs_in_any_order(again)
        return set()

    def _clear_of_targets(self) -> set[Hashable]:
        setting, base = self.alter.setting, self.base
        every, held = {*base.columns, ROWS, COLUMNS}, setting.is_held & self.alter.is_labelled
        if not held.any():
            return every
        if not (flipped := self._run(self.alter.with_targets(base.variant, held))):
            return set()
        changed = self._steadily_changed(flipped) - set(setting.targets)
        one = np.arange(len(held)) == np.flatnonzero(held)[held.sum() // 2]
        if changed and (single := self._run(self.alter.with_targets(base.variant, one))):
            for name in changed & single.columns.keys():
                if len(single) == len(base) and len(_lacking(base, single, name)) == 1:
                    self._record(Kind.OWN_TARGET, single, name)
        for subject in changed:
            self._record(Kind.OTHER_TARGETS, flipped, subject)
        return every - (base.differs_in_any_order(flipped) - set(setting.targets))

    def _clear_of_features(self) -> set[Hashable]:
        setting, base, plain = self.alter.setting, self.base, self.base.variant
        if high := self._altered(plain, "high"):
            for subject in self._steadily_changed(high) | (
                base.columns.keys() & high.columns.keys()
            ):
                is_column = subject in base.columns and subject in high.columns
                if subject == COLUMNS or (
                    is_column and len(_lacking(base, high, subject)) > (~setting.trains).sum()
                ):
                    self._record(Kind.HELD_OUT_FEATURES, high, subject)
        # Most transformers raise on an empty side, so one held-out row stays.
        stays = np.arange(len(plain)) == setting.validates.argmax()
        alone = self._run(plain.taking(np.flatnonzero(setting.trains | stays)))
        flood = list(self.alter.floods(plain))[-1]
        others = [own for direction in DIRECTIONS if (own := self._altered(flood, direction))]
        if not (alone and others):
            return set()
        runs = [base, *others]
        kept = {
            name
            for name in alone.columns
            if all(name in run.columns and len(_lacking(alone, run, name)) <= 1 for run in runs)
        }
        keeps_all = all(len(run) == len(run.variant) for run in runs)
        is_same = all(run.names[0] == alone.names[0] for run in runs)
        return kept | ({ROWS} if kept or keeps_all else set()) | ({COLUMNS} if is_same else set())

    def _altered(self, variant: Variant, direction: Direction) -> Output | None:
        held = variant.of(self.alter.setting.is_held)
        tries = (self.alter.with_features(variant, held, direction, each) for each in Boldness)
        return next(filter(None, map(self._run, tries)), None)


def _lacking(one: Output, other: Output, name: Hashable) -> pl.Series:
    """The values of a column in one output that the other has fewer of."""
    columns = comparable(one.columns[name], other.columns[name])
    rounded = (c.round_sig_figs(_DIGITS) if c.dtype.is_float() else c for c in columns)
    own, others = (
        pl.DataFrame({"x": x, "stored": stored}).with_columns(turn=pl.int_range(pl.len()).over("x"))
        for x, stored in zip(rounded, columns, strict=True)
    )
    return own.join(others, ["x", "turn"], "anti", nulls_equal=True, maintain_order="left")[
        "stored"
    ]
