"""A key that may be a unit's, and the choice among those that tie the same rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from foldframe.audit.detect.units.same_keys import adds_little, is_nearly_same_key
from foldframe.audit.profile.variable import Variable
from foldframe.backends.computed import Extraction
from foldframe.keys.key import Key


@dataclass(frozen=True)
class UnitId:
    """`alike` has the columns that go with the key, the closest first.

    `strength` is the log of the odds that it is a unit's. It `is_broad` if it is more likely a
    category, or if nothing shows that its rows belong together.
    """

    key: Variable
    strength: float
    alike: Sequence[tuple[Hashable, float]]
    is_broad: bool = False
    # If it is broad, it may well be a unit after all.
    is_doubtful: bool = False
    other_names: Sequence[Hashable] = ()
    # Its rows are one for each step of another column.
    is_panel: bool = False
    # Its groups are of equal size beyond chance, as in an experiment.
    is_designed: bool = False
    # The columns that are constant within each key.
    traits: Sequence[Hashable] = ()
    # The column, such as an age or a dose, along which each key has its rows.
    step: Hashable = None
    # The columns whose values are dealt evenly among its keys, as years or treatments are.
    factors: Sequence[Hashable] = ()

    @property
    def names(self) -> list[Hashable]:
        return [self.key.name, *self.other_names]


def sources_of(key: Variable) -> Sequence[Hashable]:
    """The columns that a key is made of."""
    if isinstance(key.name, Extraction):
        return [key.name.column]
    return key.name.columns if isinstance(key.name, Key) else [key.name]


def _standing(unit: UnitId) -> tuple[bool, float, int, str]:
    return unit.is_broad, -round(unit.strength, 6), -unit.key.codes.size, str(unit.key.name)


def merged(ids: Sequence[UnitId]) -> list[UnitId]:
    """The strongest first, with each key once under whatever names it has."""
    kept: list[UnitId] = []
    for unit in sorted(ids, key=_standing):
        twins = (i for i, other in enumerate(kept) if is_nearly_same_key(other.key, unit.key))
        twin = next(twins, None)
        if twin is None:
            kept += [] if any(adds_little(unit.key, other.key) for other in kept) else [unit]
        elif isinstance(kept[twin].key.name, Extraction):
            # A column is a plainer name for the key than a piece of a path.
            is_plain = not isinstance(unit.key.name, Extraction)
            kept[twin] = replace(unit, strength=kept[twin].strength) if is_plain else kept[twin]
        else:
            kept[twin] = replace(kept[twin], other_names=[*kept[twin].other_names, unit.key.name])
    return kept
