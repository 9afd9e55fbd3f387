"""What a sample of each side shows of the data columns: IDs, leftovers, and lost precision."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from foldframe.assignments.columns import SplitColumn
from foldframe.backends.encoding import as_whole_numbers
from foldframe.backends.saved_text import without_null_words
from foldframe.backends.table import Table, part_alias, value_alias
from foldframe.keys.group_text import group_text

_SAMPLED = 2_048
_GLANCE = 8
# What CSV readers call an index that pandas or R wrote.
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|rownames|__index_level_\d__")
_ID_NAME = re.compile(
    r"(?i:(^|[^a-z])(id|uu?id|guid|idx|index|row|serial)([^a-z]|$))|[a-z](Id|ID)$"
)
# Four words, or a run of letters in a script that has no spaces.
_SENTENCE = r"\S\s+\S+\s+\S+\s+\S|([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]\S?){8}"
# A side with fewer rows may have one value throughout by chance.
_LEAST_CONSTANT = 5
_LEAST_COUNTED = 8
_LONG_TEXT, _MANY_TEXTS = 8, 50
_CHECKSUM_BITS = 30
_MOST_LABELS = 50
# Marks that one file may have around a label, and another not.
SPELLING_MARKS = r"""[\s_'"]+|[.,;:!]+$|\b-\b"""


@dataclass(frozen=True)
class Traits:
    """Some columns, seen through one assignment column. Folds count as a single side."""

    table: Table
    names: Sequence[Hashable]
    column: SplitColumn

    @cached_property
    def _sides(self) -> list[list[int]]:
        parts = self.column.sides.tolist()
        return [parts] if self.column.kind == "fold" else [[part] for part in parts]

    @cached_property
    def _unclear(self) -> dict[Hashable, Sequence[pl.Series]]:
        """Samples of the columns that a glance does not show to be plain measurements."""
        glances = [self.table.glance(self.names, self.column, parts) for parts in self._sides]
        names = [
            name
            for place, name in enumerate(self.names)
            if not all(glance and _are_measurements(glance[place]) for glance in glances)
        ]
        return self._sample(names)

    @cached_property
    def _clear(self) -> dict[Hashable, Sequence[pl.Series]]:
        return self._sample([name for name in self.names if name not in self._unclear])

    def _sample(self, names: Sequence[Hashable]) -> dict[Hashable, Sequence[pl.Series]]:
        sides = [
            self.table.first_rows(names, self.column, p, _SAMPLED) for p in self._sides if names
        ]
        return dict(zip(names, zip(*sides, strict=True), strict=True))

    def samples(self, name: Hashable) -> Sequence[pl.Series]:
        """Some of a column's values on each side."""
        return self._unclear.get(name) or self._clear[name]

    @cached_property
    def _flat(self) -> dict[Hashable, Sequence[pl.Series]]:
        return {n: sides for n, sides in self._unclear.items() if not sides[0].dtype.is_nested()}

    @property
    def texts(self) -> list[Hashable]:
        return [name for name, sides in self._unclear.items() if sides[0].dtype == pl.String]

    @cached_property
    def empty(self) -> dict[Hashable, list[int]]:
        """The columns that have no value on some side, and those sides."""
        nulls = {
            n: None for n, sides in self._unclear.items() if any(s.count() == 0 for s in sides)
        }
        found = (
            (name, self.column.sides_without(self.column.counts - rows))
            for name, rows in self._rows_with(nulls).items()
        )
        return {name: parts for name, parts in found if parts}

    @cached_property
    def side_markers(self) -> list[Hashable]:
        """The columns with one value throughout a side, which no other side has."""
        marks = {}
        for name, sides in self._flat.items() if self.column.kind != "fold" else ():
            constant = [s for s in sides if _is_constant(s)]
            is_telling = len(constant) == len(sides) and sum(map(len, sides)) > len(sides)
            if constant := [s for s in constant if is_telling or len(s) >= _LEAST_CONSTANT]:
                marks[name] = constant[-1][0]
        sizes = self.column.counts[self.column.sides]
        found = ((name, rows[self.column.sides]) for name, rows in self._rows_with(marks).items())
        return [name for name, rows in found if (rows == sizes).any() and (rows == 0).any()]

    def _rows_with(self, values: dict[Hashable, Any]) -> dict[Hashable, Any]:
        """For each column, the rows of each part that have this value."""
        if not values:
            return {}
        tests = (
            nw.col(value_alias(index)).is_null()
            if value is None
            else nw.col(value_alias(index)) == nw.lit(value)
            for index, value in enumerate(values.values())
        )
        flags = {f"n{index}": test.cast(nw.Int64) for index, test in enumerate(tests)}
        query = self.table.query(list(values), [self.column]).select(part=part_alias(0), **flags)
        parts, *totals = self.table.fetch(query.group_by("part").agg(nw.col(*flags).sum())).select(
            "part", *flags
        )
        return {
            name: np.bincount(parts, rows.fill_null(0).cast(pl.Int64), len(self.column.counts))
            for name, rows in zip(values, totals, strict=True)
        }

    @cached_property
    def row_ids(self) -> list[Hashable]:
        """The columns that number or name the rows, as far as that is beyond doubt."""
        return [
            name
            for name in self.names
            if _SAVED_INDEX.fullmatch(str(name))
            or (name in self.unique and (is_named_like_an_id(name) or self._is_counter(name)))
        ]

    @cached_property
    def unique(self) -> list[Hashable]:
        """Whole numbers or single words that hardly repeat within a side, as IDs do not."""
        return [
            name
            for name, sides in self._flat.items()
            if all(map(_may_be_ids, sides)) and not self.table.holds_times(name)
        ]

    @cached_property
    def checksums(self) -> list[Hashable]:
        return [name for name, sides in self._flat.items() if is_checksum(max(sides, key=len))]

    @cached_property
    def relabelled(self) -> dict[Hashable, bool]:
        """Columns of a few labels, of which two sides share none; and if only marks part them."""
        found = {}
        for name in self.texts if self.column.kind == "holdout" else ():
            if self._with_other_labels(self.samples(name)) is None:
                continue
            query = self.table.query([name], [self.column])
            cells = self.table.aggregate(query, [part_alias(0), value_alias(0)])
            labels = self.table.fetch(cells.head(8 * _MOST_LABELS))
            by_side = [
                labels.filter(pl.col(part_alias(0)) == p)[value_alias(0)] for p in self.column.sides
            ]
            if len(labels) < 8 * _MOST_LABELS and (pair := self._with_other_labels(by_side)):
                one, other = (set(each.str.replace_all(SPELLING_MARKS, "")) for each in pair)
                is_respelt = 2 * len(one & other) > min(len(one), len(other))
                if is_respelt or 1 < len(one) == len(other) <= 10:
                    found[name] = is_respelt
        return found

    @staticmethod
    def _with_other_labels(sides: Sequence[pl.Series]) -> tuple[pl.Series, pl.Series] | None:
        distinct = [side.unique() for side in sides]
        if max(map(len, distinct)) > _MOST_LABELS or set.intersection(
            *(set(d.drop_nulls()) for d in distinct)
        ):
            return None
        first, *others = (without_null_words(group_text(each)).drop_nulls() for each in distinct)
        apart = (o for o in others if len(o) and len(first) and set(first).isdisjoint(o))
        return next(((first, other) for other in apart), None)

    def _is_counter(self, name: Hashable) -> bool:
        """Whether the numbers run on with few holes: on each side, or over all of them."""
        if not self.samples(name)[0].dtype.is_numeric():
            return False
        value = nw.col(value_alias(0)).cast(nw.Float64)
        query = self.table.query([name], [self.column]).select(part=part_alias(0), x=value)
        ends = self.table.fetch(self.table.aggregate(query, ["part"], ["x"]))
        span, rows = pl.col("x_max").max() - pl.col("x").min() + 1, pl.col("rows").sum()
        is_dense = (span <= 1.25 * rows) | ((span <= 1.25 * rows).over("part").all())
        # A handful of small numbers is dense by chance, so those must be all different too.
        return bool(ends.select(is_dense & ((rows >= _LEAST_COUNTED) | (span == rows))).item())

    def tell_rows_apart(self, names: Sequence[Hashable]) -> bool:
        """Whether two rows would hardly ever agree on these columns by chance."""
        rows = int(self.column.counts[:-1].sum())
        return rows * rows / 4 * self.chance_of_equal_rows(names) < 0.01

    def chance_of_equal_rows(self, names: Sequence[Hashable]) -> float:
        """How often two different rows would agree on these columns, were those independent."""
        if not names:
            return 1.0
        side = int(np.argmax([len(sample) for sample in self.samples(names[0])]))
        rows = pl.DataFrame(
            {str(i): self.samples(name)[side].hash() for i, name in enumerate(names)}
        )
        # Rows that really are copies must not make their values look common. A lone column has
        # nothing to tell a copy by.
        rows, chance = rows.unique() if len(names) > 1 else rows, 1.0
        for name, hashes in zip(names, rows, strict=True):
            repeats = np.unique(hashes.to_numpy(), return_counts=True)[1].astype(float)
            sample, pairs = self.samples(name)[side], (repeats * (repeats - 1)).sum()
            # Where no value repeats, nothing says how seldom one would, but its kind.
            if (
                is_free_text(sample)
                or name in self.checksums
                or (not pairs and sample.dtype.is_float())
            ):
                pairs = 1e-6
            pairs = pairs or 1
            chance *= min(1, pairs / max(1, len(rows) * (len(rows) - 1)))
        return chance

    def is_fingerprint(self, name: Hashable) -> bool:
        """Whether the column is free text, or holds fractions too fine to agree by chance."""
        sample = max(self.samples(name), key=len)
        if not sample.dtype.is_float():
            return is_free_text(sample) or name in self.checksums
        fine = sample.filter(sample.cast(pl.Float64).round_sig_figs(6) != sample)
        return fine.n_unique() > len(sample) / 2

    def has_float32_digits(self, name: Hashable) -> bool:
        """Whether the fractions on some side are no finer than Float32 holds, or prints."""
        for sample in self.samples(name):
            for values in (sample.head(_GLANCE), sample):
                single = values.cast(pl.Float32)
                printed = single.cast(pl.String).cast(pl.Float64)
                if not ((values == single) | (values == printed)).all():
                    break
            else:
                if sample.count():
                    return True
        return False


def is_named_like_an_id(name: Hashable) -> bool:
    return bool(_SAVED_INDEX.fullmatch(str(name)) or _ID_NAME.search(str(name)))


def _are_measurements(numbers: list[Any]) -> bool:
    """Whether these vary, and have fractions or repeats, as no ID, marker or empty column does."""
    known = [number for number in numbers if number is not None and number == number]
    distinct = len(set(known))
    return distinct > 1 and (distinct < len(known) - 1 or any(number % 1 for number in known))


def _is_constant(sample: pl.Series) -> bool:
    return sample[0] is not None and sample[0] == sample[-1] and sample.n_unique() == 1


def _may_be_ids(sample: pl.Series) -> bool:
    if sample.dtype == pl.String:
        if sample.str.strip_chars().str.contains(r"\s").any():
            return False
    elif (
        not (sample.dtype.is_numeric() and (sample[0] or 0) % 1 == 0)
        or as_whole_numbers(sample) is None
    ):
        return False
    return sample.drop_nulls().n_unique() >= 0.98 * len(sample)


def is_free_text(sample: pl.Series) -> bool:
    """Sentences that mostly differ, or many long ones, which nobody writes twice by chance."""
    if sample.dtype != pl.String:
        return False
    if sample.n_unique() >= 0.5 * len(sample):
        return bool(are_sentences(sample).sum() > len(sample) / 2)
    texts = sample.drop_nulls().unique()
    is_long = (texts.str.count_matches(r"\S+") >= _LONG_TEXT) | (texts.str.len_chars() > 100)
    is_varied = len(texts) >= min(_MANY_TEXTS, max(10, sample.count() / 10))
    # One stock phrase in most rows would make them agree by chance.
    commonest = sample.drop_nulls().unique_counts().to_numpy().max(initial=0)
    return bool(is_varied and is_long.sum() > len(texts) / 2 and commonest < sample.count() / 5)


def are_sentences(texts: pl.Series) -> pl.Series:
    return texts.str.contains(_SENTENCE)


def is_checksum(sample: pl.Series) -> bool:
    """Codes with so many possible values that two rows would not get the same one by chance."""
    values = sample.drop_nulls().unique()
    if len(values) < max(_LEAST_COUNTED, sample.count() / 10):
        return False
    if values.dtype.is_integer():
        # The gaps of times and of handed-out numbers are far smaller.
        gaps = np.diff(np.sort(values.cast(pl.Float64).to_numpy()))
        return bool(np.median(gaps) * len(values) > 2**48)
    if values.dtype not in (pl.String, pl.Binary):
        return False
    texts = (values.bin.encode("hex") if values.dtype == pl.Binary else values).sort()
    texts = texts.gather_every(1 + len(texts) // 64)
    if texts.str.contains(r"[\s\\]|\.\w{1,5}$|^\d{4}-\d\d-\d\d").any():
        return False
    varieties = [texts.str.slice(place, 1).n_unique() for place in range(40)]
    return bool(np.log2(varieties).sum() >= _CHECKSUM_BITS * min(1, np.log2(len(texts)) / 6))
