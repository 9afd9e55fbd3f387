"""How many rows of each class go to each part, to within one row of their share."""

import numpy as np

from foldframe.arrays import Array
from foldframe.planning.randomness import Stream

# Reasons to round a class's count up on a side. Each outweighs all those below it, and the
# count's own remainder, which is under 1.
_KEEPS_IN_TRAINING = 10_000.0
_WITHIN_ITS_SHARE = 100.0
_FILLS_A_LACK = 4.0


def fold_quotas(totals: Array, k: int, stream: Stream | None) -> Array:
    """Classes × folds. Spare rows go round the folds in turn, so fold sizes differ by one at most.

    With a stream, the turn starts anywhere; without one, the first folds are the larger.
    """
    order = np.arange(len(totals))
    seats = np.arange(k)
    if stream is not None and (totals % k).any():
        order, seats = stream.permutation(len(totals)), stream.permutation(k)
    spare = totals % k
    first_seat = np.empty_like(spare)
    first_seat[order] = np.cumsum(spare[order]) - spare[order]
    quotas: Array = (totals // k)[:, None] + ((seats - first_seat[:, None]) % k < spare[:, None])
    return quotas


def side_quotas(totals: Array, sizes: Array, stream: Stream) -> Array:
    """Classes × two or three sides, training first, with exactly these side sizes."""
    if len(totals) == 1:
        return sizes[None, :]
    floors, remainders = np.divmod(totals[:, None] * sizes, sizes.sum())
    worth = remainders / sizes.sum() + stream.uniform(floors.size).reshape(floors.shape) * 1e-9
    worth += _WITHIN_ITS_SHARE * (remainders > 0) + _FILLS_A_LACK * (floors == 0)
    worth[:, 0] += _KEEPS_IN_TRAINING * (floors[:, 0] == 0)

    # Round each class up where that is worth most, then change the fewest to fix the side sizes.
    liking = np.argsort(np.argsort(-worth, axis=1, kind="stable"), axis=1, kind="stable")
    up = liking < (totals - floors.sum(axis=1))[:, None]
    while (excess := (floors + up).sum(axis=0) - sizes).any():
        over, under = int(excess.argmax()), int(excess.argmin())
        _pass_on(up, worth, over, under, int(min(excess[over], -excess[under])))
    quotas: Array = floors + up
    return quotas


def _pass_on(up: Array, worth: Array, over: int, under: int, most: int) -> None:
    """Move up to `most` roundings between two sides, by way of the third if that is cheaper."""
    routes = [[(over, under)]]
    if up.shape[1] == 3:
        routes.append([(over, 3 - over - under), (3 - over - under, under)])
    offers = []
    for route in routes:
        legs = [_cheapest(up, worth, *leg) for leg in route]
        n = min(most, *(len(classes) for classes, _ in legs))
        if n:
            tiers = np.rint(np.sum([loss[:n] for _, loss in legs], axis=0) / _FILLS_A_LACK)
            offers.append((tiers[0], int((tiers == tiers[0]).sum()), route, legs))
    _, n, route, legs = min(offers, key=lambda offer: offer[0])
    for (source, target), (classes, _) in zip(route, legs, strict=True):
        up[classes[:n], source] = False
        up[classes[:n], target] = True


def _cheapest(up: Array, worth: Array, source: int, target: int) -> tuple[Array, Array]:
    classes = np.flatnonzero(up[:, source] & ~up[:, target])
    loss = worth[classes, source] - worth[classes, target]
    order = np.argsort(loss, kind="stable")
    return classes[order], loss[order]
