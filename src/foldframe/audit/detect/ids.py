"""Finds the columns that behave like a unit's ID, from the data alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from foldframe.arrays import Array, Coded, gather, pair, tally
from foldframe.audit.profile.column import is_named_like_an_id
from foldframe.audit.profile.sample import Sample
from foldframe.audit.profile.text import meaning_of
from foldframe.audit.profile.variable import Variable
from foldframe.backends.computed import Extraction
from foldframe.planning.intraclass_correlation import GroupMeans

# A key has at least so many values, unless each is seen once at every step of another column.
_LEAST_KEYS, _LEAST_PANEL = 12, 5
_LEAST_REPEATED, _MOST_IN_ONE = 0.1, 0.5
# A column is alike within a key if this share of it goes with the key, by this many deviations.
_LEAST_SHARE, _LEAST_Z = 0.2, 4.0
_SEPARATORS = r"/\\_. -"
_MOST_PIECES = 6


@dataclass(frozen=True)
class UnitId:
    """A key that looks like an ID. `alike` has the columns that go with it, the closest first."""

    key: Variable
    strength: float
    alike: Sequence[tuple[Hashable, float]]
    other_names: Sequence[Hashable] = ()

    @property
    def names(self) -> list[Hashable]:
        return [self.key.name, *self.other_names]


class UnitIdFinder:
    """Weighs each candidate key against the same evidence, so that time grows with the columns."""

    def __init__(self, sample: Sample, target: Hashable) -> None:
        self._sample, self._target = sample, target
        self._evidence = sample.evidence(target)

    @cached_property
    def _features(self) -> tuple[Array, Array]:
        """Rows × features, and the column that each feature is of."""
        each = [other.features() for other in self._evidence]
        return np.hstack(each), np.arange(len(each)).repeat([block.shape[1] for block in each])

    def find(self, candidates: Sequence[Variable]) -> list[UnitId]:
        found = [unit for key in candidates if (unit := self.weigh(key))]
        return merged(found)

    def weigh(self, key: Variable) -> UnitId | None:
        if not self._evidence or not _has_groups(key):
            return None
        steps = self._panel_steps(key)
        is_panel = steps > 0
        if key.codes.size < (_LEAST_PANEL if is_panel else _LEAST_KEYS):
            return None
        features, owners = self._features
        means = GroupMeans(_repeated(key), features)
        # A panel's units outnumber its steps, and are often numbered in order of some trait.
        may_measure = key.kind == "whole" and not 0 < steps <= key.codes.size
        correlation = means.beyond_neighbours() if may_measure else means.overall()
        sizes = np.bincount(owners)
        shares = np.bincount(owners, np.minimum(correlation.share, 1)) / sizes
        sure = np.bincount(owners, correlation.z) / np.sqrt(sizes)
        source = key.name.column if isinstance(key.name, Extraction) else key.name
        alike = [
            (other.name, float(share))
            for other, share, z in zip(self._evidence, shares, sure, strict=True)
            if z > _LEAST_Z
            and share > 0.02
            and other.name != source
            and not is_same_key(key, other)
        ]
        alike.sort(key=lambda item: -item[1])
        least = _LEAST_SHARE / (2 if is_panel or is_named_like_an_id(key.name) else 1)
        if not alike or alike[0][1] < least or (key.kind == "whole" and _is_measurement(key)):
            return None
        evidence = sum(share / (place + 1) for place, (_, share) in enumerate(alike[:5]))
        evidence += sum(share for name, share in alike if name == self._target)
        strength = (
            evidence * np.log(key.codes.size) * (key.known / len(self._sample)) * (1 + is_panel / 2)
        )
        return UnitId(key, float(strength), alike)

    def _panel_steps(self, key: Variable) -> int:
        """If every key has one row at each step of another column, how many steps that has."""
        if key.known < 2 * key.codes.size:
            return 0
        for step in self._evidence:
            fits = key.counts.max() <= step.codes.size <= key.known / (0.7 * key.codes.size)
            if (
                fits
                and step.is_ordered
                and tally(pair(_with_missing(key), _with_missing(step)))[1].max() == 1
            ):
                return step.codes.size
        return 0


def _with_missing(variable: Variable) -> Coded:
    return Coded(variable.codes.codes, variable.codes.size + 1)


def _repeated(key: Variable) -> Coded:
    """The key with its single rows as missing: they say nothing, and differ from the others."""
    repeats = np.append(key.counts > 1, False)
    size = int(repeats.sum())
    return Coded(gather(np.where(repeats, np.cumsum(repeats) - 1, size), key.codes.codes), size)


def _has_groups(key: Variable) -> bool:
    if key.kind not in ("whole", "text") or key.codes.size < _LEAST_PANEL:
        return False
    repeated = key.counts[key.counts > 1].sum() * ((key.counts > 1).sum() >= _LEAST_PANEL)
    return bool(
        repeated >= max(8, _LEAST_REPEATED * key.known)
        and key.counts.max() <= _MOST_IN_ONE * key.known
    )


def _is_measurement(key: Variable) -> bool:
    """Counts and measurements thin out towards their ends. IDs are handed out evenly."""
    values = key.values.drop_nulls().cast(pl.Float64).to_numpy()
    distinct = np.unique(values)
    fifths = [part.mean() for part in np.array_split(key.counts, 5)]
    is_dense = np.ptp(distinct) < 20 * len(distinct)
    return bool(is_dense and min(fifths[0], fifths[-1]) < max(fifths) / 3)


def is_same_key(one: Variable, other: Variable) -> bool:
    if abs(one.codes.size - other.codes.size) > 0 or one.known != other.known:
        return False
    pairs = len(tally(pair(_with_missing(one), _with_missing(other)))[0])
    return other.kind != "fraction" and pairs == one.codes.size + (one.known < len(one.values))


def merged(ids: Sequence[UnitId]) -> list[UnitId]:
    """The strongest first, with each key once under whatever names it has."""
    kept: list[UnitId] = []
    for unit in sorted(ids, key=lambda each: (-round(each.strength, 6), str(each.key.name))):
        twin = next((i for i, other in enumerate(kept) if is_same_key(other.key, unit.key)), None)
        if twin is None:
            kept.append(unit)
        elif isinstance(kept[twin].key.name, Extraction):
            # A column is a plainer name for the key than a piece of a path.
            is_plain = not isinstance(unit.key.name, Extraction)
            kept[twin] = replace(unit, strength=kept[twin].strength) if is_plain else kept[twin]
        else:
            kept[twin] = replace(kept[twin], other_names=[*kept[twin].other_names, unit.key.name])
    return kept


def pieces_of_paths(variable: Variable) -> Iterator[Variable]:
    """Each piece of a column of file paths or compound names, as a key of its own."""
    if (
        variable.values.dtype != pl.String
        or variable.codes.size < 0.5 * variable.known
        or not variable.known
    ):
        return
    texts = variable.values
    glance = texts.drop_nulls().head(200)
    if (
        not glance.str.contains(r"[/\\_]|^\S+\.[A-Za-z]\w{1,4}$|^\S+-\S+$").all()
        or (glance.str.count_matches(" ") > 3).any()
    ):
        return
    piece, gap = f"[^{_SEPARATORS}]+", f"[{_SEPARATORS}]+"
    most = min(_MOST_PIECES, int(glance.str.count_matches(piece).to_numpy().max()))
    from_start = [f"^[{_SEPARATORS}]*(?:{piece}{gap}){{{n}}}({piece})" for n in range(most)]
    from_end = [f"({piece})(?:{gap}{piece}){{{n}}}$" for n in range(most)]
    is_even = glance.str.count_matches(piece).n_unique() == 1 and most < _MOST_PIECES
    for pattern in from_end if is_even else [*from_end, *from_start]:
        pieces = texts.str.extract(pattern)
        yield Variable.of(
            Extraction(variable.name, pattern), pieces, meaning_of(pieces.head(2_048))
        )
