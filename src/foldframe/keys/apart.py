"""What `apart=` accepts: one rule for nearness, or any group keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from foldframe.backends.table import Table
from foldframe.errors import FoldframeError, brief
from foldframe.keys.key import Key, as_argument, resolve_keys
from foldframe.keys.nearness import Nearness, Neighbourhood
from foldframe.spelling import keyword


@dataclass(frozen=True)
class Apart:
    """Has either `near` or `keys`, or is false. It prints as the argument that made it."""

    near: Neighbourhood | None = None
    keys: Sequence[Key] = ()

    @classmethod
    def parse(cls, table: Table, given: Any) -> Apart:
        if given is None:
            return cls()
        items = table.each("apart", given)
        relative = [item for item in items if isinstance(item, Key) and item.is_by_nearness]
        if not relative:
            return cls(keys=resolve_keys(table, "apart", items))
        rule = relative[0].columns[0]
        if len(items) > 1 or len(relative[0].parts) > 1:
            raise FoldframeError(
                f"{keyword('apart', brief(given))} joins nearness with another key. Give one "
                f"ff.near, ff.similar or ff.linked alone, and any other key as {keyword('group')}."
            )
        assert isinstance(rule, Nearness | Neighbourhood)
        return cls(rule if isinstance(rule, Neighbourhood) else rule.bound(table))

    @property
    def argument(self) -> Key | list[Key] | None:
        return self.near.key if self.near else as_argument(self.keys)

    @property
    def looser(self) -> str:
        """How to ask for less, as the start of a sentence."""
        return "Ask for nearer pairs" if self.near else "Name a finer key"

    def __bool__(self) -> bool:
        return self.argument is not None

    def __repr__(self) -> str:
        return repr(self.argument)
