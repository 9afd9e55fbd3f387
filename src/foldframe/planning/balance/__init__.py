"""The search for the best-balanced way to put whole groups into parts.

A seed must give the same answer everywhere, so no decision may depend on the order in which a
library adds floats. Matrix products are taken only of whole numbers small enough to be exact,
and other sums are taken in sequence.
"""

from foldframe.planning.balance.division import Units, divide
from foldframe.planning.balance.goal import Goal, count_classes, fingerprint
from foldframe.planning.balance.leveling import LOPSIDED, level
from foldframe.planning.balance.lottery import Lottery
from foldframe.planning.balance.search import MOST_PARTS, search, search_avoiding
from foldframe.planning.balance.sides import chance_of_filling, draw_sides, small_enough

__all__ = [
    "LOPSIDED",
    "MOST_PARTS",
    "Goal",
    "Lottery",
    "Units",
    "chance_of_filling",
    "count_classes",
    "divide",
    "draw_sides",
    "fingerprint",
    "level",
    "search",
    "search_avoiding",
    "small_enough",
]
