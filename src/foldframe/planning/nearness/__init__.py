"""Which items are near each other: exactly, and without ever listing all the near pairs."""

from foldframe.planning.nearness.cutting import Cutter
from foldframe.planning.nearness.graph import Graph
from foldframe.planning.nearness.pair_list import PairList, Pairs
from foldframe.planning.nearness.points import point_space
from foldframe.planning.nearness.sets import set_space, text_space
from foldframe.planning.nearness.shared_ids import id_space
from foldframe.planning.nearness.space import Buffering, Space, near_rows
from foldframe.planning.nearness.vectors import vector_space

__all__ = [
    "Buffering",
    "Cutter",
    "Graph",
    "PairList",
    "Pairs",
    "Space",
    "id_space",
    "near_rows",
    "point_space",
    "set_space",
    "text_space",
    "vector_space",
]
