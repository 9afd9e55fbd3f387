"""Runs an evaluation: tunes, validates, chooses, and scores the choice on the test rows."""

from __future__ import annotations

from contextlib import closing

from foldframe.backends.memory_table import MemoryTable
from foldframe.errors import FoldframeWarning, warn
from foldframe.scoring.archive import Archive
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.fitting import Fit, Wanted, score_directly
from foldframe.scoring.grading import Grades
from foldframe.scoring.inner import Course
from foldframe.scoring.layout import Layout
from foldframe.scoring.metrics import Metric
from foldframe.scoring.results import Results, Settings, merits
from foldframe.scoring.trials import Runner, Trial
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
    trials, tuning, best, course = list[Trial](), list[list[Trial]](), 0, None
    if layout.selection is not None:
        nests = any(candidate.inner_params for candidate in candidates)
        course = Course(Splits(table, layout.selection), layout.inner, nests)
        tuned = layout.inner if len(candidates) > 1 else []
        fits = (sum(map(len, tuned)) or len(course.splits)) * len(candidates) + len(tuned)
        runner = Runner(data, settings.n_jobs, settings.progress, fits, settings.pooled)
        with closing(runner):
            entries = [[candidate] * len(course.splits) for candidate in candidates]
            if tuned:
                contests = [
                    (Course(s, [], nests), [[c] * len(s) for c in candidates]) for s in tuned
                ]
                tuning = runner.run(contests, Wanted(metrics[:1]))
                entries = [[candidates[index] for index in merits(tuning).argmax(axis=1)]]
            keeps = len(entries) == 1 and len(course.splits) <= _MOST_KEPT
            wanted = Wanted(metrics, train_scores=settings.train_scores, keeps_model=keeps)
            (trials,) = runner.run([(course, entries)], wanted)
        best = int(merits(tuning or [trials]).mean(axis=0).argmax())
    archive = Archive(data, course, candidates[best], layout.train, layout.test)
    results = Results(
        metrics, candidates, best, archive, trials, tuning, _test(archive, metrics), settings
    )
    if results.failure:
        warn(FoldframeWarning(results.failure))
    return results


def _test(archive: Archive, metrics: list[Metric]) -> Trial | None:
    rows, best = archive.test[archive.data.is_labelled[archive.test]], archive.best
    if not len(rows):
        return None
    answers = archive.on_test(rows, [metric.methods for metric in metrics])
    direct = score_directly(best, archive.model, archive.data, archive.whole(rows), metrics)
    fit, way_out = Fit(rows, answers, direct), "Hold out with stratify=, or choose another metric."
    scores = (archive.grader.score(m, best, [fit], "the test rows", way_out) for m in metrics)
    return Trial(-1, [best], [fit], [Grades(score, None, [score]) for score in scores])
