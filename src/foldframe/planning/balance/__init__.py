"""The search for the best-balanced way to put whole groups into parts.

A seed must give the same answer everywhere, so no decision may depend on the order in which a
library adds floats. Matrix products are taken only of whole numbers small enough to be exact,
and other sums are taken in sequence.
"""

from foldframe.planning.balance.goal import Goal, count_classes, dense, dominant_class
from foldframe.planning.balance.patterns import pattern_quotas
from foldframe.planning.balance.search import search

__all__ = ["Goal", "count_classes", "dense", "dominant_class", "pattern_quotas", "search"]
