"""The scheme that makes one assignment of a given shape, so as to achieve an aim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TEST, TRAIN, VALID, Kind
from foldframe.assignments.names import stem_of_folds
from foldframe.audit.calls import Call
from foldframe.audit.fixes.aim import Aim
from foldframe.keys.distances import Distances
from foldframe.keys.key import Key, as_argument

_USUAL_K, _USUAL_INNER_K, _USUAL_TEST = 5, 3, 0.2
_MOST_WINDOWS = 20


@dataclass(frozen=True)
class Shape:
    """What to keep of an `assignment` that is made again; or the usual sizes, for a new one."""

    kind: Kind
    assignment: Assignment | None = None

    @classmethod
    def of(cls, assignment: Assignment) -> Shape:
        return cls(assignment.columns[0].kind, assignment)

    @property
    def is_inner(self) -> bool:
        return self.assignment is not None and self.assignment.is_inner

    @property
    def splits(self) -> int:
        if self.assignment is None:
            return _USUAL_K
        if not self.is_inner:
            return self.assignment.n_splits
        first = self.assignment.columns[0]
        return len(first.validating) if self.kind == "fold" else _USUAL_INNER_K

    @property
    def shares(self) -> list[float]:
        """Of the sides that do not train, the last first."""
        if self.assignment is None or not (counts := self.assignment.columns[0].counts)[TRAIN]:
            return [_USUAL_TEST]
        shares = counts[[TEST, VALID]] / (rows := counts[:-1].sum())
        # In a small table, a fifth is not quite a whole number of rows.
        round_shares = np.round(shares * 20) / 20
        shares = np.where(np.abs(round_shares - shares) * rows < 0.75, round_shares, shares)
        return [float(f"{share:.2g}") for share in shares if 0 < share < 0.99] or [_USUAL_TEST]


@dataclass(frozen=True)
class Style:
    """The choices that one chain makes for all its calls."""

    groups: Sequence[Key]
    is_purged: bool
    fewest_splits: bool
    missing: str | None
    is_crossed: bool = False
    is_stratified: bool = True
    is_hashed: bool = False


def scheme_for(shape: Shape, aim: Aim, style: Style) -> tuple[Call, str]:
    """The call, and the stem of the columns that it adds."""
    given, group = aim.arguments, as_argument(style.groups)
    k = 2 if style.fewest_splits else shape.splits
    is_hashed = style.is_hashed and given.apart is None
    if style.is_crossed:
        # A hold-out is one split, but two of these would train on only a quarter of the rows.
        k = _USUAL_K if shape.kind == "holdout" else min(max(k, 2), _USUAL_K)
        return Call("crossed", [group], {"k": k, "missing": style.missing}), "split"
    if is_hashed and shape.kind == "fold":
        return Call("hashed", [group, max(2, k)], {"missing": style.missing}), "fold"
    if is_hashed and shape.kind == "holdout" and len(shape.shares) == 1:
        return Call("hashed", [group], {"test": shape.shares[0], "missing": style.missing}), "set"
    keys: dict[str, Any] = {"group": group, "missing": style.missing}
    if aim.request.linking and shape.kind == "holdout":
        keys["by"] = aim.request.linking
    if aim.time is None:
        keys["stratify"] = as_argument(aim.request.classes) if style.is_stratified else None
    else:
        keys = {
            "label_end": given.label_end,
            "by": given.by,
            **keys,
            "gap": given.gap,
            "zone": given.zone,
        }
    if given.matched and shape.kind != "holdout" and aim.time is None:
        return _matched(given.matched, {"k": max(2, k), **keys}), "fold"
    if shape.kind == "holdout" or aim.time is None:
        keys |= {"apart": given.apart, "weight": given.weight}
    keys["train_only"] = given.train_only
    if shape.kind == "holdout":
        test, *valid = shape.shares
        return Call(
            "holdout", [test], {"valid": next(iter(valid), None), "time": aim.time, **keys}
        ), "set"
    if aim.time is None:
        return _in_no_order(shape, style, k, keys)
    k = k if 2 <= k <= _MOST_WINDOWS else _USUAL_K
    if not style.is_purged:
        return Call("expanding", [aim.time], {"k": k, **keys}), "split"
    options = {"label_end": given.label_end, "embargo": given.embargo, "missing": style.missing}
    return Call(
        "purged", [aim.time], {"k": k, **options, "by": given.by, "zone": given.zone}
    ), "split"


def _matched(rule: Distances, options: dict[str, Any]) -> Call:
    columns, options = rule.coordinates.columns, {"to": rule.to, "scale": rule.scale, **options}
    if rule.coordinates.on_globe:
        return Call("matched", [], {"lon": columns[0], "lat": columns[1], **options})
    return Call("matched", columns, options)


def _in_no_order(shape: Shape, style: Style, k: int, keys: dict[str, Any]) -> tuple[Call, str]:
    stem = stem_of_folds(keys["apart"], keys["train_only"])
    old = None if shape.is_inner else shape.assignment
    if old is None:
        return Call("kfold", [max(2, k)], keys), stem
    column = old.columns[0]
    if shape.kind == "role":
        if column.draws and stem == "fold" and not keys["weight"]:
            return Call("bootstrap", [old.n_splits], keys), "split"
        share = float(f"{column.counts[VALID] / max(1, column.counts[:-1].sum()):.2g}")
        valid = {"valid": share} if 0 < share < 0.99 and share != _USUAL_TEST else {}
        return Call("monte_carlo", [old.n_splits], valid | keys), "split"
    if keys["group"] is not None and (column.counts[column.validating] == 1).all():
        return Call("leave_one_out", [], keys | {"stratify": None, "weight": None}), stem
    repeats = 1 if style.fewest_splits else len(old.columns)
    return Call(
        "kfold", [max(2, k // repeats)], keys | {"repeats": repeats if repeats > 1 else None}
    ), stem
