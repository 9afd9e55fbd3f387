"""Keys that lie inside a column of file paths or compound names."""

from collections.abc import Iterator

import polars as pl

from foldframe.audit.profile.text import meaning_of
from foldframe.audit.profile.variable import Variable
from foldframe.backends.computed import Extraction

_SEPARATORS = r"/\\_. -"
_MOST_PIECES = 6
# All that comes before a last number.
_STEM = r"^(.*[^0-9])[0-9]+(?:\.[A-Za-z][A-Za-z0-9]*)?$"
# As in 8/24-26.
_DAYS = r"^\d\d?/\d\d?([/-]\d\d?)*$"
_PART_OF_A_WHOLE = (
    r"(?i)(frame|slice|patch|tile|crop|chunk|clip|seg|segment|aug|window|page)[_. -]*$"
)


def is_stem(key: Variable) -> bool:
    return isinstance(key.name, Extraction) and key.name.pattern == _STEM


def is_run_of_frames(key: Variable) -> bool:
    """Whether the names themselves say that the rows are cut from several wholes."""
    if not is_stem(key) or key.kind != "text" or not 2 < key.codes.size < key.known / 2:
        return False
    return key.values.drop_nulls().head(200).str.contains(_PART_OF_A_WHOLE).all()


def pieces_of_paths(variable: Variable) -> Iterator[Variable]:
    """Each piece of a column of file paths or compound names, as a key of its own."""
    if (
        variable.values.dtype != pl.String
        or variable.codes.size < 0.5 * variable.known
        or not variable.known
    ):
        return
    texts = variable.values
    glance = texts.drop_nulls().head(200)
    if (
        not glance.str.contains(r"[/\\_]|^\S+\.[A-Za-z]\w{1,4}$|^\S+-\S+$").all()
        or (glance.str.count_matches(" ") > 3).any()
        or glance.str.contains(_DAYS).all()
    ):
        return
    piece, gap = f"[^{_SEPARATORS}]+", f"[{_SEPARATORS}]+"
    most = min(_MOST_PIECES, int(glance.str.count_matches(piece).to_numpy().max()))
    from_start = [f"^[{_SEPARATORS}]*(?:{piece}{gap}){{{n}}}({piece})" for n in range(most)]
    from_end = [f"({piece})(?:{gap}{piece}){{{n}}}$" for n in range(most)]
    is_even = glance.str.count_matches(piece).n_unique() == 1 and most < _MOST_PIECES
    for pattern in [*from_end, *([] if is_even else from_start), _STEM]:
        pieces = texts.str.extract(pattern)
        yield Variable.of(
            Extraction(variable.name, pattern), pieces, meaning_of(pieces.head(2_048))
        )
