"""Makes a regular expression mean in an engine what it means in memory, on letters beyond ASCII."""

import re

_WORD = r"\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}"
_SPACE = r"\t-\r\x{85}\pZ"
# Each as the members of a class. RE2 cannot negate one inside another, so opposites are listed.
_MEMBERS = {
    r"\w": _WORD,
    r"\W": r"\p{No}\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\p{Cc}\p{Co}",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": _SPACE,
    r"\S": r"\pL\pM\pN\pP\pS\p{Cf}\p{Co}\x00-\x08\x0e-\x1f\x7f",
}
_ALONE = {name: f"[{members}]" for name, members in _MEMBERS.items()}
_ALONE |= {r"\W": f"[^{_WORD}]", r"\S": f"[^{_SPACE}]"}
_ESCAPE = r"\\."
_CLASS_OR_ESCAPE = re.compile(rf"\[\^?\]?(?:\[:\^?\w+:\]|{_ESCAPE}|[^\]])*\]|{_ESCAPE}", re.DOTALL)


def for_re2(pattern: str) -> str:
    """RE2, which DuckDB uses, keeps `\\w`, `\\d` and `\\s` to ASCII."""

    def widened(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(_ESCAPE, lambda escape: _MEMBERS.get(escape[0], escape[0]), found[0])
        return _ALONE.get(found[0], found[0])

    return _CLASS_OR_ESCAPE.sub(widened, pattern)


def has_word_boundary(pattern: str) -> bool:
    return any(piece in (r"\b", r"\B") for piece in _CLASS_OR_ESCAPE.findall(pattern))


def for_java(pattern: str) -> str:
    """With Unicode classes, only LF as the end of a line, and Java's spelling of a named group."""
    return "(?Ud)" + re.sub(r"(?<!\\)\(\?P?<\w+>", "(", pattern)
