"""Labels that depend on a row's key alone. The formula is frozen: users store its results."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Unpack, cast

import narwhals as nw

from foldframe import arguments
from foldframe.arrays import code_type, gather
from foldframe.errors import FoldframeError, brief
from foldframe.frames.columns import ROLES
from foldframe.frames.digest import digest_each
from foldframe.frames.dispatch import Bound, Frame
from foldframe.frames.engine import KEY_TEXT, EngineTable
from foldframe.frames.groups import group_texts
from foldframe.frames.keys import Key, Keys
from foldframe.frames.table import Table, own_name, value_alias
from foldframe.schemes.job import Job
from foldframe.schemes.options import Options
from foldframe.schemes.sample import missing_error, no_rows_error

_MOST_FOLDS = 1_000_000
_SALTED, _DIGEST = own_name("salted"), own_name("digest")


class HashedScheme(Bound[Frame]):
    def hashed(
        self,
        key: Keys,
        k: int | None = None,
        *,
        test: float | None = None,
        seed: int = 0,
        **options: Unpack[Options],
    ) -> Frame:
        """Add `fold`, or `set` with `test=`, from a hash of the key: a label never changes.

        Rows can come and go, in any engine, and every key keeps its label. Sizes are right only on
        average. The manual gives the SQL that reproduces it.

        Args:
            key: A column of whole numbers, text or dates, or `ff.combined` of several.
            k: The number of folds; 5 unless `test` is given.
            test: Make a hold-out with this share of the keys.
            seed: Another seed gives unrelated labels.
            **options: `prefix`, `overwrite`, `within`, `missing`, `roles` and `ignore`.

        Examples:
            >>> users = pl.DataFrame({"user": ["ann", "bob", "ANN "]})
            >>> users.cv.hashed("user", k=10)["fold"].to_list()
            [3, 5, 3]
        """
        arguments.required("hashed", key=key)
        roles, label = _formula(k, test)
        job = Job(self._frame, "hashed", "set" if roles else "fold", options, seed=seed, group=key)
        if len(job.request.group) > 1 or isinstance(key, list):
            raise FoldframeError(
                f"key={brief(key)} cannot be a list: new rows could link old ones and move them. "
                "Name one column, or make one key of several with ff.combined(...)."
            )
        if job.request.missing == "separate":
            raise FoldframeError(
                "missing='separate' cannot be used in hashed: a row without a key has nothing to "
                "hash. Use missing='together' or 'skip'."
            )
        (parsed,) = job.request.group
        _refuse_unstable(job.table, parsed)
        if isinstance(job.table, EngineTable):
            return cast(Frame, _in_engine(job, job.table, parsed, label, roles))
        for sample in job.samples():
            (name,) = job.column_names(sample)
            texts = group_texts(sample.rows, parsed, sample.groups).fill_null("")
            labels = label(digest_each(_salt(job, name) + texts)).astype(code_type(k or 5))
            job.write(sample, name, gather(labels, sample.groups.codes), roles)
        return cast(Frame, job.finish())


def _formula(k: Any, test: Any) -> tuple[tuple[str, ...] | None, Callable[[Any], Any]]:
    """The roles, and the label for a 32-bit digest, as an array or an expression."""
    if test is None:
        folds = 5 if k is None else arguments.whole("k", k, 2, _MOST_FOLDS)
        return None, lambda digest: digest * folds // 2**32
    arguments.refuse("with test=. Call hashed once for the hold-out and once for the folds", k=k)
    if not (arguments.is_number(test) and 0 < test < 1):
        raise FoldframeError(
            f"test={brief(test)} must be a share between 0 and 1. A hash cannot hit a count."
        )
    return ("train", "test"), lambda digest: digest < math.ceil(float(test) * 2**32)


def _salt(job: Job, name: str) -> str:
    return f"{job.seed}:{name}:"


def _refuse_unstable(table: Table, key: Key) -> None:
    """Refuse keys whose text could differ from one engine or file format to the next."""
    for name in key.columns:
        table.refuse_nested([name])
        dtype = table.dtype(name)
        problem = None
        if dtype in (nw.Datetime, nw.Duration, nw.Time, nw.Binary):
            problem = f"{str(dtype).split('(')[0].lower()} values, which engines write differently"
        elif dtype.is_float() or dtype == nw.Decimal:
            value = nw.col(value_alias(0))
            size = value.cast(nw.Float64).abs()
            flaws = table.view([name], []).select(
                fractions=(value != value.floor()).cast(nw.Int32), size=size
            )
            fractions, largest = table.fetch(flaws.select(nw.all().max())).row(0)
            if fractions:
                problem = "fractions, which engines write differently"
            elif dtype.is_float() and (largest or 0) > 2 ** (24 if dtype == nw.Float32 else 53):
                problem = "floats too large to have kept every digit of the ID"
        if problem:
            raise FoldframeError(
                f"key={name!r} holds {problem}, so its labels would not be stable. "
                "Use a column of whole numbers, text or dates."
            )


def _in_engine(
    job: Job,
    table: EngineTable,
    key: Key,
    label: Callable[[Any], Any],
    roles: tuple[str, ...] | None,
) -> Any:
    frame, scopes = table.with_texts(key), job.scopes()
    text, always = nw.col(KEY_TEXT), nw.col(KEY_TEXT).is_null() | nw.lit(True)
    in_play = [scope.condition(table.read) if scope.splits else always for scope in scopes]
    may_lack = nw.lit(job.request.missing == "together")
    flags = {"lacking": nw.any_horizontal(in_play, ignore_nulls=True) & text.is_null()}
    flags |= {f"n{i}": playing & (~text.is_null() | may_lack) for i, playing in enumerate(in_play)}
    counts = frame.select(**{name: flag.cast(nw.Int64) for name, flag in flags.items()})
    rows, missing, *labelled = table.fetch(counts.select(nw.len(), nw.all().sum())).row(0)
    if not rows:
        raise table.empty_error()
    if missing and job.request.missing == "error":
        raise missing_error(f"group={key!r}", "key", int(missing))
    if not all(labelled):
        raise no_rows_error(scopes[labelled.index(0)].name)
    if job.request.missing == "together":
        text = text.fill_null("")

    added = {own_name(f"new{index}"): scope.name for index, scope in enumerate(scopes)}
    for (alias, name), playing in zip(added.items(), in_play, strict=True):
        salted = nw.when(playing).then(nw.concat_str(nw.lit(_salt(job, name)), text))
        frame = table.with_digest(frame.with_columns(salted.alias(_SALTED)), _SALTED, _DIGEST)
        codes = label(nw.col(_DIGEST)).cast(nw.Int32)
        frame = frame.with_columns(table.label(codes, roles).alias(alias)).drop(_DIGEST)
    restated = {own_name(f"old{index}"): name for index, name in enumerate(job.restated)}
    for alias, holdout in zip(restated, job.restated.values(), strict=True):
        frame = frame.with_columns(table.label(table.read(holdout), ROLES).alias(alias))
    return table.without(job.colliding(list(added.values()))).restore(frame, restated | added)
