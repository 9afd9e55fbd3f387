"""What a printed `Scores` says. It never gives the test score, which is to be looked at once."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import polars as pl

from foldframe.errors import counted
from foldframe.scoring.estimate import NoInterval
from foldframe.scoring.intervals import comparisons, interval_of
from foldframe.scoring.results import Results
from foldframe.scoring.uncertainty import Uncertainty

if TYPE_CHECKING:
    from foldframe.scoring.metrics import Metric
    from foldframe.scoring.trials import Trial

MOST_SHOWN = 10
LEVEL = 0.95
_ENOUGH_UNITS = 40
_OPTIMISTIC = "The mean is optimistic, since the same splits chose the winner."


def printed(uncertainty: Uncertainty, ranking: pl.DataFrame) -> dict[str, Any]:
    results, trial = uncertainty.results, uncertainty.results.reported
    facts, notes, is_corrected = _validation(uncertainty, trial) if trial else ([], [], False)
    facts += _rows(results)
    tables = list[tuple[str, Any]]()
    if results.tuning and trial:
        votes = Counter(candidate.label for candidate in trial.candidates).most_common(MOST_SHOWN)
        chosen = [(f"{n} of {len(trial.fits)}", label) for label, n in votes]
        tables.append(("Chosen by the outer splits", [("splits", "choice"), *chosen]))
        notes.append("Nested: each outer split tuned on its own inner splits, so the mean is fair.")
    elif len(results.candidates) > 1:
        metric = results.metrics[0]
        top = ranking.head(MOST_SHOWN).select("mean", "std", "model", "setting")
        ranked = [(_score(metric, mean), _number(std), *rest) for mean, std, *rest in top.rows()]
        title = f"Best of {len(results.candidates)}, by {metric.label}"
        tables.append((title, [top.columns, *ranked]))
        notes += [*_on_the_runner_up(uncertainty), *_on_the_winners_luck(uncertainty, is_corrected)]
    notes += filter(None, [results.failure])
    over = f", {counted(len(trial.fits), 'split')}" if trial else ""
    title = results.candidates[results.best].label + over
    return {"title": title, "facts": facts, "tables": tables, "notes": list(dict.fromkeys(notes))}


def _validation(
    uncertainty: Uncertainty, trial: Trial
) -> tuple[list[tuple[str, str]], list[str], bool]:
    """Facts and notes; and whether the first metric is corrected for the choice of the winner."""
    results, facts, notes, is_corrected = uncertainty.results, [], [], False
    for index, (metric, scores) in enumerate(zip(results.metrics, trial.scores, strict=True)):
        mean = _score(metric, scores.mean)
        text = f"{mean} pooled" if scores.spread is None else f"{mean} ± {_number(scores.spread)}"
        try:
            found = interval_of(uncertainty, trial, index, LEVEL)
            is_corrected |= found.is_corrected and not index
            if (pooled := _score(metric, found.score)) != mean:
                text += f"; {'corrected' if found.is_corrected else 'pooled'} {pooled}"
            ends = (found.high, found.low) if metric.is_loss else (found.low, found.high)
            text += f", {LEVEL:.0%} interval {' to '.join(_score(metric, end) for end in ends)}"
        except NoInterval as refusal:
            if len(trial.fits) > 1:
                notes.append(str(refusal))
        facts.append(
            (f"valid {metric.label}", text + (" (lower is better)" if metric.is_loss else ""))
        )
        if scores.spread is None and not results.settings.pooled:
            notes.append(
                f"One row cannot give {metric.label}, so it is scored on the pooled predictions of "
                "all the splits, and has no spread."
            )
    return facts, notes, is_corrected


def _rows(results: Results) -> list[tuple[str, str]]:
    """Which rows were tested, left out and given to the final fit."""
    cache, counts, facts = results.cache, results.counts, []
    labelled = int(cache.data.is_labelled[cache.test].sum())
    if results.test:
        text = (
            f"{counted(labelled, 'row')}. Read `.test` or `.final` once, when the model is settled"
        )
        facts.append((f"test {results.metrics[0].label}", text))
    if unlabelled := len(cache.test) - labelled:
        facts.append(("unlabelled", f"{counted(unlabelled, 'test row')}, predicted but not scored"))
    if counts.on_no_side:
        facts.append(("unused", f"{counted(counts.on_no_side, 'row')} on no side"))
    if counts.last_split:
        text = (
            f"the {len(cache.train):,} rows of the last split, {counts.last_split}, as validated; "
            f"refit='all' takes all {counts.may_train:,}"
        )
        facts.append(("final fit", text))
    return facts


def _on_the_runner_up(uncertainty: Uncertainty) -> list[str]:
    with suppress(NoInterval):
        if len(uncertainty.results.ranked) > 1:
            label, difference, *_, p = comparisons(uncertainty, LEVEL, most=1).row(0)
            verdict = "cannot be told from"
            if p <= 1 - LEVEL:
                verdict = "is ahead of" if difference < 0 else "is, once pooled, behind"
            return [f"The winner {verdict} the runner-up, {label} (p = {p:.2g})."]
    return []


def _on_the_winners_luck(uncertainty: Uncertainty, is_corrected: bool) -> list[str]:
    results = uncertainty.results
    if not (results.has_lucky_winner and results.reported):
        return []
    fair = (
        "The test score is not."
        if results.test
        else "For a fair figure, use nested() or a hold-out."
    )
    if not is_corrected:
        return [f"{_OPTIMISTIC} No interval here allows for that. {fair}"]
    note = f"{_OPTIMISTIC} The interval allows for that"
    if uncertainty.reselection.units.size < _ENOUGH_UNITS:
        return [f"{note} only in part, as the units are few. For a fair figure, use nested()."]
    return [f"{note}."]


def _score(metric: Metric, value: float | None) -> str:
    return _number(0 - value if metric.is_loss and value is not None else value)


def _number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.4f}" if value == 0 or 0.001 <= abs(value) < 1000 else f"{value:,.6g}"
