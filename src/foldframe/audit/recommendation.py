"""The chain that would split a table soundly, given what `audit` suspects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

from foldframe.assignments.catalog import columns_in
from foldframe.assignments.columns import TRAIN
from foldframe.audit.calls import Call
from foldframe.audit.checks import failures
from foldframe.audit.checks.suspect_group import key_of, twin_keys
from foldframe.audit.remedies import MOST_TRIED_ROWS, chained, unlabelled
from foldframe.audit.request import Request
from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, LimitError, NeedsPositionsError, silenced
from foldframe.keys.key import Key, as_argument, columns_of
from foldframe.keys.nearness import Nearness

# A side that groups leave with less than this share of its rows is not worth recommending.
_LEAST_SIDE = 0.02
_LEAST_KEPT = 0.4


@dataclass(frozen=True)
class Recommender:
    """Tries chains that keep every suspect apart, and then ones that give up the weakest."""

    request: Request
    cv: Callable[[Any], Any]

    @cached_property
    def _keys(self) -> list[Key]:
        suspected = (key_of(self.request, entity) for entity in self.request.suspects.entities)
        twins = twin_keys(self.request)
        alone = (key for key in suspected if key.columns[0] not in columns_of(twins))
        return list(dict.fromkeys([*self.request.groups, *twins, *alone]))

    @cached_property
    def _nearness(self) -> list[tuple[list[Key], Key | None]]:
        """Keys to add to `group=`, and an `apart=`: all that was found first, then less of it."""
        closeness, named = self.request.closeness, self.request.given["apart"]
        if not isinstance(self.request.table, MemoryTable):
            return [([], named)]

        def known(rule: Nearness) -> Key:
            return closeness.near(rule).key if closeness.is_whole else rule.key

        copies = []
        for rule in closeness.contents:
            with suppress(LimitError):
                copies += [known(rule)] * bool(closeness.linked_rows(rule))
        places = [known(place.rule) for place in closeness.places if place.matters]
        buffers = [named] if named else [*places[:1], None]
        options = [
            (keys, apart) for apart in buffers for keys in ([copies, []] if copies else [[]])
        ]
        if copies and not named:
            # Copies that chain into one giant group can still be cut apart.
            options.insert(-1, ([], copies[0]))
        return options

    def text(self) -> str | None:
        request = self.request
        with silenced():
            for (keys, time), (linked, apart) in product(self._aims(), self._nearness):
                for calls in self._chains([*keys, *linked], time, apart):
                    with suppress(FoldframeError):
                        text = f"df{chained(calls)}"
                        if request.n_rows <= MOST_TRIED_ROWS:
                            text += self._after_trying(calls)
                        return text
        return None

    def _aims(self) -> Iterator[tuple[Sequence[Key], Any]]:
        """What to keep apart: all of it first. What the user named is never given up."""
        request, named = self.request, len(self.request.groups)
        times = (
            [request.rule.time]
            if request.rule
            else [*(t.name for t in request.suspects.times[:1]), None]
        )
        optional = self._keys[named:]
        for size in range(len(optional), -1, -1):
            for keys in combinations(optional, size):
                # Giving up the strongest suspect comes after giving up time.
                if not optional or not keys or keys[0] == optional[0]:
                    yield from (([*request.groups, *keys], time) for time in times)

    def _chains(self, keys: Sequence[Key], time: Any, apart: Key | None) -> Iterator[list[Call]]:
        request, given = self.request, self.request.given
        group, stratify = as_argument(keys), as_argument(request.classes)
        # Windows take no buffer, so only one that was named is worth a repair afterwards.
        if time is not None and apart is not None and not request.apart:
            return
        for missing in (None, "separate", "skip") if time is None else (None, "skip"):
            shared = {"missing": missing, "ignore": given["ignore"]}
            if time is not None:
                options = {
                    "gap": given["gap"],
                    "label_end": given["label_end"],
                    "by": given["by"],
                    "train_only": given["train_only"],
                    "group": group,
                    **shared,
                }
                shapes = [
                    [
                        Call("holdout", [0.2], {"time": time, **options}),
                        Call("expanding", [time], {"k": k, **options}),
                    ]
                    for k in (5, 2)
                ]
            else:
                options = {"group": group, "stratify": stratify, "apart": apart, **shared}
                options |= {name: given[name] for name in ("weight", "train_only")}
                # A target that goes with the place can be balanced only by cutting everywhere.
                plain = [options | {"stratify": given["stratify"]}] * bool(apart and stratify)
                shapes = [
                    [Call("holdout", [0.2], each), Call("kfold", [k], each)]
                    for k in (5, 3)
                    for each in (options, *plain)
                ]
                shapes += [
                    [Call("crossed", [group], {"k": k, **shared})]
                    for k in (3, 2)
                    if (len(keys) > 1 or any(key.is_either for key in keys)) and apart is None
                ]
            yield from (self._in_place_of_the_old(calls, group, time, apart) for calls in shapes)

    def _in_place_of_the_old(
        self, calls: list[Call], group: Any, time: Any, apart: Key | None
    ) -> list[Call]:
        request = self.request
        old = [*request.assignments, *request.catalog.all()]
        if unlabelled(request, request.comparable):
            # A side without labels must stay where it is, so it is mended rather than drawn again.
            old = [assignment for assignment in old if not assignment.is_holdout]
            asked = {
                "group": group,
                "apart": apart,
                "time": time,
                "duplicates": bool(request.duplicates) or None,
            }
            told = {name: request.given[name] for name in ("folds", "roles", "ignore")}
            calls = [_Repair("check", [], told | asked), calls[-1]]
        names = list(dict.fromkeys(str(column.name) for column in columns_in(old)))
        names = list(dict.fromkeys(a.name for a in old)) if len(names) > 4 else names
        first = next(place for place, call in enumerate(calls) if not isinstance(call, _Repair))
        calls[first] = replace(
            calls[first], options={**calls[first].options, "overwrite": names or None}
        )
        return calls

    def _after_trying(self, calls: Sequence[Call]) -> str:
        """What must follow the calls for no copy to cross. Raises if they give no sound split."""
        frame = self.request.table.native
        try:
            for call in calls:
                frame = call.run(self.cv(frame))
        except NeedsPositionsError:
            return ""
        given = {
            **self.request.given,
            "folds": None,
            "roles": None,
            "stratify": None,
            "tolerance": None,
            "weight": None,
        }
        request = Request.of(frame, given, is_users=False)
        for column in columns_in(request.assignments):
            sizes = column.counts[column.sides]
            if sizes.min() < _LEAST_SIDE * sizes.sum() or (
                column.kind == "fold" and sizes.max() > 0.6 * sizes.sum()
            ):
                raise FoldframeError("The sides are too uneven.")
        held_out = [a.columns[0] for a in request.assignments if a.is_holdout]
        pool = min((column.counts[TRAIN] for column in held_out), default=request.n_rows)
        for assignment in request.assignments:
            # Early windows are short by design, so the fullest split is the one to judge.
            kept = max(column.counts[:-1].sum() for column in assignment.columns)
            if kept < _LEAST_KEPT * (request.n_rows if assignment.is_holdout else pool):
                raise FoldframeError("Too many rows are on no side.")
        failed = {finding.check for finding in failures(request)}
        if failed - {"duplicates", "apart"}:
            raise FoldframeError("A check that was named still fails.")
        if not failed:
            return ""
        mending = _Repair(
            "audit", [], {name: given[name] for name in ("target", "apart", "ignore")}
        )
        mending.run(self.cv(frame))
        return str(mending)


class _Repair(Call):
    """A check, and the repair of what it finds."""

    def run(self, cv: Any) -> Any:
        return super().run(cv).repair()

    def __str__(self) -> str:
        return f"{super().__str__()}.repair()"
