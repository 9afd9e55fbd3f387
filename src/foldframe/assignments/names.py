"""The names of assignment columns, taken apart."""

import re
from dataclasses import dataclass
from typing import Any

from foldframe.backends.saved_text import PADDING
from foldframe.errors import FoldframeError, brief

_PATTERN = re.compile(r"(.*_|)(set|split|fold|folds|kfold|inner)((?:_\d+){0,2})", re.DOTALL)
# How many numbers may follow each stem.
_DEPTHS = {"set": (0,), "inner": (1, 2)}


@dataclass(frozen=True)
class Name:
    """A column name of ours: `site_inner_2_0` is `site_`, `inner` and (2, 0)."""

    prefix: str
    stem: str
    numbers: tuple[int, ...]

    @classmethod
    def parse(cls, name: object) -> Name | None:
        parsed = cls.parse_family(name)
        return (
            parsed if parsed and len(parsed.numbers) in _DEPTHS.get(parsed.stem, (0, 1)) else None
        )

    @classmethod
    def parse_family(cls, name: object) -> Name | None:
        """The same for a name that may stand for several columns, such as `inner`."""
        match = _PATTERN.fullmatch(tidy(name)) if isinstance(name, str) else None
        return match and cls(match[1], match[2], tuple(map(int, match[3].split("_")[1:])))

    @property
    def is_holdout(self) -> bool:
        return self.stem in ("set", "split") and not self.numbers

    @property
    def is_fold(self) -> bool:
        return "fold" in self.stem

    @property
    def family(self) -> tuple[str, str, bool]:
        return self.prefix, self.stem, self.is_holdout


def tidy(name: str) -> str:
    return name.strip(PADDING).lower()


def parse_prefix(prefix: Any) -> str:
    if prefix is None:
        return ""
    if not isinstance(prefix, str) or not prefix.strip():
        raise FoldframeError(f"prefix={brief(prefix)} must be a word, such as 'site'.")
    return prefix + "_"


def stem_of_folds(apart: object, train_only: object) -> str:
    """A row that may leave some splits needs a column for each."""
    return "fold" if apart is None and train_only is None else "split"
