"""How often a plain random split would put a class so far from its share."""

import numpy as np
lazy from scipy.stats import hypergeom

from foldframe.arrays import Array


def chance_among_rows(found: Array, side_rows: Array, class_rows: Array, total: int) -> Array:
    """Two-sided, for counts on sides that are drawn from the rows without replacement."""
    # SciPy's distributions are slow to import, and a balanced split never needs them.
    law = hypergeom(total, class_rows, np.minimum(side_rows, total))
    chances: Array = 2 * np.minimum(law.cdf(found), law.sf(found - 1))
    return chances


def chance_among_groups(
    excess: float, share: float, in_class: Array, sizes: Array, copies: Array | int = 1
) -> float:
    """The same for a side that draws each group with probability `share`: Chernoff's bound.

    `excess` is the class's rows on the side, less those that the side's size would give it. The
    bound holds however skewed the groups are, as a normal approximation does not. There are
    so many `copies` of each group.
    """
    surplus = (in_class - sizes * ((in_class * copies).sum() / (sizes * copies).sum())) * np.sign(
        excess
    )
    variance = share * (1 - share) * float((surplus * copies) @ surplus)
    if variance <= 0:
        return 0.0
    tilts = abs(excess) / variance * 2.0 ** np.arange(-6, 4, 0.5)
    logs = [
        (copies * np.logaddexp(np.log1p(-share), np.log(share) + tilt * surplus)).sum()
        - tilt * abs(excess)
        for tilt in tilts
    ]
    return 2 * float(np.exp(min(0, *logs)))
