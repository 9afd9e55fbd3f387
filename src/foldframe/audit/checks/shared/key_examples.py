"""The keys that cross a split with the most rows, as they are stored."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from foldframe.assignments.crossing import Crossing
from foldframe.audit.finding import MOST_EXAMPLES
from foldframe.audit.words import Row, Words
from foldframe.backends.key_counts import spellings
from foldframe.backends.memory_table import MemoryTable
from foldframe.backends.rows import RowSummary
from foldframe.backends.table import Table
from foldframe.errors import brief
from foldframe.keys.groups import stored_ids
from foldframe.keys.key import Key
from foldframe.keys.nearness import Neighbourhood, derivation
from foldframe.keys.reader import GroupReader


@dataclass(frozen=True)
class KeyExamples:
    """Each key with where it is; its first `rows`, if known; and whether any has two spellings."""

    texts: Sequence[str]
    rows: Sequence[Sequence[int]] = ()
    are_respelt: bool = False


def key_examples(
    table: Table, key: Key, crossing: Crossing, most: int = MOST_EXAMPLES
) -> KeyExamples:
    wanted, places = crossing.worst(most)
    if key.is_either:
        ids, table = wanted.to_series().to_list(), crossing.counts.table
        if isinstance(table, MemoryTable):
            ids = stored_ids(RowSummary(table), key.parts, ids)
        return KeyExamples([f"{_shown(one)} ({at})" for one, at in zip(ids, places, strict=True)])
    stored, rows = spellings(crossing.counts, GroupReader(table, key), wanted, crossing.column)
    if isinstance(near := derivation(key), Neighbourhood) and isinstance(table, MemoryTable):
        firsts = (near.row_text(table, own[0]) or Row(own[0]) for own in rows)
        shown: list[str] = [Words(first, " and those linked to it") for first in firsts]
    else:
        shown = [" = ".join(map(_shown, each)) for each in stored]
    texts = [Words(one, f" ({at})") for one, at in zip(shown, places, strict=True)]
    return KeyExamples(texts, rows, any(len(each) > 1 for each in stored))


def _shown(value: object) -> str:
    """A combining accent would look like its composed twin, so it is spelt out."""
    text = brief(value)
    return text if unicodedata.is_normalized("NFC", text) else ascii(value)
