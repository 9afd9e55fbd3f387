"""Runs an evaluation: tunes, validates, chooses, and scores the choice on the test rows."""

from contextlib import closing, suppress
from dataclasses import replace

import numpy as np

from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeError, FoldframeWarning, warn
from foldframe.scoring.candidates import Candidate, tell_classes
from foldframe.scoring.data import Data
from foldframe.scoring.fit_cache import SHOWN_METHODS, FitCache
from foldframe.scoring.fit_scorer import SplitScores
from foldframe.scoring.fitting import Fit, FitOptions, needed_methods, score_directly
from foldframe.scoring.inner import Jobs
from foldframe.scoring.layout import Layout
from foldframe.scoring.metrics import Metric
from foldframe.scoring.predictions import RESPONSES
from foldframe.scoring.results import Results, merits
from foldframe.scoring.settings import Settings
from foldframe.scoring.trials import Runner, Trial
from foldframe.scoring.undefined import refuse_unsuited
from foldframe.splits.positions import Splits

# With more splits than this, the models are fitted again when they are asked for.
_MOST_KEPT = 25


def run(
    table: MemoryTable,
    layout: Layout,
    data: Data,
    candidates: list[Candidate],
    metrics: list[Metric],
    settings: Settings,
) -> Results:
    if data.y.ndim == 1 and any(metric.is_of_classes for metric in metrics):
        tell_classes(candidates, data.classes[0])
    if data.y.ndim == 1 and any(c.is_classifier for c in candidates):
        for metric in metrics:
            refuse_unsuited(metric, data.classes[0])
    runs_user_code = data.runs_user_code(candidates)
    spare: tuple[str, ...] = SHOWN_METHODS if runs_user_code else ()
    spare = spare if all(metric.methods for metric in metrics) else RESPONSES
    trials, tuning, best, jobs = list[Trial](), list[list[Trial]](), 0, None
    by_model: dict[str, Trial] = {}
    options = FitOptions(metrics, spare, train_scores=settings.train_scores)
    if layout.selection is not None:
        nests = any(candidate.inner_params for candidate in candidates)
        jobs = Jobs(Splits(table, layout.selection), layout.inner, nests)
        tuned = layout.inner if len(candidates) > 1 else []
        fits = (sum(map(len, tuned)) or len(jobs.splits)) * len(candidates) + len(tuned)
        with closing(Runner(data, settings, fits)) as runner:
            entries = [[candidate] * len(jobs.splits) for candidate in candidates]
            if tuned:
                contests = [(Jobs(s, [], nests), [[c] * len(s) for c in candidates]) for s in tuned]
                tuning, _ = runner.run(contests, FitOptions(metrics[:1]))
                entries = [[candidates[index] for index in merits(tuning).argmax(axis=1)]]
            keeps = len(entries) == 1 and len(jobs.splits) <= _MOST_KEPT
            (trials,), metrics = runner.run([(jobs, entries)], replace(options, keeps_model=keeps))
            if tuned:
                by_model = _each_model(
                    runner, jobs, tuning, trials[0], replace(options, metrics=metrics)
                )
        best = int(merits(tuning or [trials]).mean(axis=0).argmax())
    cache = FitCache(data, jobs, layout, candidates[best], options)
    test, metrics = _test(cache, metrics, spare)
    cache.run_user_code(candidates)
    results = Results(
        metrics, candidates, best, cache, trials, tuning, test, settings, layout.counts, by_model
    )
    if results.failure:
        warn(FoldframeWarning(results.failure))
    return results


def _each_model(
    runner: Runner, jobs: Jobs, tuning: list[list[Trial]], chosen: Trial, options: FitOptions
) -> dict[str, Trial]:
    """In nested CV, each model on the outer splits, with the settings that it would choose."""
    candidates, trials = [trial.candidates[0] for trial in tuning[0]], {}
    for number, name in enumerate(dict.fromkeys(c.name for c in candidates), 1):
        own = np.where([c.name == name for c in candidates], merits(tuning), -np.inf)
        entry = [candidates[index] for index in own.argmax(axis=1)]
        if entry == chosen.candidates:
            trials[name] = chosen
        elif np.isfinite(own.max(axis=1)).all():
            with suppress(FoldframeError):
                trials[name] = replace(
                    runner.run([(jobs, [entry])], options)[0][0][0], number=number
                )
    return trials


def _test(
    cache: FitCache, metrics: list[Metric], spare: tuple[str, ...]
) -> tuple[Trial | None, list[Metric]]:
    is_labelled, best = cache.data.is_labelled[cache.test], cache.best
    if not is_labelled.any():
        return None, metrics
    rows, model = cache.test[is_labelled], cache.model
    predictions = cache.on_test(needed_methods(model, metrics))
    with suppress(FoldframeError):
        predictions = cache.on_test(spare)
    direct = score_directly(best, model, cache.data, cache.final_job(rows), metrics)
    fit = Fit(rows, predictions.where(np.flatnonzero(is_labelled)), direct)
    metrics = cache.scorer.expanded(metrics, best, [fit])
    way_out = "Hold out with stratify=, or choose another metric."
    scores = (cache.scorer.score(m, best, [fit], "the test rows", way_out) for m in metrics)
    return Trial(-1, [best], [fit], [SplitScores(s, None, [s]) for s in scores]), metrics
