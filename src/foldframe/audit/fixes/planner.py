"""The one planner, for a finding's remedies and for `recommended`.

No call is offered before it has been run, has passed, and has been found to do no harm.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from foldframe.assignments.catalog import Assignment
from foldframe.assignments.columns import ROLES, TRAIN, VALID
from foldframe.assignments.names import Name
from foldframe.audit.calls import Call
from foldframe.audit.checks import CHECKS
from foldframe.audit.finding import Finding, Fix
from foldframe.audit.fixes.aim import Aim
from foldframe.audit.fixes.cost import Cost, cost_of_repair, cost_of_splitting, on_a_sample, price
from foldframe.audit.fixes.on_engines import code_for, for_its_engine
from foldframe.audit.fixes.other_questions import each_for_its_own
from foldframe.audit.fixes.repair import is_repairable, repair
from foldframe.audit.fixes.resplit import Resplit, resplits
from foldframe.audit.fixes.trying import MOST_TRIED_ROWS, Accessor, failures, result_of
from foldframe.audit.request import Request
from foldframe.audit.words import Words
from foldframe.backends.memory_table import reusing
from foldframe.errors import FoldframeError, counted, silenced
from foldframe.progress import steps_of

# Keys, or assignments, in a call that is still worth reading.
_MOST_SHOWN = 12
_MOST_AIMS = 8
# Whole groups may leave a side with too small a share of the mean, or a fold with too many rows.
_LEAST_SIDE, _MOST_IN_A_FOLD = 0.05, 0.6
# A new hold-out's smallest side must keep this share of the old one's rows.
_LEAST_SIDE_KEPT = 0.1
_SPLIT_AGAIN = Fix("Split again, and pass the scheme the same keys as the check.")
_NO_SPLIT = (
    "No split of this table can pass all these checks and keep enough rows on each side, as far as "
    "we can find. "
)


@dataclass(frozen=True)
class Plan:
    """Calls that mend a split, and what they cost; None if they could not be tried."""

    calls: Sequence[Call] = ()
    cost: Cost | None = field(default_factory=Cost)
    # The frame that they give, as a request to check it.
    result: Request | None = None

    def __add__(self, later: Plan) -> Plan:
        cost = self.cost + later.cost if self.cost and later.cost else None
        return Plan([*self.calls, *later.calls], cost, later.result or self.result)


class _Mending(NamedTuple):
    """A test file without labels stays, so not every fault that is `aimed_at` is `mended`."""

    plan: Plan
    aimed_at: list[Finding]
    mended: list[Finding]


@dataclass(frozen=True)
class Recommendation:
    """`code` is None where nothing can be mended. It does not mend the faults in `given_up`.

    Those in `left_in_test` it mends within training, but not across a test side without labels.
    If it was `tried_on` a sample, that is the sample's rows.
    """

    code: str | None
    rows_lost: int | None = None
    given_up: Sequence[str] = ()
    left_in_test: Sequence[str] = ()
    tried_on: int | None = None


@dataclass(frozen=True)
class Planner:
    """Works from what the checks found. Only those that judge a split are run on a new one."""

    checked: Request
    findings: Sequence[Finding]
    cv: Accessor

    @cached_property
    def request(self) -> Request:
        """Remedies are tried in memory."""
        return self.checked.in_memory if self.checked.table.to_memory else self.checked

    def fetch(self) -> None:
        """Take from an engine all that the remedies will need, so that printing scans nothing."""
        if self.checked.table.to_memory and self._has_work:
            _ = self._is_possible

    @property
    def _has_work(self) -> bool:
        return self.checked.is_audit or any(map(_wants_remedy, self.findings))

    @cached_property
    def _is_possible(self) -> bool:
        """Not if the sample has lost so many folds that it reads as another split."""
        try:
            sampled = self.request.assignments
        except FoldframeError:
            return False
        return [a.name for a in sampled] == [a.name for a in self.checked.assignments]

    @cached_property
    def _tried_on(self) -> int | None:
        return self.request.n_rows if self.request.n_rows != self.checked.n_rows else None

    def _rows(self, cost: Cost) -> int:
        """In the whole table."""
        return round(cost.rows / (self.checked.excerpt.share if self._tried_on else 1))

    @contextmanager
    def _trying(self) -> Iterator[None]:
        """A try changes only assignment columns, and any that is named like one."""
        is_fetched = self.checked.table.to_memory and self._has_work and self._is_possible
        request = self.request if is_fetched else self.checked
        stored = (
            n for n in request.data_columns if request.table.is_column(n) and not Name.parse(n)
        )
        # An earlier release has other rows under the same names.
        with silenced(), reusing(request.table, [] if request.arguments.against else [*stored]):
            yield

    def advised(self) -> list[Finding]:
        """The findings, with remedies for those that a new split could mend."""
        with self._trying():
            return [
                for_its_engine(self.checked, replace(finding, fixes=[*self._remedies(finding)]))
                if _wants_remedy(finding)
                else finding
                for finding in self.findings
            ]

    @cached_property
    def _is_tried(self) -> bool:
        return self.request.n_rows <= MOST_TRIED_ROWS

    @cached_property
    def _failed(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == "fail" and finding.need]

    def _assignments_of(self, findings: Sequence[Finding]) -> list[Assignment]:
        names = {name for finding in findings for name in finding.assignments}
        return [assignment for assignment in self.request.assignments if assignment.name in names]

    @cached_property
    def _faulty(self) -> list[Assignment]:
        """Those that fail; or, if none does, those with a warning that splitting again mends."""
        return self._assignments_of(self._failed or [*filter(_wants_remedy, self.findings)])

    @cached_property
    def _named(self) -> Aim:
        return Aim(self.request, [f.need for f in self._failed if f.need])

    def _remedies(self, finding: Finding) -> Iterator[Fix]:
        assert finding.need is not None
        if any(other.is_inconclusive for other in self.findings):
            yield Fix("First mend what could not be compared.")
        elif not self._is_possible:
            yield _SPLIT_AGAIN
        elif any(assignment.name == finding.assignment for assignment in self._faulty):
            yield from self._other_questions
            yield from self._mendings or [Fix(Words(_NO_SPLIT, finding.need.otherwise))]
            if finding.need.caveat:
                yield Fix(finding.need.caveat)

    @cached_property
    def _other_questions(self) -> list[Fix]:
        fixes = list(each_for_its_own(self.request, self.findings))
        for check in CHECKS if self._is_tried and not fixes else ():
            if check.advise and any(finding.check == check.name for finding in self._failed):
                fixes += check.advise(self.request, self.findings)
        return fixes

    @cached_property
    def _mendings(self) -> list[Fix]:
        request, faulty, fixes = self.request, self._faulty, []
        if max(len(request.classes) + len(request.groups), len(faulty)) > _MOST_SHOWN:
            return [_SPLIT_AGAIN]
        unlabelled = self._unlabelled(faulty)
        resplit = None if unlabelled else self._resplit(request, self._named, faulty)
        if self._failed and (not resplit or all(a.is_holdout for a in faulty)):
            plan = self._plain_repair
            if plan and not (plan.cost and plan.cost.harm):
                about = "about " if self._tried_on else ""
                rows = f" ({about}{counted(self._rows(plan.cost), 'row')})" if plan.cost else ""
                advice = f"Take the leaking rows off their side{rows}, and keep the rest"
                fixes += [self._fix(advice, plan)]
        if unlabelled and not fixes:
            return [
                Fix(f"Do not split again: {unlabelled}. Too many training rows leak to drop them.")
            ]
        if resplit:
            lead = "otherwise, " if fixes or self._other_questions else ""
            step = "try splitting"
            if resplit.cost:
                step = f"{price(self._rows(resplit.cost), self._tried_on)}, split"
            advice = f"{lead}{step} again"
            fixes.append(self._fix(advice[0].upper() + advice[1:], resplit))
        return fixes

    def _fix(self, advice: str, plan: Plan) -> Fix:
        rows = self._rows(plan.cost) if plan.cost else None
        return Fix.of(f"{advice}{on_a_sample(self._tried_on)}:", *plan.calls, rows_lost=rows)

    @cached_property
    def _plain_repair(self) -> Plan | None:
        return self._repair(self.request, self._failed)

    def _unlabelled(self, assignments: Sequence[Assignment]) -> str | None:
        """A column that a held-out side lacks may be the label, and such rows must never train."""
        request = self.request
        for column in (
            a.columns[0] for a in assignments if a.is_holdout and len(a.columns[0].sides) > 1
        ):
            ours = request.catalog.own_names([column])
            names = request.table.flattened(request.table.unique_names(), ours)
            for name, parts in request.profile.sides(request.table, column, names).empty.items():
                if column.sides[0] not in parts:
                    side = column.part_name(parts[0])
                    return f"{side} has no {name!r}, and such rows must not train"
        return None

    def _repair(self, request: Request, failed: Sequence[Finding]) -> Plan | None:
        if not all(map(is_repairable, failed)):
            return None
        for sides in ([TRAIN], [TRAIN, VALID]):
            named = [[ROLES[side] for side in sides]] if len(sides) > 1 else []
            calls = [request.arguments.call(), Call("repair", named, is_direct=True)]
            if not self._is_tried:
                return Plan(calls, None)
            with suppress(FoldframeError):
                mended = repair(request, failed, sides)
                if not mended.failures:
                    return Plan(calls, self._at_least(request, mended.cost), mended.request)
            if not any(a.columns[0].counts[VALID] for a in request.assignments if a.is_holdout):
                break
        return None

    def _at_least(self, request: Request, cost: Cost) -> Cost:
        """In a sample, most rows of a small group have no mate, so a repair there looks cheap."""
        if not self._tried_on:
            return cost
        for rows, is_most in self._leaking_training_rows(request):
            harm = "takes over half of the training rows" if is_most else None
            cost = Cost.worst([cost, Cost(rows * self.checked.excerpt.share, harm)])
        return cost

    def _leaking_training_rows(self, request: Request) -> Iterator[tuple[int, bool]]:
        """For each finding that a repair must mend, its rows, and whether they are over half."""
        if request.table.native is not self.request.table.native:
            return
        names = {assignment.name for assignment in request.assignments}
        trains = {a.name: int(a.columns[0].counts[TRAIN]) for a in self.checked.assignments}
        for finding in (f for f in self.findings if f.assignment in names):
            need = finding.need
            if need and (finding.status == "fail" or need.group in request.groups):
                yield need.training_rows, 2 * need.training_rows > trains[str(finding.assignment)]

    def _resplit(self, request: Request, aim: Aim, faulty: Sequence[Assignment]) -> Plan | None:
        repaired = None
        for resplit in resplits(request, aim, faulty):
            if not self._is_tried:
                return Plan(resplit.calls, None)
            try:
                result = request.on(
                    result_of(resplit.calls, request.table.native, self.cv), resplit.arguments
                )
                cost = _cost_of(result, resplit, aim)
                if cost.harm:
                    continue
                if not (failed := failures(result)):
                    return Plan(resplit.calls, cost, result)
            except FoldframeError:
                continue
            mending = None if repaired else self._repair(result, failed)
            if mending and mending.cost and not mending.cost.harm:
                repaired = Plan(resplit.calls, cost) + mending
        return repaired

    def recommendation(self) -> Recommendation:
        """The smallest change that mends what failed or is suspected, or else most of that."""
        faults = [f for f in self.findings if f.is_fault and f.need]
        if self.checked.assignments and not faults:
            return Recommendation("df", 0)
        if not self._is_possible:
            return Recommendation(None, given_up=_subjects(faults, []))
        with self._trying():
            best = self._mend_most(faults)
        plan, aimed_at, mended = best or _Mending(Plan(), [], [])
        code = code_for(self.checked, plan.calls) if plan.calls else None
        rows_lost = self._rows(plan.cost) if plan.cost and code else None
        left = _subjects(faults, aimed_at), _subjects(aimed_at, mended)
        return Recommendation(code, rows_lost, *left, self._tried_on)

    def _mend_most(self, faults: Sequence[Finding]) -> _Mending | None:
        """All, if it can be done. Else what failed, and each suspect that fits, by strength."""
        failed = kept = [finding for finding in faults if not finding.is_suspect]
        suspects, best = [finding for finding in faults if finding.is_suspect], None
        with steps_of([None, *suspects[:_MOST_AIMS]], "try", "Trying splits") as steps:
            for suspect in steps:
                if suspect is None:
                    if everything := self._mend(faults):
                        return everything
                elif len(kept) + 1 < len(faults) and (found := self._mend([*kept, suspect])):
                    kept, best = [*kept, suspect], found
        return best or (self._mend(failed) if failed and suspects else None)

    def _mend(self, faults: Sequence[Finding]) -> _Mending | None:
        needs = [finding.need for finding in faults if finding.need]
        faulty = {name for finding in faults for name in finding.assignments}
        # What a split already keeps apart is not to be lost by making it again.
        passes = (f for f in self.findings if f.status == "pass" and f.assignment in faulty)
        held = [finding.need for finding in passes if finding.need]
        for cuts_chains in (False, True) if any(n.group and n.apart for n in needs) else (False,):
            aim = Aim(self.request, [*needs, *held], cuts_chains)
            if self._tried_on and aim.is_by_nearness:
                continue
            with suppress(FoldframeError):
                if found := self._achieve(aim, faulty):
                    plan, stuck = found
                    met = [f for f in faults if f.need and aim.meets(f.need)]
                    mended = [
                        f
                        for f in met
                        if stuck.isdisjoint(f.assignments)
                        or (not f.is_suspect and any(c.is_direct for c in plan.calls))
                    ]
                    return _Mending(plan, met, mended)
        return None

    def _achieve(self, aim: Aim, faulty: set[str]) -> tuple[Plan, set[str]] | None:
        """A plan; and the hold-outs that it must leave leaking, as their rows have no labels."""
        request = self.request
        if aim.adds_to_the_call:
            request = request.on(request.table.native, aim.arguments)
        holdouts = [a for a in request.assignments if a.is_holdout and a.name in faulty]
        folds = [a for a in request.assignments if not a.is_holdout and a.name in faulty]
        if not holdouts:
            plan = self._resplit(request, aim, folds) or self._harmless_repair(request, folds)
            return (plan, set()) if plan else None
        # A test side that can stay, stays.
        first, is_unlabelled = self._harmless_repair(request, holdouts), self._unlabelled(holdouts)
        if not (first or is_unlabelled):
            plan = self._resplit(request, aim, [*holdouts, *folds])
            return (plan, set()) if plan else None
        stuck = set() if first else {holdout.name for holdout in holdouts}
        if not first and aim.adds_to_the_call:
            # What failed may still be mended, though the suspects cannot.
            first = self._harmless_repair(
                self.request, [a for a in self._assignments_of(self._failed) if a.is_holdout]
            )
        first = first or Plan()
        # Without labels to test on, only folds can give a score.
        lacks_folds = is_unlabelled and all(a.is_holdout for a in request.assignments)
        second: Plan | None = Plan()
        if folds or lacks_folds:
            inside = request.on(first.result.table.native) if first.result else request
            second = self._resplit(
                inside,
                aim,
                [a for a in inside.assignments if a.name in faulty and not a.is_holdout],
            )
        # A suspect that neither the test side nor any folds keep apart is not mended at all.
        if second is None and (folds or (stuck and aim.adds_to_the_call)):
            return None
        plan = first + (second or Plan())
        return (plan, stuck) if plan.calls else None

    def _harmless_repair(self, request: Request, some: Sequence[Assignment]) -> Plan | None:
        """Of these assignments alone."""
        takes_most = any(is_most for _, is_most in self._leaking_training_rows(request))
        if not some or (takes_most and len(some) == len(request.assignments)):
            return None
        if len(some) < len(request.assignments):
            names = [a.columns[0].name if a.is_holdout else a.name for a in some]
            folds = names[0] if len(names) == 1 else names
            request = request.on(request.table.native, replace(request.arguments, folds=folds))
        if request is self.request and self._failed:
            plan = self._plain_repair
        else:
            plan = self._repair(request, failures(request) if self._is_tried else [])
        return None if plan and plan.cost and plan.cost.harm else plan


def _subjects(findings: Sequence[Finding], but: Sequence[Finding]) -> list[str]:
    others = (finding for finding in findings if not any(finding is each for each in but))
    return list(dict.fromkeys(finding.subject or finding.check for finding in others))


def _wants_remedy(finding: Finding) -> bool:
    is_open = finding.status in ("fail", "warn", "note") and not finding.is_suspect
    return is_open and finding.need is not None and not finding.fixes


def _smallest_holdout_side(assignments: Sequence[Assignment]) -> int:
    columns = (a.columns[0] for a in assignments if a.is_holdout)
    return min((int(column.counts[column.sides].min()) for column in columns), default=0)


def _cost_of(result: Request, resplit: Resplit, aim: Aim) -> Cost:
    made = [a for a in result.assignments if a.name.removesuffix("_*") in resplit.names]
    for column in (c for a in made for c in a.columns if c.kind != "role" or a is made[0]):
        sizes = column.counts[column.sides]
        is_lopsided = column.kind == "fold" and sizes.max() > _MOST_IN_A_FOLD * sizes.sum()
        if len(aim.groups) > len(aim.request.groups) and (
            is_lopsided or sizes.min() < _LEAST_SIDE * sizes.mean()
        ):
            return Cost(harm="leaves the sides too uneven")
    before, after = (_smallest_holdout_side(own) for own in (aim.request.assignments, made))
    if 0 < after < _LEAST_SIDE_KEPT * before:
        return Cost(harm="leaves too few rows to score")
    # Tied times or a large group can put most rows, or most of a class, on the test side.
    earlier = {a.name: a for a in aim.request.assignments if a.is_holdout}
    pairs = [(earlier[a.name], a) for a in made if a.name in earlier]
    if harm := cost_of_repair(aim.request, result, pairs).harm:
        return Cost(harm=harm)
    return cost_of_splitting(result, made, is_forward=aim.time is not None)
