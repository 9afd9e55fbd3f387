"""Turns evidence into findings."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from foldframe.audit.finding import Finding, Fix, Status
from foldframe.audit.witness import Cells, Witness
from foldframe.errors import brief, counted, listed
from foldframe.tracing.evidence import Evidence, Kind
from foldframe.tracing.outputs import COLUMNS, ROWS
from foldframe.tracing.setting import Setting
from foldframe.tracing.variant import Variant

BEYOND_RUNS = (
    "what was fitted outside the function",
    "leaks that are already in its input",
    "a column that will not be known at prediction time",
)
_FIT_ON_TRAIN = "Fit that step on the training rows only, and then apply it to all rows."


class _Wording(NamedTuple):
    """In `statement`, `it` stands for the subject."""

    check: str
    status: Status
    statement: str
    advice: str | None = None


_WORDINGS = {
    Kind.OWN_TARGET: _Wording(
        "own_target",
        "fail",
        "{it} changes with a held-out row's own target.",
        "Work it out from the training rows' targets only, and shift a window by one row before "
        "rolling it. If it is meant to be a label, name it in labels=.",
    ),
    Kind.LATER_ROWS: _Wording(
        "look_ahead",
        "fail",
        "{it} changes with later rows.",
        "Use earlier rows only: sort by time within each series, let windows trail, fill forwards, "
        "and fit on the training rows. If it is meant to be a label, name it in labels=.",
    ),
    Kind.TARGETS_OF_ITS_TIME: _Wording(
        "look_ahead",
        "fail",
        "{it} changes with other rows' targets of the same time.",
        "Shift within each series, and shift a total over all series by one step too.",
    ),
    Kind.TARGETS_INSIDE_THE_GAP: _Wording(
        "look_ahead",
        "fail",
        "{it} changes with targets inside the gap, which are not known yet.",
        "Make every lag of the target longer than the gap.",
    ),
    Kind.OTHER_TARGETS: _Wording(
        "held_out_target",
        "fail",
        "{it} changes with other held-out rows' targets.",
        "Encode, select and resample from the training rows only.",
    ),
    Kind.OTHER_TARGETS_IN_TRAINING: _Wording(
        "held_out_target",
        "warn",
        "{it} changes with held-out rows' targets, though only in training rows.",
        "Encode, select and resample from the training rows only.",
    ),
    Kind.HELD_OUT_FEATURES: _Wording(
        "fitted_on_all",
        "warn",
        "{it} changes in training rows with held-out rows' features. This seldom moves a score.",
        _FIT_ON_TRAIN,
    ),
    Kind.RANDOM: _Wording(
        "undecided",
        "warn",
        "{it} differs between equal runs, so it could not be judged.",
        "Give each random step a seed.",
    ),
    Kind.UNMATCHED: _Wording(
        "undecided",
        "warn",
        "{it} could not be judged, since its rows could not be matched to the input's.",
        "Keep an ID column in the result, and name it in key=.",
    ),
    Kind.OWN_TARGET_IN_TRAINING: _Wording(
        "own_target",
        "note",
        "{it} reads a training row's own target, so a model may trust it too much. The "
        "score is honest.",
    ),
    Kind.LATER_TRAINING_ROWS: _Wording(
        "look_ahead", "note", "{it} reads later rows, but only among the training rows."
    ),
    Kind.STEP_AHEAD: _Wording(
        "held_out_target",
        "note",
        "{it} reads earlier targets inside the validation window, so the score is one of a "
        "step ahead.",
    ),
    Kind.NUMBER_OF_ROWS: _Wording(
        "fitted_on_all", "note", "{it} changes with the number or the position of rows."
    ),
}
_SUBJECTS = {ROWS: "Which rows are kept or made", COLUMNS: "Which columns there are"}
# Advice that is about columns would not fit the rows.
_FOR_ROWS = "Filter by the target, and resample, among the training rows only."


def finding_of(evidence: Evidence, setting: Setting) -> Finding:
    check, status, template, advice = _WORDINGS[evidence.kind]
    subject = evidence.subject
    statement = template.format(it=_SUBJECTS.get(str(subject), repr(subject)))
    if subject == ROWS and evidence.kind in (Kind.OWN_TARGET, Kind.OTHER_TARGETS):
        advice = _FOR_ROWS
    witness = _witness(evidence) if evidence.kind.is_accusing else None
    return Finding(
        check,
        status,
        statement,
        setting.assignment,
        str(subject),
        summary=statement,
        splits=[setting.split.name] if setting.split and witness else [],
        compared=[str(subject)],
        examples=[_example(witness, subject, setting)] if witness else [],
        fixes=[Fix(advice)] if advice else [],
        witness=witness,
    )


def _witness(evidence: Evidence) -> Witness:
    before, after, move = evidence.before, evidence.after, evidence.move
    assert before and after and move  # noqa: PT018
    unaltered = Variant(before.setting, before.origins, before.copies)
    row = int(move.places[0]) if len(move.places) else None
    return Witness(
        before.rows, _cells(unaltered, before), _cells(before, after), row, move.was, move.became
    )


def _cells(before: Variant, after: Variant) -> dict[Hashable, Cells]:
    found = {}
    for name, picks in after.picks.items():
        if len(rows := np.flatnonzero(picks.indices != before.picks_of(name).indices)):
            own = type(picks)(picks.indices[rows], picks.extra)
            found[name] = Cells(rows, after.setting.rebuilder.values(name, own))
    return found


def _example(witness: Witness, subject: Hashable, setting: Setting) -> str:
    moved = f"{subject!r} went from {_shown(witness.was)} to {_shown(witness.became)}"
    if subject == COLUMNS:
        both = (("gone", witness.was), ("new", witness.became))
        moved = " and ".join(
            f"{listed(names, 3)} {'was' if len(names) == 1 else 'were'} {how}"
            for how, names in both
            if names
        )
    elif subject == ROWS and witness.row is None:
        moved = f"the {witness.was:,} rows that it made or kept became {witness.became:,} others"
    elif subject == ROWS:
        became = counted(witness.became, "row")
        moved = f"row {witness.rows[witness.row]:,} gave {became}, not {witness.was}"
    elif witness.row is not None:
        moved = f"in row {witness.rows[witness.row]:,}, {moved}"
    return f"With {_changed(witness, setting)}, {moved}."


def _changed(witness: Witness, setting: Setting) -> str:
    changes: Mapping[Hashable, Cells] = witness.changes
    rows = np.unique(np.concatenate([cells.rows for cells in changes.values()]))
    if len(changes) == len(rows) == 1:
        ((name, cells),), row = changes.items(), witness.rows[rows]
        was = _shown(setting.table.series(name, row)[0])
        return f"{name!r} of row {row[0]:,} changed from {was} to {_shown(cells.values[0])}"
    first, last = witness.rows[rows].min(), witness.rows[rows].max()
    copies = ", most of them copies," if len(witness.rows) > len(setting.rows) else ""
    where = f"{counted(len(rows), 'row')}{copies} between rows {first:,} and {last:,}"
    return f"{listed(changes, 3)} changed in {where}"


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.8g}"
    return (
        "null"
        if value is None
        else brief(value if isinstance(value, str | int | list) else str(value), 40)
    )


def undecided(
    setting: Setting, statement: str, advice: str, error: Exception | None = None
) -> Finding:
    """Of the whole trace, or of a whole check."""
    cause = [brief(f"{type(error).__name__}: {' '.join(str(error).split())}", 160)] if error else []
    return Finding(
        "undecided",
        "warn",
        statement,
        setting.assignment,
        summary=statement,
        values=cause,
        fixes=[Fix(advice)],
    )
