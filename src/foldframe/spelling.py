"""How a message writes an argument: as in Python, unless the command says otherwise."""

from contextvars import ContextVar, Token


class Spelling:
    """Python's. The command has a subclass."""

    def keyword(self, name: str, value: str = "") -> str:
        return f"{name}={value}"

    def steps(self, n: int | str) -> str:
        return f"ff.steps({n})"

    def roles(self, roles: dict[object, str]) -> str:
        return f"roles={roles!r}"


_CURRENT: ContextVar[Spelling] = ContextVar("spelling")


def spelt_by(spelling: Spelling) -> Token[Spelling]:
    return _CURRENT.set(spelling)


def current() -> Spelling:
    return _CURRENT.get(Spelling())


def keyword(name: str, value: str = "") -> str:
    """For an error: an argument's name, with its value as that is typed, if there is one."""
    return current().keyword(name, value)
