"""What a check finds, and what would mend it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Literal

from foldframe.audit.calls import Call, chained
from foldframe.audit.citation import Citation
from foldframe.audit.witness import Witness
from foldframe.audit.words import Words
from foldframe.keys.key import Key

type Status = Literal["fail", "warn", "note", "skipped", "pass"]
STATUSES: tuple[Status, ...] = ("fail", "warn", "note", "skipped", "pass")
MOST_EXAMPLES = 5
MOST_SPLITS = 100


@dataclass(frozen=True)
class Fix:
    """One thing to do about a finding.

    Attributes:
        advice: What to do, in a sentence. It leads up to `code`, if there is any.
        code: An expression on `df` that does it.
        rows_lost: For code that mends the split, the rows that it leaves on no side.
    """

    advice: str
    code: str | None = None
    rows_lost: int | None = None
    calls: Sequence[Call] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, advice: str, *calls: Call, rows_lost: int | None = None) -> Fix:
        return cls(advice, chained(calls), rows_lost, calls)

    def __str__(self) -> str:
        return self.advice if self.code is None else f"{self.advice} {self.code}"

    def __reduce__(self) -> tuple[object, ...]:
        # The calls may hold the table's values.
        return Fix, (self.advice, self.code, self.rows_lost)


@dataclass(frozen=True)
class Impact:
    """What a leak adds to a quick tree model's cross-validated score, on a sample.

    Attributes:
        leaky: The score with as much of the leak as this split has.
        honest: The score with none of it.
        low: The lower end of a 95% interval for `leaky - honest`, with room for like models.
        high: Its upper end.
        metric: `R²`, or for classes `Brier skill`. Both are 0 for the mean and 1 at best.
    """

    leaky: float
    honest: float
    low: float
    high: float
    metric: str

    @property
    def gap(self) -> float:
        """`leaky - honest`."""
        return self.leaky - self.honest

    def __str__(self) -> str:
        interval = f"95% interval for the gap {self.low:z.2f} to {self.high:z.2f}"
        if self.low <= 0 and max(self.leaky, self.honest) <= 0:
            return "A quick model learns nothing from the other columns, with this leak or without."
        if self.high < 0.005:
            return f"It adds under 0.01 to a quick model's {self.metric} of {self.honest:z.2f}."
        scores = f"{self.metric} is {self.leaky:z.2f} with this leak and {self.honest:z.2f} without"
        if self.low <= 0 and f"{self.leaky:z.2f}" == f"{self.honest:z.2f}":
            same = f"{self.metric} is {self.honest:z.2f} with this leak or without"
            return f"A quick model's {same} ({interval})."
        if self.low <= 0:
            return f"A quick model's {scores}, which could be chance ({interval})."
        ratio = (1 - self.honest) / max(1 - self.leaky, 1e-9)
        times = "over 100" if ratio > 100 else f"{ratio:.{2 if ratio < 2 else 1}f}"
        return (
            f"A quick model's {scores} ({interval}), so its real squared error is {times} times "
            "what this split shows."
        )


@dataclass(frozen=True)
class Need:
    """What a new split must keep apart for a finding to pass, beyond what the call named.

    `copies` is a key under which copied rows stay together. `caveat` goes with any remedy, and
    `otherwise` is the advice where there is none. `training_rows` are those of a hold-out that
    leak, which a sample would understate.
    """

    group: Key | None = None
    apart: Key | None = None
    time: Hashable = None
    label_end: Hashable = None
    copies: Key | None = None
    training_rows: int = 0
    caveat: str | None = None
    otherwise: str = "Check for less, or mend the data."


@dataclass(frozen=True)
class Finding:
    """One check's verdict on one assignment.

    Attributes:
        check: The check's name, such as `group` or `suspect_group`.
        status: `fail`, `warn`, `note`, `pass`, or `skipped` for a check that did not run.
        statement: What was found. It holds no value from the table.
        assignment: The assignment that it concerns.
        subject: The column or key that it concerns. Several columns are joined with `+`.
        splits: The splits at fault, up to the first hundred; `counts["splits"]` counts them all.
        counts: The numbers in the message, by name.
        effect: For drift, the largest difference between the sides' shares, from 0 to 1.
        impact: With `target=`, what the leak adds to a score. If None, the message says why.
        examples: The worst cases, with values as they are stored.
        summary: A leak in one line, with the rows that it touches.
        compared: The columns that were compared.
        values: The values from the table that the message names.
        fixes: What to do about it. A call that mends the split has been tried on the frame.
        also_in: The other assignments in which a suspect is seen too.
        is_suspect: Whether it is a leak that `audit` suspects, and only the user can confirm.
        message: The statement, the impact and the values.
        remedy: The fixes as text, a line each; None if there is none.
        example_rows: In memory, the positions of each example's first rows. Not in the JSON.
        citations: From the command, the file and line of those rows.
        witness: From `trace`, the experiment that shows it. The JSON has it only as an example.
    """

    check: str
    status: Status
    statement: str = field(repr=False)
    assignment: str | None = None
    subject: str | None = None
    _: KW_ONLY
    message: str = field(init=False)
    splits: Sequence[str] = ()
    counts: Mapping[str, int] = field(default_factory=dict)
    effect: float | None = None
    impact: Impact | None = None
    examples: Sequence[str] = ()
    remedy: str | None = field(init=False)
    summary: str | None = field(default=None, repr=False)
    compared: Sequence[str] = field(default=(), repr=False)
    values: Sequence[str] = field(default=(), repr=False)
    fixes: Sequence[Fix] = field(default=(), repr=False)
    also_in: Sequence[str] = field(default=(), repr=False)
    is_suspect: bool = field(default=False, repr=False)
    example_rows: Sequence[Sequence[int]] = field(default=(), compare=False, repr=False)
    citations: Sequence[Sequence[Citation]] = field(default=(), compare=False, repr=False)
    witness: Witness | None = field(default=None, compare=False, repr=False)
    # For the planner: what mends it, and whether it fails because nothing could be compared.
    need: Need | None = field(default=None, compare=False, repr=False)
    is_inconclusive: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        counts = {name: int(count) for name, count in self.counts.items()}
        if self.splits:
            counts.setdefault("splits", len(self.splits))
        named = f" Namely: {', '.join(self.values).removesuffix('.')}." if self.values else ""
        settled = {
            "counts": counts,
            "splits": tuple(self.splits[:MOST_SPLITS]),
            "examples": tuple(self.examples[:MOST_EXAMPLES]),
            "compared": tuple(map(str, self.compared)),
            "also_in": tuple(self.also_in),
            "values": tuple(self.values),
            "fixes": tuple(self.fixes),
            "message": Words(self.statement, f" {self.impact}" if self.impact else "", named),
            "remedy": "\n".join(map(str, self.fixes)) or None,
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)

    def with_impact(self, impact: Impact | str | None) -> Finding:
        """Text is the reason why it could not be measured."""
        if isinstance(impact, str):
            reason = f" Its impact was not measured: {impact}."
            return replace(self, statement=Words(self.statement, reason))
        return replace(self, impact=impact)

    @property
    def assignments(self) -> tuple[str, ...]:
        """Every assignment that it concerns."""
        return () if self.assignment is None else (self.assignment, *self.also_in)

    @property
    def is_fault(self) -> bool:
        """Whether it failed, or is suspected."""
        return self.status == "fail" or self.is_suspect
