"""Gives a type to each column of text files: the same in every file, and only if it loses nothing.

DuckDB's own choice would round a long ID, guess at 01/02/2024, and differ from file to file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from foldframe.backends.duckdb_table import quoted
from foldframe.backends.saved_text import NULL_WORDS
from foldframe.errors import FoldframeWarning, brief, from_table, warn

_GLANCE = 2_000
_NULLS = ", ".join(f"'{word}'" for word in NULL_WORDS)
_DAY = r"\d{4}-\d\d-\d\d"
# A code with leading zeros is no number, and nor is one with more digits than a float keeps.
_WHOLE = r"[-+]?(0|[1-9]\d{0,14})"
_GROUPED = r"[-+]?[1-9]\d{0,2}(%s\d{3}){1,4}"
_SPACES = r" \x{a0}\x{202f}"

_DECIMALS = "nullif(strlen(split_part(text, '.', 2)), 0)"
# No program writes both 1.1 and 1.10 for numbers, so in one file those are two codes.
_ARE_CODES = (
    f"(bool_or({_DECIMALS} > 1 AND suffix(text, '0')) "
    f"AND max({_DECIMALS}) BETWEEN min({_DECIMALS}) + 1 AND 3)"
)


@dataclass(frozen=True)
class _Reading:
    """Text that matches `pattern` is this SQL type, once its `dropped` characters are gone."""

    type: str
    pattern: str
    dropped: str = ""
    point: str = "."

    def cast(self, text: str) -> str:
        if self.dropped:
            text = (
                f"replace(regexp_replace({text}, '[{self.dropped}]', '', 'g'), '{self.point}', '.')"
            )
        return f"TRY_CAST(trim({text}) AS {self.type})"

    def misses(self, text: str) -> str:
        fits = f"regexp_full_match({text}, '{self.pattern}') AND {self.cast(text)} IS NOT NULL"
        return f"NOT ({fits}) AND {text} IS NOT NULL"


_Fitting = dict[str, list[_Reading]]
_PLAIN = _Reading("DOUBLE", rf"(?i)({_WHOLE}(\.\d*)?|[-+]?\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
_POINT = _Reading("DOUBLE", rf"({_WHOLE}|{_GROUPED % ','})(\.\d+)?", ",")
_COMMA = _Reading("DOUBLE", rf"({_WHOLE}|{_GROUPED % f'[.{_SPACES}]'})(,\d+)?", f".{_SPACES}", ",")
_READINGS = (
    _Reading("BIGINT", r"[-+]?(0|[1-9]\d{0,18})(\.0+)?"),
    _Reading("BOOLEAN", "(?i)true|false"),
    _Reading("DATE", rf"{_DAY}( 00:00:00)?"),
    _Reading("TIMESTAMP", rf"{_DAY}([T ]\d\d:\d\d(:\d\d(\.\d{{1,6}}0*)?)?)?"),
    _PLAIN,
    _POINT,
    _COMMA,
)


def typed(relations: Sequence[Any]) -> list[Any]:
    fitting = {name: list(_READINGS) for relation in relations for name in _texts(relation)}
    # A glance rules out most readings. The others are tried only if the likeliest then fails.
    fitting = _narrowed([relation.limit(_GLANCE) for relation in relations], fitting)
    likeliest = {
        name: readings[:1]
        if readings[:1] not in ([_PLAIN], [_POINT]) or _COMMA not in readings
        else readings
        for name, readings in fitting.items()
    }
    is_seen_whole = all(len(relation.limit(_GLANCE + 1)) <= _GLANCE for relation in relations)
    kept = likeliest if is_seen_whole else _narrowed(relations, likeliest)
    fitting = kept | _narrowed(relations, {n: fitting[n][1:] for n in fitting if not kept[n]})
    has_commas = [_COMMA] in fitting.values()
    chosen = {name: _choose(readings, has_commas) for name, readings in fitting.items()}
    for name in (name for name, reading in chosen.items() if reading is None):
        _warn_if_nearly_numbers(relations, name, is_ambiguous=bool(fitting[name]))
    return [_cast(relation, chosen) for relation in relations]


def _texts(relation: Any) -> list[str]:
    types = zip(relation.columns, relation.types, strict=True)
    return [name for name, dtype in types if dtype.id == "varchar"]


def _bare(name: str) -> str:
    text = f"trim({quoted(name)})"
    return f"(CASE WHEN strlen({text}) > 4 OR lower({text}) NOT IN ({_NULLS}) THEN {text} END)"


def _narrowed(relations: Sequence[Any], fitting: _Fitting) -> _Fitting:
    for relation in relations:
        fitting = fitting | _fitting_in(relation, fitting)
    return fitting


def _fitting_in(relation: Any, fitting: _Fitting) -> _Fitting:
    """Columns with the same readings are tested as one, so that the query stays short."""
    alike: dict[tuple[_Reading, ...], list[str]] = {}
    for name in filter(fitting.get, _texts(relation)):
        alike.setdefault(tuple(fitting[name]), []).append(name)
    found = {}
    for readings, names in alike.items():
        cells = relation.project(
            f"unnest(range({len(names)})) AS place, unnest([{', '.join(map(quoted, names))}]) AS x"
        ).project(f"place, {_bare('x')} AS text")
        tests = (
            f"bool_or({reading.misses('text')})"
            + (f" OR {_ARE_CODES}" if reading.type == "DOUBLE" else "")
            for reading in readings
        )
        for place, *misses in cells.aggregate(f"place, {', '.join(tests)}", "place").fetchall():
            found[names[place]] = [r for r, miss in zip(readings, misses, strict=True) if not miss]
    return found


def _choose(readings: Sequence[_Reading], has_commas: bool) -> _Reading | None:
    """1,234 has two readings. So has 1.234, where another column has decimal commas."""
    if not readings or readings[0] is _POINT:
        return _POINT if readings == [_POINT] else None
    return None if has_commas and readings[0] is _PLAIN and _COMMA in readings else readings[0]


def _warn_if_nearly_numbers(relations: Sequence[Any], name: str, is_ambiguous: bool) -> None:
    """Codes may mix digits and letters, but a column of fractions was meant to be numbers."""
    text = _bare(name)
    fraction = rf"regexp_full_match({text}, '\W?-?[\d,]+[.,]\d+ ?\D{{0,4}}')"
    for relation in (each for each in relations if name in _texts(each)):
        share = relation.limit(_GLANCE).aggregate(f"avg(({fraction})::INT)").fetchall()[0][0]
        odd = _READINGS[0] if is_ambiguous else _PLAIN
        if (is_ambiguous or (share or 0) > 0.5) and (
            found := relation.filter(odd.misses(text)).project(text).limit(1).fetchall()
        ):
            cause = "has two readings as a number" if is_ambiguous else "is not a plain number"
            warn(
                FoldframeWarning(
                    f"{name!r} is read as text, since {from_table(brief(found[0][0]))} {cause}."
                )
            )
            return


def _cast(relation: Any, chosen: Mapping[str, _Reading | None]) -> Any:
    casts = {n: reading.cast(quoted(n)) for n in _texts(relation) if (reading := chosen[n])}
    columns = (f"{casts.get(name, quoted(name))} AS {quoted(name)}" for name in relation.columns)
    return relation.project(", ".join(columns))
