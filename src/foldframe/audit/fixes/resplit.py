"""Chains of calls that would make an audited split again, in the same shape but soundly."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from foldframe.assignments.catalog import AUTO, Assignment, columns_in
from foldframe.assignments.nesting import outer_of
from foldframe.assignments.replacing import with_dependants
from foldframe.audit.arguments import Arguments
from foldframe.audit.calls import Call
from foldframe.audit.fixes.aim import Aim
from foldframe.audit.fixes.on_engines import are_too_many, key_of_rows
from foldframe.audit.fixes.schemes import Shape, Style, scheme_for
from foldframe.audit.request import Request


@dataclass(frozen=True)
class Resplit:
    """`calls` make the assignments in `names`, and `arguments` then check them."""

    calls: Sequence[Call]
    names: Sequence[str]
    arguments: Arguments


def resplits(request: Request, aim: Aim, faulty: Sequence[Assignment]) -> Iterator[Resplit]:
    """The chains worth trying, plainest first. With nothing faulty, they add what is lacking."""
    catalog = request.catalog
    gone = set(with_dependants(catalog, [column.name for column in columns_in(faulty)]))
    if any(assignment.is_holdout for assignment in faulty):
        # Folds that were made before a hold-out would include its rows.
        folds = (a for a in [*catalog.all(), *request.assignments] if not a.is_holdout)
        gone |= {column.name for column in columns_in(folds)}
    redone = [a for a in request.assignments if a.columns[0].name in gone]
    redone.sort(key=lambda assignment: (not assignment.is_holdout, assignment.is_inner))
    dropped = [a for a in [*redone, *catalog.all()] if a.columns[0].name in gone]
    # A sample has only roughly the shares of the whole table.
    whole = {a.name: a for a in request.callers.assignments} if request.is_on_engine else {}
    shapes = [Shape.of(whole.get(assignment.name, assignment)) for assignment in redone]
    if not shapes:
        shapes = [Shape("fold")] if request.assignments else [Shape("holdout"), Shape("fold")]
    styles = _styles(request, aim)
    if request.is_on_engine and not aim.is_by_nearness:
        styles = _without_positions(request, aim, styles)
    for style in styles:
        chain = _Chain(request, aim, dropped, style)
        yield chain.of(shapes[-1:] if style.is_crossed else shapes)


def _styles(request: Request, aim: Aim) -> Iterator[Style]:
    given, groups = aim.arguments, aim.groups
    is_named = len(groups) == len(request.origin.groups if request.origin else request.groups)
    # A row without a suspected key is taken for a unit of its own, so that it is not lost.
    ways = (None, "skip") if is_named or aim.time is not None else (None, "separate", "skip")
    keys = [(groups, missing) for missing in ways]
    if aim.copies and aim.time is None:
        with_copies = [
            ([*groups, aim.copies], missing) for missing in (None, "separate", "together")
        ]
        keys = [*keys[:1], *with_copies] if groups else with_copies
    is_purged = given.order == "purged"
    orders = ([False, True] if groups else [True, False]) if is_purged else [False]
    for fewest, purges, (own, missing) in product((False, True), orders, keys):
        yield Style(own, purges, fewest, missing)
        if given.apart is not None and given.stratify is None and given.target is not None:
            # A target that goes with the place can be balanced only by cutting everywhere.
            yield Style(own, purges, fewest, missing, is_stratified=False)
    if aim.time is None and given.apart is None and any(key.is_either for key in groups):
        # Pairs mostly link all the rows, and only leaving some out can part them.
        for fewest, missing in product((False, True), (None, "skip")):
            yield Style(groups, False, fewest, missing, is_crossed=True)


def _without_positions(request: Request, aim: Aim, styles: Iterable[Style]) -> Iterator[Style]:
    """An engine splits by a key or by time. A sample may lack the table's few missing values."""
    is_sampled, seen = request.n_rows != request.callers.n_rows, list[Style]()
    rows = cache(lambda: key_of_rows(request))
    for style in styles:
        if not style.groups and aim.time is None:
            if not (key := rows()):
                continue
            style = replace(style, groups=[key])
        if style.missing == "separate" or (is_sampled and style.missing is None):
            style = replace(style, missing="together" if aim.time is None else "skip")
        is_hashed = aim.time is None and are_too_many(request, style.groups)
        for own in [replace(style, is_hashed=True), style] if is_hashed else [style]:
            if own not in seen:
                seen.append(own)
                yield own


class _Chain:
    """Names the new columns, so that they take the place of the `dropped` ones."""

    def __init__(
        self, request: Request, aim: Aim, dropped: Sequence[Assignment], style: Style
    ) -> None:
        self._request, self._aim, self._dropped, self._style = request, aim, dropped, style
        self._gone = {column.name for column in columns_in(dropped)}
        staying = (a for a in request.catalog.all() if a.columns[0].name not in self._gone)
        self._taken = {assignment.name.removesuffix("_*") for assignment in staying}
        self._taken |= {str(name) for name in request.table.names if name not in self._gone}
        self._new_names: dict[str, str] = {}
        self._made: list[str] = []

    def of(self, shapes: Sequence[Shape]) -> Resplit:
        request, given = self._request, self._aim.arguments
        is_kept = given.within is not AUTO and given.within is not None
        is_kept = is_kept and self._gone.isdisjoint(
            request.catalog.names_in("within", given.within)
        )
        given = replace(
            given,
            within=given.within if is_kept or given.within is None else AUTO,
            roles=given.roles if request.catalog.needs_roles(self._gone) else None,
        )
        calls = [self._call(shape, given, is_kept) for shape in shapes]
        if self._dropped:
            is_in_place = self._are_replaced_anyway(shapes[0].assignment)
            overwrite = True if is_in_place else list(dict.fromkeys(map(_address, self._dropped)))
            calls[0] = replace(calls[0], options={**calls[0].options, "overwrite": overwrite})
        staying = [a for a in request.assignments if a.columns[0].name not in self._gone]
        if staying or given.folds is not None:
            # Those that stay are as sound as they were.
            given = replace(given, folds=self._made[0] if len(self._made) == 1 else self._made)
        return Resplit(calls, [name.removesuffix("_*") for name in self._made], given)

    def _call(self, shape: Shape, given: Arguments, keeps_within: bool) -> Call:
        request, old = self._request, shape.assignment
        call, stem = scheme_for(shape, self._aim, self._style)
        options = {"ignore": given.ignore, "roles": given.roles}
        if old and old.is_inner:
            outer, stem = outer_of(request.catalog, old), "inner"
            options["within"] = (
                self._new_names.get(outer.name, outer.name) if outer else given.within
            )
        elif keeps_within:
            options["within"] = given.within
        prefix = old.parsed.prefix if old and old.parsed else ""
        # A colleague's `split` hold-out may stand beside our `split_0`, `split_1` …
        is_beside = stem == "split" and request.table.is_column(prefix + stem)
        if prefix + stem in self._taken and not is_beside:
            prefix, is_beside = f"{old.columns[0].name if old else 'new'}_", False
        self._taken.add(prefix + stem)
        self._made.append(
            f"{prefix}{stem}_*" if is_beside and prefix + stem not in self._gone else prefix + stem
        )
        if old:
            self._new_names[old.name] = self._made[-1]
        return replace(call, options={**call.options, **options, "prefix": prefix[:-1] or None})

    def _are_replaced_anyway(self, first: Assignment | None) -> bool:
        """Whether `overwrite=True` on the first call drops just these columns."""
        assert first is not None
        column, catalog = first.columns[0], self._request.catalog
        is_alike = first.is_inner or (column.kind == "fold") == first.name.endswith(
            ("fold", "inner")
        )
        if self._new_names[first.name] != first.name or not is_alike:
            return False
        if column.holdout or catalog.needs_roles(set()):
            return False
        return set(with_dependants(catalog, [c.name for c in first.columns])) >= self._gone


def _address(assignment: Assignment) -> Hashable:
    """What to call it in `folds=` or `overwrite=`."""
    return assignment.columns[0].name if len(assignment.columns) == 1 else assignment.name
