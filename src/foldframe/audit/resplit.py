"""Chains of calls that would make an audited split again, in the same shape but soundly."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from foldframe.assignments.catalog import AUTO, Assignment, columns_in
from foldframe.assignments.columns import TEST, VALID
from foldframe.assignments.nesting import outer_of
from foldframe.assignments.replacing import with_dependants
from foldframe.audit.calls import Call
from foldframe.audit.request import Request
from foldframe.keys.key import Key, as_argument, combined

_MOST_WINDOWS = 20
_MOST_COPY_COLUMNS = 6


@dataclass(frozen=True)
class Resplit:
    """`calls` make the new columns, and `given` has the arguments that then check them."""

    calls: Sequence[Call]
    given: dict[str, Any]


@dataclass(frozen=True)
class _Style:
    """The choices that one chain makes for all its calls."""

    groups: Sequence[Key]
    is_purged: bool
    fewest_splits: bool
    missing: str | None
    is_crossed: bool = False


def resplits(request: Request, faulty: Sequence[Assignment]) -> Iterator[Resplit]:
    """The chains worth trying, the plainest first."""
    catalog, rule = request.catalog, request.rule
    gone = set(with_dependants(catalog, [column.name for column in columns_in(faulty)]))
    if any(assignment.is_holdout for assignment in faulty):
        # Folds that were made before a hold-out would include its rows.
        gone |= {
            c.name
            for a in [*catalog.all(), *request.assignments]
            if not a.is_holdout
            for c in a.columns
        }
    redone = [a for a in request.assignments if a.columns[0].name in gone]
    redone.sort(key=lambda assignment: (not assignment.is_holdout, assignment.is_inner))
    dropped = [a for a in [*redone, *catalog.all()] if a.columns[0].name in gone]

    keys, copies = [(request.groups, None), (request.groups, "skip")], request.duplicates
    if copies and not copies.chosen and len(copies.names) <= _MOST_COPY_COLUMNS:
        whole_row = combined(*copies.keys)
        keys += [([*request.groups, whole_row], missing) for missing in (None, "together")]
    orders = (
        [False]
        if not (rule and rule.purged)
        else [False, True]
        if request.groups
        else [True, False]
    )
    for fewest, is_purged, (groups, missing) in product((False, True), orders, keys):
        yield _chain(request, redone, dropped, _Style(groups, is_purged, fewest, missing))
    if not rule and any(key.is_either for key in request.groups):
        # Pairs mostly link all the rows, and only leaving some out can part them.
        for fewest, missing in product((False, True), (None, "skip")):
            yield _chain(
                request, redone[-1:], dropped, _Style(request.groups, False, fewest, missing, True)
            )


def _chain(
    request: Request, redone: Sequence[Assignment], dropped: Sequence[Assignment], style: _Style
) -> Resplit:
    gone = {column.name for column in columns_in(dropped)}
    taken = {
        a.name.removesuffix("_*") for a in request.catalog.all() if a.columns[0].name not in gone
    }
    taken |= {str(name) for name in request.table.names if name not in gone}
    given, calls, new_names = dict(request.given), list[Call](), dict[str, str]()
    is_kept = given["within"] is not AUTO and given["within"] is not None
    is_kept = is_kept and gone.isdisjoint(request.catalog.names_in("within", given["within"]))
    given["within"] = given["within"] if is_kept or given["within"] is None else AUTO
    shared = {
        "ignore": given["ignore"],
        "roles": given["roles"] if request.catalog.needs_roles(gone) else None,
    }

    for assignment in redone:
        call, stem = _scheme(request, assignment, style)
        options = dict(shared)
        if assignment.is_inner:
            outer, stem = outer_of(request.catalog, assignment), "inner"
            options["within"] = new_names.get(outer.name, outer.name) if outer else given["within"]
        elif is_kept:
            options["within"] = given["within"]
        prefix = assignment.parsed.prefix if assignment.parsed else ""
        if prefix + stem in taken and not (
            stem == "split" and request.table.is_column(prefix + stem)
        ):
            prefix = f"{assignment.columns[0].name}_"
        taken.add(prefix + stem)
        new_names[assignment.name] = (
            prefix
            + stem
            + "_*"
            * (
                stem == "split"
                and request.table.is_column(prefix + stem)
                and prefix + stem not in gone
            )
        )
        options["prefix"] = prefix[:-1] or None
        calls.append(replace(call, options={**call.options, **options}))

    is_in_place = _are_replaced_anyway(request, redone[0], new_names, gone)
    overwrite = True if is_in_place else list(dict.fromkeys(map(_address, dropped)))
    calls[0] = replace(calls[0], options={**calls[0].options, "overwrite": overwrite})
    if given["folds"] is not None:
        given["folds"] = list(
            dict.fromkeys(
                new_names.get(a.name) or _address(a)
                for a in request.assignments
                if a.name in new_names or a.columns[0].name not in gone
            )
        )
    return Resplit(calls, given | shared)


def _are_replaced_anyway(
    request: Request, first: Assignment, new_names: dict[str, str], gone: set[Hashable]
) -> bool:
    """Whether `overwrite=True` on the first call drops just these columns."""
    column = first.columns[0]
    is_same = new_names[first.name] == first.name and (
        column.kind == "fold"
    ) == first.name.endswith(("fold", "inner"))
    is_same = is_same or (first.is_inner and new_names[first.name] == first.name)
    if not is_same or column.holdout or request.catalog.needs_roles(set()):
        return False
    return set(with_dependants(request.catalog, [c.name for c in first.columns])) >= gone


def _address(assignment: Assignment) -> Hashable:
    """What to call it in `folds=` or `overwrite=`."""
    return assignment.columns[0].name if len(assignment.columns) == 1 else assignment.name


def _scheme(request: Request, assignment: Assignment, style: _Style) -> tuple[Call, str]:
    """The call for one assignment, and the stem of the columns that it adds."""
    column, rule = assignment.columns[0], request.rule
    group, stratify = as_argument(style.groups), as_argument(request.classes)
    keys: dict[str, Any] = {"group": group, "stratify": stratify, "missing": style.missing}
    k = 2 if style.fewest_splits else 3 if assignment.is_inner else assignment.n_splits
    if rule:
        margin = rule.margin and rule.margin.given
        keys = {
            "label_end": rule.label_end,
            "by": rule.by,
            "group": group,
            "missing": style.missing,
        }
        keys["gap"] = None if rule.purged else margin
    apart = request.given["apart"]
    if assignment.is_holdout or not rule:
        keys["apart"] = apart
    keys["weight"] = None if rule and not assignment.is_holdout else request.counting.weight
    keys["train_only"] = request.counting.train_only
    stem = "fold" if apart is None and keys["train_only"] is None else "split"
    if style.is_crossed and not rule:
        return Call("crossed", [group], {"k": min(max(k, 2), 3), "missing": style.missing}), "split"
    if assignment.is_holdout:
        shares = column.counts[[TEST, VALID]] / max(1, column.counts[:-1].sum())
        test, *valid = [float(f"{s:.2g}") for s in shares if 0 < s < 0.99 and column.counts[0]] or [
            0.2
        ]
        sizes = {"valid": valid[0] if valid else None, "time": rule and rule.time}
        return Call("holdout", [test], sizes | keys), "set"
    if rule:
        k = k if 2 <= k <= _MOST_WINDOWS else 5
        if style.is_purged:
            keys = {"label_end": rule.label_end, "embargo": margin, "missing": style.missing}
        return Call(
            "purged" if style.is_purged else "expanding", [rule.time], {"k": k, **keys}
        ), "split"
    if column.kind == "role" and not assignment.is_inner:
        return Call(
            "bootstrap"
            if column.draws and stem == "fold" and not keys["weight"]
            else "monte_carlo",
            [assignment.n_splits],
            keys,
        ), "split"
    if (
        group is not None
        and not assignment.is_inner
        and (column.counts[column.validating] == 1).all()
    ):
        del keys["stratify"], keys["weight"]
        return Call("leave_one_out", [], keys), stem
    repeats = 1 if style.fewest_splits or assignment.is_inner else len(assignment.columns)
    options = {**keys, "repeats": repeats if repeats > 1 else None}
    return Call("kfold", [max(2, k // repeats)], options), stem
