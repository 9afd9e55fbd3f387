"""The search for the best-balanced way to put whole groups into parts.

A seed must give the same answer everywhere, so no decision may depend on the order in which a
library adds floats. Matrix products are taken only of whole numbers small enough to be exact,
and other sums are taken in sequence.
"""

from foldframe.planning.balance.goal import Goal, count_classes, fingerprint
from foldframe.planning.balance.patterns import pattern_quotas
from foldframe.planning.balance.search import MOST_PARTS, search, search_avoiding

__all__ = [
    "MOST_PARTS",
    "Goal",
    "count_classes",
    "fingerprint",
    "pattern_quotas",
    "search",
    "search_avoiding",
]
