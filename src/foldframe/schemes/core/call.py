"""One call of a scheme: its options, the rows that it works on and the columns that it adds."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import and_
from typing import Any

from foldframe import arguments
from foldframe.arrays import Array
from foldframe.assignments import replacing
from foldframe.assignments.catalog import AUTO, Catalog, columns_in
from foldframe.assignments.columns import ROLES, TRAIN, Split, SplitColumn
from foldframe.assignments.names import parse_prefix
from foldframe.assignments.nesting import enclosing
from foldframe.assignments.replacing import MOST_CELLS, MOST_COLUMNS
from foldframe.backends.dispatch import open_table
from foldframe.backends.key_reader import Hashing, KeyReader
from foldframe.backends.labels import Condition, Labels
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import MOST_SUMMARY_ROWS, Table
from foldframe.errors import FoldframeError, FoldframeWarning, LimitError, warn
from foldframe.keys.apart import Apart
from foldframe.keys.key import columns_of, parse_keys, parse_series
from foldframe.keys.letter_case import case_warning
from foldframe.planning.randomness import Stream
from foldframe.schemes.core.buffer import buffered
from foldframe.schemes.core.options import Options
from foldframe.schemes.core.pool import NamedColumns, Pool, read_pool
from foldframe.schemes.core.train_only import with_train_only

TRAIN_AND_VALID = ("train", "valid")


@dataclass(frozen=True)
class Scope:
    """The rows that are on the training side of all these splits, and the name for their column."""

    name: str
    splits: Sequence[Split]

    @property
    def condition(self) -> Condition:
        return lambda read: reduce(and_, (split.trains(read) for split in self.splits))


class SchemeCall[Frame]:
    """A scheme reads `pools`, decides each row's label, calls `write`, and returns `finish`."""

    def __init__(
        self,
        frame: Frame,
        scheme: str,
        stem: str,
        options: Options,
        *,
        seed: Any = 0,
        group: Any = None,
        stratify: Any = None,
        by: Any = None,
        time: Any = None,
        label_end: Any = None,
        zone: Any = None,
        apart: Any = None,
        weight: Any = None,
        train_only: Any = None,
        adds_inner: bool = False,
    ) -> None:
        self.scheme, self.stem = scheme, stem
        self.seed = arguments.whole("seed", seed, 0)
        self.prefix = parse_prefix(options.prefix)
        table, overwrite = open_table(frame), options.overwrite
        table.recall()
        if isinstance(overwrite, list):
            table, overwrite = replacing.without_named(table, overwrite), True
        self._overwrite = arguments.flag("overwrite", overwrite)
        self.roles = options.roles
        self._labels: dict[str, Labels] = {}
        self._warnings: dict[type, FoldframeWarning] = {}
        self.grains: Mapping[Hashable, int] = {}

        within = options.within
        catalog = Catalog.open(table, self.roles, options.ignore, within)
        if table.to_memory and group is not None and time is None and scheme != "hashed":
            keys = parse_keys(table, "group", group), parse_keys(table, "stratify", stratify)
            catalog.tally(
                [] if overwrite or apart is not None else [columns_of(*keys)], MOST_SUMMARY_ROWS
            )
        self.is_inner = within is not AUTO and bool(enclosing(catalog, within)[1])
        stems = ["inner"] if self.is_inner else [stem, "inner"] if adds_inner else [stem]
        catalog = self._make_room(catalog, stems, within)
        self.table, self._catalog = catalog.table, catalog
        self._holdouts, self._outer = enclosing(catalog, within)
        if self.roles or within is not AUTO:
            restated = replacing.restated(self.table, self._holdouts, self.prefix + stem)
            self.table = (
                open_table(self.table.attach_parts(restated, ROLES)) if restated else self.table
            )
        if stem == "set" and not self.is_inner and (folds := catalog.cross_validations()):
            raise FoldframeError(
                f"The frame already has the folds {folds[0].name!r}, which would include the rows "
                f"held out now. Hold out first, then make folds: drop {folds[0].name!r}, or pass "
                f"within={folds[0].name!r} for a hold-out inside each training set."
            )
        self.named = replace(
            self._name_columns(options.missing, group, stratify, by, time, label_end, apart),
            weight=self.table.resolve_any("weight", weight),
            train_only=self.table.resolve_any("train_only", train_only),
        )
        self.table.set_zone(zone, *self.named.times)

    def _make_room(self, catalog: Catalog, stems: Sequence[str], within: Any) -> Catalog:
        taken = [n for stem in stems for n in replacing.in_the_way(catalog, self.prefix, stem)]
        if not taken:
            return catalog
        if stems != ["set"] and within is not None:
            replacing.refuse_losing_holdouts(catalog, taken)
        if not self._overwrite:
            raise replacing.taken_error(taken)
        table = catalog.table.without(replacing.with_dependants(catalog, taken))
        ignored = [name for name in catalog.ignored if table.is_readable(name)]
        return Catalog(table, self.roles, ignored, [within])

    def _name_columns(
        self,
        missing: Any,
        group: Any,
        stratify: Any,
        by: Any,
        time: Any,
        label_end: Any,
        apart: Any,
    ) -> NamedColumns:
        table = self.table
        missing = "error" if missing is None else missing
        arguments.choice("missing", missing, ("error", "skip", "together", "separate"))
        if (
            missing != "error"
            and group is None
            and by is None
            and apart is None
            and (missing != "skip" or (time is None and self.scheme != "matched"))
        ):
            uses = "group keys and times" if missing == "skip" else "group keys"
            raise FoldframeError(
                f"missing={missing!r} cannot be used here: it is for {uses}, and this call has "
                "none. A missing class label is a class of its own."
            )
        series = parse_series(table, by, may_link=self.scheme == "holdout" and time is None)
        return NamedColumns(
            parse_keys(table, "group", group),
            parse_keys(table, "stratify", stratify),
            [series] if series else [],
            table.resolve_any("time", time),
            table.resolve_any("label_end", label_end),
            missing,
            Apart.parse(table, apart),
        )

    @property
    def n_scopes(self) -> int:
        return sum(assignment.n_splits for assignment in self._outer) or 1

    def scopes(self) -> list[Scope]:
        if self.n_scopes > MOST_COLUMNS:
            raise self.too_many_columns(f"{self.n_scopes:,}", "Use fewer outer splits.")
        training = [Split(column, TRAIN) for column in self._holdouts]
        if not self.is_inner:
            return [Scope(self.prefix + self.stem, training)]
        outer = [split for assignment in self._outer for split in assignment.splits()]
        return [Scope(self.inner_name(i), [*training, split]) for i, split in enumerate(outer)]

    def inner_name(self, index: int) -> str:
        return f"{self.prefix}inner_{index}"

    @property
    def all_holdouts(self) -> list[SplitColumn]:
        return list(self._catalog.holdouts())

    @property
    def around(self) -> list[SplitColumn]:
        """The assignment columns that the new ones are made inside."""
        return [*self._holdouts, *columns_in(self._outer)]

    @cached_property
    def _deciding(self) -> list[Hashable]:
        return [*self.named.deciding, *(column.name for column in self.around)]

    @cached_property
    def rows(self) -> RowSummary:
        if not self.named.group and self.named.time is None:
            self.table.require_positions(f"{self.scheme} without group=")
        names = [*self._deciding, *columns_of(self.named.stratify)]
        names += [] if self.named.weight is None else [self.named.weight]
        return self.table.summarise(names, grains=self.grains)

    def pools(self) -> Iterator[Pool]:
        for scope in self.scopes():
            rows = self.rows.where(scope.condition(self.rows.read)) if scope.splits else self.rows
            yield read_pool(scope.name, self.is_inner, rows, self.named)

    def reserve(self, columns: int, way_out: str) -> None:
        """Refuse, before anything is allocated, to add this many columns for each sample."""
        columns *= self.n_scopes
        if columns > MOST_COLUMNS:
            raise self.too_many_columns(f"{columns:,}", way_out)
        if columns * len(self.rows) > MOST_CELLS:
            raise LimitError(
                f"{self.scheme} would add {columns * len(self.rows):,} cells ({columns:,} columns "
                f"of {len(self.rows):,} rows), and the limit is {MOST_CELLS:,}. {way_out}"
            )

    def too_many_columns(self, count: str, way_out: str) -> LimitError:
        return LimitError(
            f"{self.scheme} would add {count} columns, and the limit is {MOST_COLUMNS:,}. {way_out}"
        )

    def column_names(self, pool: Pool, n: int = 1, way_out: str = "Ask for fewer.") -> list[str]:
        self.reserve(n, way_out)
        if n == 1 and (pool.is_inner or self.stem != "split"):
            return [pool.name]
        return [f"{pool.name}_{index}" for index in range(n)]

    def stream(self, name: str) -> Stream:
        return Stream(self.seed, name)

    def write(
        self, pool: Pool, name: str, codes: Array, roles: tuple[str, ...] | None = None
    ) -> None:
        self._labels[name] = Labels(pool.rows.spread(codes), roles)

    def cleared(
        self, pool: Pool, splits: Iterable[tuple[str, Array]], roles: tuple[str, ...]
    ) -> Iterable[tuple[str, Array]]:
        """The splits with `train_only=` and `apart=` applied, over the rows of `pool.in_full`."""
        splits = with_train_only(pool, splits) if pool.whole else splits
        if not self.named.apart:
            return splits
        return buffered(self.named.apart, pool.in_full, splits, roles, self.warn)

    def write_sides(
        self, pool: Pool, splits: Iterable[tuple[str, Array]], roles: tuple[str, ...]
    ) -> None:
        """`write` for splits of the rows into sides, once they are `cleared`."""
        for name, codes in self.cleared(pool, splits, roles):
            self.write(pool.in_full, name, codes, roles)

    def warn(self, warning: FoldframeWarning) -> None:
        """Warn once the call has succeeded, and once however many splits are concerned."""
        self._warnings.setdefault(type(warning), warning)

    def has_warned(self, kind: type[FoldframeWarning]) -> bool:
        return kind in self._warnings

    def _cleared_for(self, names: Sequence[str]) -> Table:
        """The table without columns that the new ones replace, or draws that would be misread."""
        taken = replacing.same_names(self.table, [*names, *(f"{name}_draws" for name in names)])
        if taken and not self._overwrite:
            raise replacing.taken_error(taken)
        return self.table.without(list(dict.fromkeys(taken))) if taken else self.table

    def finish_hashed(self, key: KeyReader, columns: Mapping[str, Hashing]) -> Frame:
        """`finish`, for labels that the backend works out by itself."""
        result: Frame = self._cleared_for(list(columns)).attach_hashed(key, columns)
        return result

    def warn_of_letter_case(self, rows: RowSummary) -> None:
        for key in [*self.named.group, *self.named.by, *self.named.apart.keys]:
            if warning := case_warning(rows, key):
                warn(warning)

    def finish(self) -> Frame:
        result: Frame = self._cleared_for(list(self._labels)).attach(
            self.rows, self._deciding, self._labels
        )
        self.warn_of_letter_case(self.rows)
        for warning in self._warnings.values():
            warn(warning)
        return result
