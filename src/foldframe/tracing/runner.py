"""Calls the user's function on variants, each time from the same state."""

import inspect
import random
from annotationlib import Format
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import polars as pl

from foldframe.arrays import Array
from foldframe.backends.rebuilding import FIRST_MARK, MARK_COLUMN, Mark
from foldframe.errors import FoldframeError, brief
from foldframe.tracing.outputs import Output, comparable
from foldframe.tracing.variant import Variant


class NoFrame(Exception):
    """The function returned something else, which is this exception's one argument."""


def takes_two_frames(prepare: Any) -> bool:
    if not callable(prepare):
        raise FoldframeError(
            f"prepare={brief(prepare)} must be a function from a frame to a frame, or from "
            "(train, valid) to two frames."
        )
    try:
        signature = inspect.signature(prepare, annotation_format=Format.STRING)
    except ValueError:
        return False
    for count in (1, 2):
        with suppress(TypeError):
            signature.bind(*range(count))
            return count == 2
    raise FoldframeError(
        f"prepare takes {signature}, but is given one frame, or train and valid. Set its other "
        "arguments with functools.partial or a lambda."
    )


class Runner:
    """`runs` counts the calls, and `on_run` hears of each."""

    def __init__(self, prepare: Callable[..., Any], on_run: Callable[[], object]) -> None:
        self._prepare, self.is_paired, self._on_run = prepare, takes_two_frames(prepare), on_run
        self.runs = 0

    def sides(self, variant: Variant) -> list[Array]:
        """The places of the rows in each frame that the function gets."""
        setting = variant.setting
        if not self.is_paired:
            return [np.arange(len(variant))]
        return [np.flatnonzero(variant.of(side)) for side in (setting.trains, setting.validates)]

    def run(self, variant: Variant, mark: Mark | None = None) -> Output:
        """It raises what the function does."""
        frames = []
        for places in self.sides(variant):
            own = variant.taking(places) if self.is_paired else variant
            marks = (mark, places) if mark else None
            frames.append(variant.setting.rebuilder.build(own.rows, own.picks, marks))
        self.runs += 1
        self._on_run()
        with _generators_rewound():
            result = self._prepare(*frames)
            results = result if self.is_paired and isinstance(result, tuple | list) else [result]
            read = list(filter(None, map(variant.setting.rebuilder.read, results)))
        if not len(frames) == len(results) == len(read):
            raise NoFrame(result)
        return _joined(variant, read, mark)


@contextmanager
def _generators_rewound() -> Iterator[None]:
    """So every run draws the same numbers, and the caller's next draw is as it would have been."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def _joined(
    variant: Variant,
    read: list[tuple[dict[Hashable, pl.Series], pl.Series | None]],
    mark: Mark | None,
) -> Output:
    carried = [
        index if mark == "index" else columns.pop(MARK_COLUMN, None) for columns, index in read
    ]
    frames = [columns for columns, _ in read]
    sizes = tuple(max(map(len, columns.values()), default=0) for columns in frames)
    columns = frames[0]
    if len(frames) > 1:
        columns = {
            name: pl.concat(
                comparable(
                    *(
                        own.get(name, pl.repeat(None, size, eager=True))
                        for own, size in zip(frames, sizes, strict=True)
                    )
                )
            )
            for name in {**frames[0], **frames[1]}
        }
    marks = None
    if mark and all(own is not None and own.dtype.is_numeric() for own in carried):
        numbers = np.concatenate(
            [own.cast(pl.Float64).to_numpy() for own in carried if own is not None]
        )
        numbers -= FIRST_MARK
        is_mark = (numbers >= 0) & (numbers < len(variant)) & (numbers == np.floor(numbers))
        marks = np.where(is_mark, numbers, -1).astype(np.int64)
    return Output(variant, columns, sizes, tuple(map(frozenset, frames)), marks)
