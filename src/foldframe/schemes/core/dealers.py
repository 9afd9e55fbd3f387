"""Chooses what deals a pool: by groups or weights, by a cut between near rows, or by rows."""

from typing import Any

from foldframe.keys.classes import Spread
from foldframe.schemes.core.call import SchemeCall
from foldframe.schemes.core.group_drawer import GroupDrawer
from foldframe.schemes.core.group_tally import GroupTally
from foldframe.schemes.core.near_cutter import NearCutter
from foldframe.schemes.core.pool import Pool
from foldframe.schemes.core.row_dealer import RowDealer


def row_dealer(
    call: SchemeCall[Any], pool: Pool, spread: Spread, may_cut: bool = True
) -> RowDealer | NearCutter | None:
    """None where units differ in size, and so need the balance search."""
    if not pool.ids and call.named.apart and may_cut:
        return NearCutter(call, pool, spread)
    return None if pool.ids or pool.weights else RowDealer(call, pool, spread)


def side_dealer(
    call: SchemeCall[Any], pool: Pool, spread: Spread, splits: int = 1, may_cut: bool = True
) -> RowDealer | NearCutter | GroupDrawer:
    dealer = row_dealer(call, pool, spread, may_cut)
    return dealer or GroupDrawer(GroupTally(call, pool, spread), splits)
