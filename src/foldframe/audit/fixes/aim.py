"""What a new split is to achieve: what the call named, and what its suspects need."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldframe.audit.arguments import Arguments
from foldframe.audit.finding import Need
from foldframe.audit.request import Request
from foldframe.keys.key import Key, as_argument


@dataclass(frozen=True)
class Aim:
    """With `cuts_chains`, a need that can be met either way is met by `apart=`, not by `group=`."""

    request: Request
    needs: Sequence[Need] = ()
    cuts_chains: bool = False

    @property
    def groups(self) -> list[Key]:
        keys = (n.group for n in self.needs if n.group and not (n.apart and self.cuts_chains))
        return list(dict.fromkeys([*self.request.groups, *keys]))

    @property
    def apart(self) -> Key | list[Key] | None:
        keys = (n.apart for n in self.needs if n.apart and (self.cuts_chains or not n.group))
        return self.request.apart.argument or next(keys, None)

    @property
    def is_by_nearness(self) -> bool:
        is_near = self.apart is not None and not self.request.apart.keys
        return is_near or any(key.is_by_nearness for key in self.groups)

    @property
    def _in_time(self) -> Need | None:
        is_named = self.request.arguments.time is not None
        return None if is_named else next((n for n in self.needs if n.time is not None), None)

    @property
    def time(self) -> Hashable:
        time: Hashable = self._in_time.time if self._in_time else self.request.arguments.time
        return time

    @property
    def copies(self) -> Key | None:
        return next((need.copies for need in self.needs if need.copies), None)

    @property
    def arguments(self) -> Arguments:
        """Those of the check that a split which achieves it passes."""
        given = replace(self.request.arguments, group=as_argument(self.groups), apart=self.apart)
        if need := self._in_time:
            order: Any = "forward" if need.label_end is None else "purged"
            given = replace(given, time=need.time, label_end=need.label_end, order=order)
        return given

    @property
    def adds_to_the_call(self) -> bool:
        is_apart = self.apart is not None and not self.request.apart
        return is_apart or bool(self._in_time) or len(self.groups) > len(self.request.groups)

    def meets(self, need: Need) -> bool:
        """One call takes one time and one `apart=`, so not every need that it lists is met."""
        if need.time is not None:
            return bool(need.time == self.time)
        is_about_keys = need.group is not None or need.apart is not None
        return not is_about_keys or need.group in self.groups or (need.apart or False) == self.apart
