"""Fits the settings of one model on one split. The steps of a pipeline that they share fit once."""

import multiprocessing
import time
import traceback
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from foldframe.errors import FoldframeError
from foldframe.scoring.answers import UnsoundAnswer
from foldframe.scoring.candidates import Candidate
from foldframe.scoring.data import Data
from foldframe.scoring.features import copied
from foldframe.scoring.inner import Job
from foldframe.scoring.matrices import shared_matrices
from foldframe.scoring.random_state import seeds_for
from foldframe.scoring.user_models import Answering


@dataclass(frozen=True)
class Fitted:
    """A model; the part of it that follows the shared steps; and that part's validation rows."""

    model: Any
    rest: Any
    valid: Callable[[], Any]
    seconds: float


@dataclass(frozen=True)
class _Stage:
    """The steps that are fitted so far, and what they make of the two sides."""

    steps: list[tuple[str, Any]]
    train: Any
    valid: Callable[[], Any]
    seconds: float


def families(candidates: Sequence[Candidate]) -> list[list[int]]:
    """The places of the candidates, with those that may share steps together."""
    return [
        list(places)
        for _, places in groupby(
            range(len(candidates)),
            lambda n: candidates[n].name if _may_share(candidates[n]) else n,
        )
    ]


def _may_share(candidate: Candidate) -> bool:
    """A subclass, a cache or routed metadata would each fit in a way of their own."""
    pipeline = candidate.estimator
    return (
        type(pipeline) is Pipeline
        and pipeline.memory is None
        and not get_config()["enable_metadata_routing"]
        and all(name.partition("__")[0] in pipeline.named_steps for name in candidate.params)
    )


def fit_family(
    family: Sequence[Candidate], data: Data, job: Job
) -> Iterator[tuple[Candidate, Fitted | FoldframeError]]:
    """Each candidate's fit or failure, one at a time and in any order."""
    first = family[0]
    params = data.params(first, job)
    shared = shared_matrices(first, data, job)
    X, y = (shared.train, shared.y) if shared else data.training(first, job)

    def fresh(candidate: Candidate) -> Any:
        model = clone(candidate.estimator)
        seeds = {} if job.seed is None else seeds_for(model, job.seed)
        model.set_params(**dict.fromkeys(candidate.inner_params, job.inner), **seeds)
        return model

    def failure(candidate: Candidate, error: Exception) -> tuple[Candidate, FoldframeError]:
        features, step = (
            data.features[candidate.name],
            "could not be fitted on the training rows of",
        )
        cause = str(error)
        if isinstance(candidate.estimator, Answering):
            step = "failed on"
            cause = f"{error}." if isinstance(error, UnsoundAnswer) else f"{error!r}"
        elif features.kind == "flat":
            cause += " A single name gives it a 1-D column; for a table, pass "
            cause += f"features={[*features.names]}."
        failed = FoldframeError(f"{candidate.label} {step} {job.name}: {cause}")
        if multiprocessing.parent_process():
            # A traceback does not survive the way back from a worker.
            failed.add_note("".join(traceback.format_exception(error)))
        failed.__cause__ = error
        return candidate, failed

    def finish(candidate: Candidate, stage: _Stage) -> Fitted:
        model = rest = fresh(candidate)
        own = params | data.weighed(candidate, job, params)
        if stage.steps:
            rest = Pipeline(model.steps[len(stage.steps) :])
            done = tuple(f"{name}__" for name, _ in stage.steps)
            own = {name: value for name, value in own.items() if not name.startswith(done)}
        started = time.perf_counter()
        result = rest.fit(stage.train, y.copy(), **own)
        if isinstance(rest, Answering) and len(job.valid):
            rest.answer(stage.valid())
        seconds = stage.seconds + time.perf_counter() - started
        if stage.steps:
            model.steps = [*stage.steps, *rest.steps]
        elif result is not None:
            model = rest = result
        return Fitted(model, rest, stage.valid, seconds)

    def advance(candidate: Candidate, stage: _Stage) -> _Stage:
        name, step = fresh(candidate).steps[len(stage.steps)]
        own = {key: value for key, value in params.items() if key.startswith(f"{name}__")}
        alone, started = Pipeline([(name, step)]), time.perf_counter()
        train = alone.fit_transform(stage.train, y.copy(), **own)
        seconds = stage.seconds + time.perf_counter() - started
        is_idle = step is None or step == "passthrough"
        valid = cache(
            lambda: stage.valid() if is_idle else alone.steps[0][1].transform(stage.valid())
        )
        return _Stage([*stage.steps, *alone.steps], train, lambda: copied(valid()), seconds)

    def descend(
        members: Sequence[Candidate], stage: _Stage
    ) -> Iterator[tuple[Candidate, Fitted | FoldframeError]]:
        branches, state = _branches(members, len(stage.steps)), np.random.get_state()
        for place, branch in enumerate(branches, 1):
            # Each draws what it would draw alone, and a step may change its input in place.
            if place > 1:
                np.random.set_state(state)
            own = stage if place == len(branches) else replace(stage, train=copied(stage.train))
            try:
                reached = (finish if len(branch) == 1 else advance)(branch[0], own)
            except Exception as error:
                yield from (failure(candidate, error) for candidate in branch)
                continue
            if isinstance(reached, Fitted):
                yield branch[0], reached
            else:
                yield from descend(branch, reached)

    return descend(family, _Stage([], X, lambda: shared.valid if shared else data.X(first, job), 0))


def _branches(members: Sequence[Candidate], depth: int) -> list[list[Candidate]]:
    """The candidates that agree on one step. Each has its last step to itself."""
    if len(members) == 1 or depth == len(members[0].estimator.steps) - 1:
        return [[member] for member in members]
    step, branches = members[0].estimator.steps[depth][0], dict[Hashable, list[Candidate]]()
    for member in members:
        own = (
            (key, id(value))
            for key, value in member.params.items()
            if key.partition("__")[0] == step
        )
        branches.setdefault(frozenset(own), []).append(member)
    return list(branches.values())
