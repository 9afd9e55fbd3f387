"""The plain options of `evaluate`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Each has been checked, and means what the argument of its name does."""

    pooled: bool
    train_scores: bool
    alpha: float
    n_jobs: int | None
    progress: bool
