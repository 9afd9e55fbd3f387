"""Keeps the repeats of k-fold different from one another."""

from collections.abc import Callable

from foldframe.arrays import Array
from foldframe.errors import FoldframeError
from foldframe.planning.balance import fingerprint


def draw_unseen(draw: Callable[[], Array], k: int, seen: set[bytes]) -> Array | None:
    """A partition that is not yet in `seen`, and is now; None if there seems to be no other."""
    # If one partition is still unseen, this many draws all but surely find it.
    for _ in range(30 * (len(seen) + 1)):
        labels = draw()
        if (mark := fingerprint(labels, k, symmetric=True)) not in seen:
            seen.add(mark)
            return labels
    return None


def too_few_partitions(repeats: int, found: int, k: int, units: str) -> FoldframeError:
    return FoldframeError(
        f"repeats={repeats} needs {repeats} different, well-balanced partitions, but {units} in "
        f"k={k} folds allow only {found}. Use repeats={found}, or another k."
    )
