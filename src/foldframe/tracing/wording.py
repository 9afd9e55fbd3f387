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
        "{it} is fitted on held-out rows' features too. This seldom moves a score.",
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
        "{it} reads a training row's own target, so a model may trust it too much.",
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
_SUBJECTS = {ROWS: "The choice of rows", COLUMNS: "The choice of columns"}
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
    was, became = witness.was, witness.became
    row = "" if witness.row is None else f"row {witness.rows[witness.row]:,}"
    if subject == COLUMNS:
        both = (("drops", was), ("adds", became))
        effect = " and ".join(f"{verb} {listed(names, 3)}" for verb, names in both if names)
    elif subject == ROWS and not row:
        effect = f"turns {counted(was, 'row')} that it makes or keeps into {became:,} others"
    elif subject == ROWS:
        effect = f"makes {row} give {counted(became, 'row')}, not {was}"
    else:
        effect = f"moves {subject!r}{row and f' in {row}'} from {_shown(was)} to {_shown(became)}"
    return f"Changing {_changed(witness, setting)} {effect}."


def _changed(witness: Witness, setting: Setting) -> str:
    changes: Mapping[Hashable, Cells] = witness.changes
    rows = witness.rows[np.unique(np.concatenate([cells.rows for cells in changes.values()]))]
    if len(changes) == len(rows) == 1:
        ((name, cells),) = changes.items()
        was = _shown(setting.table.series(name, rows)[0])
        return f"{name!r} in row {rows[0]:,} from {was} to {_shown(cells.values[0])}"
    distinct = counted(len(np.unique(rows)), "row")
    copies = " and their copies" if len(witness.rows) > len(setting.rows) else ""
    return f"{listed(changes, 3)} in {distinct}{copies}, from row {rows.min():,} on,"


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
