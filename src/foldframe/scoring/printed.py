"""What a printed `Scores` says."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import Any

import polars as pl

from foldframe.errors import counted
from foldframe.scoring.intervals import comparisons, limits
from foldframe.scoring.results import Results
from foldframe.scoring.uncertainty import NoInterval, Uncertainty

MOST_SHOWN = 10
LEVEL = 0.95


def printed(results: Results, ranking: pl.DataFrame, final: float | None) -> dict[str, Any]:
    trial, uncertainty = results.reported, Uncertainty(results)
    facts, tables, notes = [], list[tuple[str, Any]](), []
    for index, metric in enumerate(results.metrics if trial else []):
        assert trial is not None
        grades = trial.grades[index]
        how = "pooled" if grades.spread is None else f"± {_number(grades.spread)}"
        try:
            low, high = map(_number, limits(uncertainty, trial, index, LEVEL))
            how += f", {LEVEL:.0%} interval {low} to {high}"
        except NoInterval as refusal:
            notes += [str(refusal)] * (str(refusal) not in notes and len(trial.fits) > 1)
        facts.append((f"valid {metric.name}", f"{_number(grades.mean)} {how}"))
        if grades.spread is None and not results.settings.pooled:
            notes.append(
                f"One row cannot give {metric.name}, so it is scored on the pooled predictions of "
                "all the splits, and has no spread."
            )
    if results.test:
        tested = zip(results.metrics, results.test.grades, strict=True)
        facts += [(f"test {metric.name}", _number(grades.mean)) for metric, grades in tested]
        has_spread = trial is not None and trial.grades[0].spread is not None
        rule = f"test − {results.settings.alpha:g} × std" if has_spread else "no spread to subtract"
        facts.append(("final", f"{_number(final)} ({rule})"))
    archive = results.archive
    if unlabelled := int((~archive.data.is_labelled[archive.test]).sum()):
        facts.append(("unlabelled", f"{counted(unlabelled, 'test row')}, predicted but not scored"))
    if results.tuning and trial:
        votes = Counter(candidate.label for candidate in trial.candidates).most_common(MOST_SHOWN)
        chosen = [(f"{n} of {len(trial.fits)}", label) for label, n in votes]
        tables.append(("Chosen by the outer splits", [("splits", "choice"), *chosen]))
        notes.append("Nested: each outer split tuned on its own inner splits, so the mean is fair.")
    elif len(results.candidates) > 1:
        top = ranking.head(MOST_SHOWN).select("mean", "std", "model", "setting")
        ranked = [(_number(mean), _number(std), *rest) for mean, std, *rest in top.iter_rows()]
        tables.append((f"Best of {len(results.candidates)}", [top.columns, *ranked]))
        fair = (
            "The test score is not."
            if results.test
            else "For a fair figure, use nested() or a hold-out."
        )
        notes += _on_the_runner_up(uncertainty)
        notes.append(
            "The mean and its interval are optimistic, since the same splits chose the winner. "
            + fair
        )
    notes += filter(None, [results.failure])
    over = f", {counted(len(trial.fits), 'split')}" if trial else ""
    title = results.candidates[results.best].label + over
    return {"title": title, "facts": facts, "tables": tables, "notes": notes}


def _on_the_runner_up(uncertainty: Uncertainty) -> list[str]:
    with suppress(NoInterval):
        if len(uncertainty.results.ranked) > 1:
            label, *_, p = comparisons(uncertainty, LEVEL, most=1).row(0)
            verdict = "cannot be told from" if p > 1 - LEVEL else "is ahead of"
            return [f"The winner {verdict} the runner-up, {label} (p = {p:.2g})."]
    return []


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1000 else f"{value:,.6g}"
