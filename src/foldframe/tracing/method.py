"""`trace`: its arguments, and its report."""

from collections.abc import Callable, Hashable, Sequence
from importlib.metadata import version
from typing import Any

from foldframe import arguments
from foldframe.assignments.catalog import Folds
from foldframe.assignments.roles import Roles
from foldframe.audit.calls import as_code
from foldframe.audit.finding import Finding
from foldframe.audit.report.contents import Contents
from foldframe.audit.report.report import Report
from foldframe.backends.computed import Columns
from foldframe.backends.dispatch import FrameMethods
from foldframe.errors import FoldframeError, brief
from foldframe.keys.key import Keys
from foldframe.progress import progress_bar
from foldframe.time.lengths import LengthLike
from foldframe.tracing.alterations import Alterations
from foldframe.tracing.runner import Runner
from foldframe.tracing.setting import Setting
from foldframe.tracing.tracer import Tracer
from foldframe.tracing.wording import BEYOND_RUNS


class TraceMethod[Frame](FrameMethods[Frame]):
    """The method of `.cv` that finds the leaks in wrangling code."""

    def trace(
        self,
        prepare: Callable[..., Any],
        folds: Folds = None,
        *,
        target: Hashable | Sequence[Hashable] = None,
        time: Hashable = None,
        gap: LengthLike | None = None,
        by: Keys = None,
        group: Keys = None,
        key: Keys = None,
        labels: Hashable | Sequence[Hashable] = None,
        sample: int = 100_000,
        seed: int = 0,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Report[Frame]:
        """Find the outputs of a function that depend on held-out rows, their targets or the future.

        It runs the function on altered copies of this frame, about a dozen times and at most 64,
        so the function should not write files.

        Args:
            prepare: Your wrangling: from a frame to a frame, or from `(train, valid)` to two.
            folds: The assignment to probe: its first split, or with `time` its last. A frame with
                no split is probed on a seeded hold-out.
            target: The column that a model will predict, or a list of them.
            time: When each row was observed. No output may then depend on later rows.
            gap: Targets up to this long before a row's time are not known yet.
            by: The columns that name each series. They are never altered.
            group: The columns that name units. Held-out ones may be renamed, but are never merged
                or parted.
            key: The columns that match output rows to input rows. It is needed only where the
                function changes what a row stands for, as an aggregate does.
            labels: Outputs that are meant to come from the target. They are not judged.
            sample: Past so many rows, it takes whole groups, or an unbroken stretch of time.
            seed: For the sample, the hold-out and the alterations.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            A `Report`, with each output's worst finding. Each failure has a `witness`.

        Raises:
            FoldframeError: An argument is unsound. What the function raises on this frame is
                passed on as it is.

        Examples:
            >>> sales = pl.DataFrame({"shop": list("abcd") * 10, "won": [0, 1, 1, 0, 1] * 8})
            >>> def prepare(rows):
            ...     return rows.with_columns(rate=pl.col("won").mean().over("shop"))
            >>> finding = sales.cv.holdout().cv.trace(prepare, target="won").findings[0]
            >>> finding.subject, finding.check, finding.status
            ('rate', 'own_target', 'fail')
        """
        given = arguments.given(locals())
        with progress_bar(None, "run", title="Tracing") as bar:
            runner = Runner(prepare, bar.update)
            setting = Setting.of(self._frame, folds, given)
            findings = Tracer(runner, Alterations(setting), _names(labels)).findings()
        shown = {
            name: _code(value)
            for name, value in given.items()
            if value is not None and (name, value) not in (("sample", 100_000), ("seed", 0))
        }
        contents = Contents(
            setting.table.height,
            _assignments(setting),
            [*findings, *_scope(setting)],
            BEYOND_RUNS,
            provenance={
                "version": version("foldframe"),
                "call": "trace",
                "arguments": shown,
                "digest": None,
            },
            runs=runner.runs,
        )
        return Report(contents, build=setting.table.select([]).build)


def _names(labels: Any) -> list[Hashable]:
    names = [] if labels is None else list(labels) if isinstance(labels, list | tuple) else [labels]
    if not all(isinstance(name, str | int | tuple) for name in names):
        raise FoldframeError(f"labels={brief(labels)} must name outputs of the function.")
    return names


def _code(value: Any) -> str:
    return (
        str(getattr(value, "__name__", type(value).__name__)) if callable(value) else as_code(value)
    )


def _assignments(setting: Setting) -> list[dict[str, Any]]:
    if setting.split is None:
        return []
    column = setting.split.column
    return [
        {
            "name": setting.assignment,
            "kind": column.kind,
            "columns": [str(column.name)],
            "splits": 1,
        }
    ]


def _scope(setting: Setting) -> list[Finding]:
    """What was probed, where that is not simply the frame's one split."""
    said = []
    if setting.split is None:
        how = "the latest rows" if setting.timing else "a seeded draw"
        said.append(f"The frame has no split, so {how} of a fifth were held out.")
    elif setting.split.column.kind != "holdout":
        said.append(f"Of the splits, only {setting.split.name} was probed.")
    if setting.is_sampled:
        how = (
            "an unbroken stretch of time"
            if setting.timing
            else "whole groups"
            if setting.groups or setting.series
            else "a seeded sample"
        )
        said.append(f"It ran on {len(setting.rows):,} rows: {how}.")
    return [Finding("scope", "note", " ".join(said), setting.assignment)] if said else []
