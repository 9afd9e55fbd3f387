"""Whether two columns tie the same rows together, as a name and its code do."""

from foldframe.arrays import Array, Coded, pair, tally
from foldframe.audit.detect.units.designs import pairs_within
from foldframe.audit.profile.variable import Variable

_NEARLY_ALL = 0.95


def is_same_key(one: Variable, other: Variable) -> bool:
    if one.codes.size != other.codes.size or one.known != other.known:
        return False
    pairs = len(tally(pair(one.with_missing, other.with_missing))[0])
    return other.kind != "fraction" and pairs == one.codes.size + (one.known < len(one.values))


def _overlap(key: Variable, other: Variable) -> Array:
    """The rows with each pair of their values, where the first is known."""
    is_known = key.codes.codes < key.codes.size
    return tally(pair(*(Coded(v.codes.codes[is_known], v.codes.size + 1) for v in (key, other))))[1]


def is_nearly_same_key(one: Variable, other: Variable) -> bool:
    """As a name and a code are, though a few are misspelt or missing. By keys, or by pairs."""
    if 2 * min(one.known, other.known) <= len(one.values):
        return is_same_key(one, other)
    sizes = _overlap(one, other)
    most_pairs = max(pairs_within(one.counts), pairs_within(other.counts))
    has_few_strays = min(one.codes.size, other.codes.size) >= _NEARLY_ALL * len(sizes)
    return has_few_strays or pairs_within(sizes) >= _NEARLY_ALL * most_pairs


def adds_little(key: Variable, stronger: Variable) -> bool:
    """Whether it is mostly missing, and mostly ties rows that the other ties too."""
    if 2 * key.known > len(key.values):
        return False
    return pairs_within(_overlap(key, stronger)) >= 0.6 * pairs_within(key.counts)
