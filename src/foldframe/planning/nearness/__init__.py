"""Which items are near each other: exactly, and without ever listing all the near pairs."""

from foldframe.planning.nearness.cutting import Cutter
from foldframe.planning.nearness.graph import Graph
from foldframe.planning.nearness.members import ngram_members, spans
from foldframe.planning.nearness.pair_list import PairList, Pairs
from foldframe.planning.nearness.points import point_space
from foldframe.planning.nearness.sets import Contained, Sets, set_space
from foldframe.planning.nearness.shared_ids import id_space
from foldframe.planning.nearness.space import Buffering, Space, near_rows
from foldframe.planning.nearness.vectors import vector_space

__all__ = [
    "Buffering",
    "Contained",
    "Cutter",
    "Graph",
    "PairList",
    "Pairs",
    "Sets",
    "Space",
    "id_space",
    "near_rows",
    "ngram_members",
    "point_space",
    "set_space",
    "spans",
    "vector_space",
]
