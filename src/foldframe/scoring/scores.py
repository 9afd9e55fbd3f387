"""The result of `evaluate`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from foldframe.backends.memory_table import MemoryTable
from foldframe.display import html, text
from foldframe.errors import FoldframeError, counted, require_extra
from foldframe.scoring.results import Results, merits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_SHOWN = 10


class Scores:
    """The scores of `evaluate`. Single numbers are for the first metric and the chosen model.

    Attributes:
        metric: The name of the metric that decides.
        mean: The mean validation score; for pooled predictions, their one score.
        std: The standard deviation over the splits, divided by k. None for pooled predictions.
        test: The score on the hold-out's test rows, or None without any.
        final: `test - alpha * std`, or None without test rows.
        best_model: The chosen model's name.
        best_params: The chosen setting. In nested CV, the best over all the inner splits.
    """

    def __init__(
        self, table: MemoryTable, results: Results, refit: Callable[[], Any], model: Any
    ) -> None:
        self._blank, self._results = table.select([]), results
        self._height, self._refit, self._model = table.height, refit, model
        trial = results.reported
        self.metric = results.metrics[0]
        self.mean = trial.grades[0].mean if trial else None
        self.std = trial.grades[0].spread if trial else None
        self.test = results.test
        self.final = None if self.test is None else self.test - results.alpha * (self.std or 0)
        self.best_model = results.candidates[results.best].name
        self.best_params = dict(results.candidates[results.best].params)

    @property
    def model(self) -> Any:
        """The chosen model, fitted on the hold-out's `train` rows, or on all rows without one."""
        if self._model is None:
            self._model = self._refit()
        return self._model

    @cached_property
    def table(self) -> Any:
        """A frame with a row for each model, setting and split: its scores and `fit_time`.

        In nested CV it has a row for each outer split, with the setting chosen there.
        """
        results = self._results
        names = results.splits.names if results.splits else []
        scores = [f"{side}_{metric}" for metric in results.metrics for side in ("train", "valid")]
        rows = []
        for trial in (trial for trial in results.trials if not trial.error):
            for index, (c, fit) in enumerate(zip(trial.candidates, trial.fits, strict=True)):
                valid = (grades.by_split[index] for grades in trial.grades)
                both = chain(*zip(fit.train, valid, strict=True))
                rows.append((c.name, c.setting, names[index], *both, fit.seconds))
        schema = dict.fromkeys(("model", "setting", "split"), pl.String()) | dict.fromkeys(
            (*scores, "fit_time"), pl.Float64()
        )
        return self._blank.build(pl.DataFrame(rows, schema, orient="row"))

    @cached_property
    def ranking(self) -> Any:
        """A frame with a row for each model and setting, best first, with its `mean` and `std`.

        In nested CV these are of the inner scores, over the outer splits. A setting that failed
        comes last, with nulls.
        """
        return self._blank.build(self._ranking)

    @cached_property
    def _ranking(self) -> pl.DataFrame:
        results = self._results
        candidates = results.candidates if results.trials else []
        data: dict[str, Any] = {
            "model": [c.name for c in candidates],
            "setting": [c.setting for c in candidates],
        }
        if results.tuning:
            inner = merits(results.tuning)
            inner[np.isinf(inner)] = np.nan
            data |= {"mean": inner.mean(axis=0), "std": inner.std(axis=0)}
        for index, metric in enumerate([] if results.tuning else results.metrics):
            suffix = f"_{metric}" if index else ""
            grades = [None if trial.error else trial.grades[index] for trial in results.trials]
            data[f"mean{suffix}"] = pl.Series([g and g.mean for g in grades], dtype=pl.Float64)
            data[f"std{suffix}"] = pl.Series([g and g.spread for g in grades], dtype=pl.Float64)
        ranking = pl.DataFrame(data).fill_nan(None)
        return ranking.sort("mean", descending=True, nulls_last=True, maintain_order=True)

    @cached_property
    def predictions(self) -> Any:
        """Out-of-fold predictions, aligned to the frame and null where a row never validates.

        A frame with the one column `prediction`; or, where rows validate more than once, with a
        column for each repeat or split, such as `prediction_fold_0`.
        """
        trial, splits = self._results.reported, self._results.splits
        if trial is None or splits is None or "predict" not in trial.fits[0].answers.by_method:
            return None
        by_column: dict[str, list[Any]] = {}
        for column, fit in zip(splits.columns, trial.fits, strict=True):
            by_column.setdefault(f"prediction_{column}", []).append(fit)
        turns = np.concatenate([np.unique(fit.valid_rows) for fit in trial.fits])
        if np.bincount(turns).max() == 1:
            by_column = {"prediction": trial.fits}
        columns = {}
        for name, fits in by_column.items():
            values = np.concatenate(
                [fit.answers.by_method["predict"].reshape(len(fit.valid_rows)) for fit in fits]
            )
            source = np.full(self._height, len(values))
            source[np.concatenate([fit.valid_rows for fit in fits])] = np.arange(len(values))
            series = pl.Series(values.tolist() if values.dtype == object else values)
            columns[name] = series.extend_constant(None, 1).gather(source)
        return self._blank.with_columns(columns)

    def plot(self) -> Figure:
        """Draw each split's validation score, for the best models and settings."""
        require_extra("matplotlib", "plot", "plot")
        from foldframe.display.plots import draw_scores

        results = self._results
        if not results.trials:
            raise FoldframeError("There are no validation scores to draw. Make folds first.")
        lines: dict[str, list[float]] = {}
        scored = (trial for trial in results.trials if not trial.error)
        for trial in sorted(scored, key=lambda trial: -trial.merit)[: 2 * _MOST_SHOWN]:
            name = "tuned in each split" if results.tuning else trial.candidates[0].label
            name += f" ({len(lines) + 1})" * (name in lines)
            lines[name] = [s for s in trial.grades[0].by_split if s is not None] or [trial.merit]
        return draw_scores(lines, self.metric, self.test)

    def __repr__(self) -> str:
        return text.scores(self._as_data())

    def _repr_html_(self) -> str:
        return html.scores(self._as_data())

    def _as_data(self) -> dict[str, Any]:
        results, trial = self._results, self._results.reported
        facts, tables, notes = [], list[tuple[str, Any]](), []
        for index, metric in enumerate(results.metrics if trial else []):
            assert trial is not None
            spread = trial.grades[index].spread
            how = "pooled" if spread is None else f"± {_number(spread)}"
            facts.append((f"valid {metric}", f"{_number(trial.grades[index].mean)} {how}"))
            if spread is None and not results.pooled:
                notes.append(
                    f"One row cannot give {metric}, so it is scored on the pooled predictions of "
                    "all the splits, and has no spread."
                )
        if self.test is not None and self.final is not None:
            rule = (
                "no spread to subtract" if self.std is None else f"test − {results.alpha:g} × std"
            )
            facts += [
                (f"test {self.metric}", _number(self.test)),
                ("final", f"{_number(self.final)} ({rule})"),
            ]
        if results.tuning and trial:
            votes = Counter(candidate.label for candidate in trial.candidates).most_common(
                _MOST_SHOWN
            )
            chosen = [(f"{n} of {len(trial.fits)}", label) for label, n in votes]
            tables.append(("Chosen by the outer splits", [("splits", "choice"), *chosen]))
            notes.append(
                "Nested: each outer split tuned on its own inner splits, so the mean is fair."
            )
        elif len(results.candidates) > 1:
            top = self._ranking.head(_MOST_SHOWN).select("mean", "std", "model", "setting")
            ranked = [(_number(mean), _number(std), *rest) for mean, std, *rest in top.iter_rows()]
            tables.append((f"Best of {len(results.candidates)}", [top.columns, *ranked]))
            notes.append(
                "The mean is optimistic, since the same splits chose the winner. "
                + (
                    "The test score is not."
                    if self.test is not None
                    else "For a fair figure, use nested() or a hold-out."
                )
            )
        notes += filter(None, [results.failure])
        over = f", {counted(len(trial.fits), 'split')}" if trial else ""
        title = results.candidates[results.best].label + over
        return {"title": title, "facts": facts, "tables": tables, "notes": notes}


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1000 else f"{value:,.6g}"
