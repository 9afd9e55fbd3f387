"""Columns that behave like a unit's ID, and that cross the split."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import TRAIN, SplitColumn
from foldframe.assignments.crossing import Crossings
from foldframe.audit.checks.check import Check, Outcome
from foldframe.audit.checks.shared.crossing_rows import CrossingRows
from foldframe.audit.checks.shared.design import crossings, key_of, ordering_times
from foldframe.audit.checks.shared.key_examples import key_examples
from foldframe.audit.checks.shared.leak_impact import Measured, of_key, of_units
from foldframe.audit.checks.shared.wording import Touched, in_splits, other
from foldframe.audit.detect.units.key_shapes import LEAST_KEYS, hint_for
from foldframe.audit.detect.units.unit_id import UnitId, sources_of
from foldframe.audit.finding import Finding, Fix, Impact, Need
from foldframe.audit.request import Request
from foldframe.audit.words import Argument, Words
from foldframe.backends.computed import Extraction
from foldframe.errors import counted, listed
from foldframe.keys.key import Key, columns_of, either, parse_series

NAME = "suspect_group"
_LEAST_ROWS, _LEAST_ALONE = 20, 5
# A broad category is a unit after all if keeping it apart costs a model this much, beyond chance.
_LARGE_IMPACT, _CLEAR_IMPACT, _SOME_IMPACT = 0.2, 0.1, 0.05
# So few levels are those of a category, whatever it costs to hold one out.
_HANDFUL = 5
_MOST_WEIGHED = 2
# Two measures of one leak differ by up to this factor.
_WITH_NOISE = 1.25


@dataclass(frozen=True)
class _Candidate:
    """A key that may be a unit, and why."""

    key: Key
    columns: Sequence[Hashable]
    evidence: str
    unit: UnitId | None = None

    @property
    def subject(self) -> str:
        return "+".join(map(str, self.columns))


def _candidates(request: Request) -> Iterator[_Candidate]:
    series = parse_series(request.table, request.arguments.by, may_link=True)
    named = {*columns_of(request.parted), *(series.columns if series else [])}
    paired = {name for pair in request.detected.paired_ids for name in pair}
    for unit in (unit for unit in request.detected.ids if unit.key.name not in paired):
        key = key_of(request, unit)
        if not named.issuperset(key.columns) or not request.assignments:
            yield _Candidate(key, sources_of(unit.key), _evidence(unit, key), unit)
    named_pairs = [set(key.columns) for key in [*request.parted, series] if key and key.is_either]
    for pair in request.detected.paired_ids:
        if set(pair) not in named_pairs:
            evidence = "{!r} and {!r} hold IDs of one kind.".format(*pair)
            yield _Candidate(either(*pair), pair, evidence)


def run(request: Request) -> Outcome:
    findings, guilty = list[Finding](), list[tuple[Key, SplitColumn]]()
    for each in _candidates(request):
        if not request.assignments:
            findings.append(_unsplit(request, each))
        for assignment in request.comparable:
            found = crossings(request, assignment, each.key)
            findings.append(_judge(request, assignment, each, found))
            guilty += [(each.key, column) for column in found.leaking if findings[-1].is_suspect]

    def rows() -> Any:
        return request.table.restore(CrossingRows.of_keys(request.table, guilty).filtered())

    return Outcome(findings or [_nothing(request)], rows if guilty else None)


def _nothing(request: Request) -> Finding:
    if request.n_rows < _LEAST_ROWS or len(request.profile.flat) < 2:
        statement = "There are too few rows or columns to tell an ID."
        return Finding(NAME, "skipped", statement, request.first_name)
    statement = f"No {other(request.parted)}column behaves like an ID.{request.profile.sample.note}"
    return Finding(NAME, "pass", statement, request.first_name)


def _evidence(unit: UnitId, key: Key) -> str:
    others = [name for name in unit.other_names if not isinstance(name, Extraction)]
    also = f" (like {listed(others, 3)})" if others else ""
    clues = []
    if constant := [name for name in unit.traits if name not in others]:
        clues.append(f"have the same {listed(constant, 3)}")
    if close := [name for name, _ in unit.alike if name not in (*unit.traits, *others)]:
        clues.append(f"are alike in {listed(close, 3)} beyond chance")
    if not clues and isinstance(unit.key.name, Extraction):
        return f"{key!r} is a stem under which the files are numbered, as the parts of one whole."
    if not clues and unit.alike:
        return f"{key!r}{also} behaves like an ID."
    if not clues and unit.factors and not unit.is_broad:
        mix = listed(unit.factors, 3)
        return f"{key!r}{also} behaves like an ID: its keys go through the same values of {mix}."
    if not clues and unit.is_broad:
        sizes = " of equal size, as the blocks of an experiment do" if unit.is_designed else ""
        return f"{key!r}{also} makes {counted(unit.key.codes.size, 'group')}{sizes}."
    if not clues:
        return f"{key!r}{also} is named like a unit, with too few keys to show if rows are alike."
    if unit.is_broad:
        return f"Rows that share {key!r}{also} {', and '.join(clues)}."
    return f"{key!r}{also} behaves like an ID: rows that share it {', and '.join(clues)}."


def _finer_unit(request: Request, unit: UnitId) -> UnitId | None:
    """The plain unit, if any, of which this key is a trait."""
    plain = (other for other in request.detected.ids if not other.is_broad)
    return next((other for other in plain if unit.key.name in other.traits), None)


def _is_weighed(request: Request, unit: UnitId) -> bool:
    broad = [other for other in request.detected.ids if other.is_broad]
    return not unit.is_broad or any(unit is other for other in broad[:_MOST_WEIGHED])


def _impact_of(request: Request, unit: UnitId, touched: float) -> Measured:
    columns = [*unit.names, *sources_of(unit.key)]
    return of_units(request, key_of(request, unit), lambda: unit.key.codes, touched, columns)


def _impact(request: Request, each: _Candidate, touched: float) -> Measured:
    if (unit := each.unit) is None:
        linked = of_key(request, each.key, touched)
        if not isinstance(linked, str):
            return linked
        # Pairs may chain all the rows into one unit. One of their columns shows part of the leak.
        variables = (request.profile.sample.variables[name] for name in each.columns)
        coarser = min(variables, key=lambda variable: variable.codes.size)
        return of_units(request, coarser.name, lambda: coarser.codes, touched, each.columns)
    return _impact_of(request, unit, touched) if _is_weighed(request, unit) else None


def _is_category(request: Request, unit: UnitId, impact: Measured, touched: float) -> bool:
    if not unit.is_broad:
        return False
    if not isinstance(impact, Impact):
        return True
    keys, is_called_a_unit = unit.key.codes.size, hint_for(unit.key) == "unit"
    is_a_handful = keys <= _HANDFUL and not (unit.is_designed or is_called_a_unit)
    if is_a_handful or any(unit.key.name == leak.name for leak in request.detected.target_leaks):
        return True
    gap, low = impact.gap, impact.low
    # Keeping a patient's age apart keeps the patient apart, so that much of its impact is theirs.
    if (finer := _finer_unit(request, unit)) and gap > _SOME_IMPACT:
        theirs = _impact_of(request, finer, touched)
        gap -= _WITH_NOISE * max(0, theirs.gap) if isinstance(theirs, Impact) else gap
    # It costs much to hold out a category too, so the longer the odds, the more it takes.
    least = _SOME_IMPACT * max(1, np.exp(-1 - unit.strength))
    has_no_rival = request.detected.ids[0].is_broad
    is_sure = low > 0 and (unit.alike or unit.is_designed)
    if unit.is_doubtful and has_no_rival and gap > _LARGE_IMPACT and is_sure:
        return False
    # Beside a plain unit, a key that cuts across it is mostly one of its steps or states.
    if unit.is_doubtful and (finer or has_no_rival):
        # A few groups give a wide interval, so a likeness in the target will do in its place.
        return gap <= least or not (is_sure or request.target in dict(unit.alike))
    if keys < LEAST_KEYS or _may_measure(unit) or not unit.alike:
        return True
    return low <= (0 if unit.is_doubtful else _SOME_IMPACT) or gap <= max(least, _CLEAR_IMPACT)


def _may_measure(unit: UnitId) -> bool:
    return unit.key.is_ordered and hint_for(unit.key) is None


def _doubt(unit: UnitId) -> str:
    if not unit.alike:
        return "shows little likeness among its rows"
    if unit.is_designed:
        return "may be a treatment rather than a unit"
    if _may_measure(unit):
        return "may be a measurement or a category rather than a unit"
    return f"{'may be' if unit.is_doubtful else 'looks like'} a category rather than a unit"


def _note(each: _Candidate, assignment: str | None, lead: str) -> Finding:
    way = Words("To score on new ones, pass ", Argument("group", each.key), ".")
    return Finding(
        NAME,
        "note",
        Words(f"{lead} {each.evidence} ", way),
        assignment,
        each.subject,
        summary=Words(f"{lead} ", way),
        compared=list(map(str, each.columns)),
    )


def _unsplit(request: Request, each: _Candidate) -> Finding:
    """Its impact is that on a random split."""
    counts = each.unit.key.counts if each.unit else None
    touched = 1 if counts is None else counts @ (1 - 0.2 ** (counts - 1.0)) / counts.sum()
    impact = _impact(request, each, float(touched))
    if each.unit and _is_category(request, each.unit, impact, float(touched)):
        return _note(each, None, f"{each.subject!r} repeats, but {_doubt(each.unit)}.")
    return Finding(
        NAME,
        "warn",
        f"{each.evidence} Keep each key of {each.key!r} on one side.",
        None,
        each.subject,
        summary=f"{each.subject!r} looks like an ID, which a random split would leak.",
        compared=list(map(str, each.columns)),
        is_suspect=True,
        need=Need(group=each.key),
    ).with_impact(impact)


def _judge(request: Request, assignment: Assignment, each: _Candidate, found: Crossings) -> Finding:
    worst, about = found.worst, (assignment.name, each.subject)
    need = Need(group=each.key, training_rows=worst.training_rows)
    if not worst.shared:
        if found.keyless:
            statement = f"{each.evidence} It is missing throughout a side."
            return Finding(NAME, "skipped", statement, *about)
        statement = f"{each.evidence} It is already kept apart."
        return Finding(NAME, "pass", statement, *about, counts=worst.totals, need=need)
    if each.unit and _restarts(request, assignment, each.unit):
        statement = f"{each.evidence} But rows on different sides are not: it restarts on each."
        return Finding(NAME, "pass", statement, *about)
    if each.unit and each.unit.is_panel and ordering_times(request, assignment):
        lead = f"The split goes forward in time, and scores the future of each {each.subject!r}."
        return _note(each, assignment.name, lead)
    touched = Touched.of(worst.column, worst.shared_rows_by_part)
    impact = _impact(request, each, touched.share)
    if each.unit and _is_category(request, each.unit, impact, touched.share):
        lead = f"{each.subject!r} is on two sides, but {_doubt(each.unit)}."
        note = _note(each, assignment.name, lead)
        return note.with_impact(impact if isinstance(impact, Impact) else None)
    examples = key_examples(request.table, each.key, worst, 3)
    alike = "are alike, and " if each.unit and each.unit.alike else ""
    whose = "its" if each.unit else "their"
    confirming = request.check_of(assignment, group=each.key)
    return Finding(
        NAME,
        "warn",
        f"{each.evidence} {found.up_to}{worst.shared:,} of {whose} {counted(worst.keys, 'key')} "
        f"{'is' if worst.shared == 1 else 'are'} on two "
        f"sides{in_splits(assignment, found.splits)}. "
        f"{touched.sentence}{request.profile.sample.note}",
        *about,
        summary=f"Rows that share {each.subject!r} {alike}are on two sides: {touched}.",
        splits=found.splits,
        counts=worst.totals | touched.counts,
        compared=list(map(str, each.columns)),
        examples=examples.texts,
        example_rows=examples.rows,
        fixes=[Fix.of("If the model must work on new ones, confirm the leak:", confirming)],
        is_suspect=True,
        need=need,
    ).with_impact(impact)


def _restarts(request: Request, assignment: Assignment, unit: UnitId) -> bool:
    """Whether a key means another unit on each side, as a counter in each file does."""
    sample, key = request.profile.sample, unit.key.codes
    if not (assignment.is_holdout and sample.column is assignment.columns[0] and sample.share == 1):
        return False
    is_train, is_held = sample.parts == TRAIN, (sample.parts != TRAIN)
    is_held &= sample.parts != sample.column.nowhere
    sizes = [np.bincount(key.codes[side], minlength=key.size + 1) for side in (is_train, is_held)]
    both = np.flatnonzero((sizes[0] * sizes[1])[:-1])
    # Under a random split, a unit seldom has as many rows on the smaller side.
    if len(both) < _LEAST_ROWS / 2 or sizes[1][both].mean() < 0.7 * sizes[0][both].mean():
        return False
    # Two units under one key would have twice the rows of a key that is on one side only.
    totals = (sizes[0] + sizes[1])[:-1]
    alone = np.delete(totals, both)
    if (
        np.count_nonzero(alone) >= _LEAST_ALONE
        and totals[both].mean() < 1.3 * alone[alone > 0].mean()
    ):
        return False
    correlations = []
    for axis in (axis for name, _ in unit.alike for axis in sample.variables[name].features().T):
        one, other = (
            np.bincount(key.codes[side], axis[side], key.size + 1)[both] / own[both]
            for side, own in zip((is_train, is_held), sizes, strict=True)
        )
        correlations += [np.corrcoef(one, other)[0, 1]] if one.std() * other.std() > 1e-9 else []
    if not correlations:
        return False
    # The sides' means must agree no more than by chance, and surely less than one unit's would.
    share, chance = unit.alike[0][1], 3 / np.sqrt(len(both))
    expected = share / (share + (1 - share) / sizes[1][both].mean())
    return bool(max(correlations) < min(chance, expected - chance))


CHECK = Check(NAME, run, tallies=lambda request: (c.key.columns for c in _candidates(request)))
