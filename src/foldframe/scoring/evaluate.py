"""`evaluate`: from an assignment to an honest score."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from foldframe import arguments
from foldframe.assignments.catalog import Catalog, Folds
from foldframe.assignments.roles import Roles
from foldframe.backends.computed import ColumnLike, Columns
from foldframe.backends.dispatch import FrameMethods, in_memory
from foldframe.errors import FoldframeError, brief
from foldframe.scoring.random_state import rewound_on_error
from foldframe.scoring.scores import Scores
from foldframe.scoring.settings import Settings
lazy from foldframe.scoring.candidates import parse_candidates
lazy from foldframe.scoring.experiment import run
lazy from foldframe.scoring.inputs import read_data
lazy from foldframe.scoring.layout import Layout
lazy from foldframe.scoring.metrics import parse_metrics


class EvaluateMethod[Frame](FrameMethods[Frame]):
    """The method of `.cv` that fits and scores models."""

    def evaluate(
        self,
        model: Any,
        target: Any,
        *,
        features: Columns | Mapping[str, Columns] = None,
        prepare: Callable[[Any, Any], Any] | None = None,
        folds: Folds = None,
        scoring: Any = None,
        grid: Any = None,
        weight: ColumnLike = None,
        fit_params: Any = None,
        pooled: bool = False,
        train_scores: bool = False,
        refit: Literal["validated", "all"] = "validated",
        alpha: float = 1,
        n_jobs: int | None = None,
        progress: bool = True,
        roles: Roles | None = None,
        ignore: Columns = None,
    ) -> Scores:
        """Fit a fresh copy of a model on each split, and return its `Scores`.

        With a hold-out, the chosen model is then scored once on the test rows. With inner columns
        and something to choose, it is nested CV.

        Args:
            model: An estimator, a pipeline, or any object with `fit` and `predict`; a function
                from `(train, valid)` to predictions, where `valid` has no target; a column or an
                expression that holds predictions; or a dict of them by name, to compare.
            target: The column to predict, or a list of them; an expression; or a structured array.
            features: The columns to predict from. Required, but for functions and columns. A single
                name is handed over as 1-D, and a dict gives each model its own.
            prepare: A function from `(train, valid)` to two frames, where `valid` has no target. It
                runs once a split for all models. `features` then names its outputs.
            folds: The assignment, or a list of columns.
            scoring: A scikit-learn scorer or its name, or a list or dict of them. The first
                decides.
            grid: Settings to try, as for `GridSearchCV`; with a dict of models, a dict of grids.
            weight: A column of weights, for fitting and for scoring.
            fit_params: More arguments of `fit`: a dict, or a function from a split's training frame
                to one; or either by model name. Values for each row are cut to the training rows.
            pooled: Score the predictions of all the splits together, once, rather than average
                the splits' scores.
            train_scores: Score the training rows too, in `table`.
            refit: The rows of the final fit. After windows that leave old rows behind, as
                `rolling`'s do, it takes those of the last window; `"all"` takes all history.
            alpha: The weight of the spread in the final score.
            n_jobs: How many fits to run at once; -1 uses every core.
            progress: Show a progress bar once a run has taken two seconds.
            roles: What an assignment column's values mean, as in `{True: "test", False: "train"}`.
            ignore: Columns that are not to be taken for assignments.

        Returns:
            The `Scores`.

        Raises:
            FoldframeError: An argument is unsound, no model could be fitted, or a score is
                undefined.

        Examples:
            >>> from sklearn.linear_model import LinearRegression
            >>> line = pl.DataFrame({"x": range(20), "y": range(0, 40, 2)}).cv.kfold(4)
            >>> round(line.cv.evaluate(LinearRegression(), "y", features=["x"]).mean, 6)
            1.0
        """
        table = in_memory(self._frame, "evaluate")
        if n_jobs is not None and not (arguments.is_whole(n_jobs) and n_jobs != 0):
            raise FoldframeError(
                f"n_jobs={brief(n_jobs)} must be a number of jobs, or -1 for all cores."
            )
        settings = Settings(
            arguments.flag("pooled", pooled),
            arguments.flag("train_scores", train_scores),
            arguments.non_negative("alpha", alpha),
            n_jobs,
            arguments.flag("progress", progress),
        )
        candidates = parse_candidates(model, grid)
        metrics = parse_metrics(scoring, {c.label: c.estimator for c in candidates})
        catalog = Catalog.open(table, roles, ignore, folds)
        nests = any(candidate.inner_params for candidate in candidates)
        refits_all = arguments.choice("refit", refit, ("validated", "all")) == "all"
        layout = Layout.of(table, catalog, folds, len(candidates) > 1, nests, refits_all)
        if layout.selection is None and (pooled or nests):
            asked = "pooled=True" if pooled else "ff.inner()"
            raise FoldframeError(f"{asked} needs splits. Make folds, or leave it out.")
        given = {"target": target, "features": features, "weight": weight, "fit_params": fit_params}
        if prepare is not None:
            arguments.refuse("with prepare=", train_scores=train_scores or None)
            if any(candidate.is_pairwise for candidate in candidates):
                raise FoldframeError("prepare= cannot be used with a precomputed kernel.")
        data = read_data(table, catalog, layout, candidates, given | {"prepare": prepare})
        with rewound_on_error():
            results = run(table, layout, data, candidates, metrics, settings)
        table.detach()
        return Scores(table.native, results)
