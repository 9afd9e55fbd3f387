"""Takes one function through the probes, and lists what they found."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from foldframe.audit.finding import STATUSES, Finding, Fix
from foldframe.audit.words import Argument, Words
from foldframe.errors import FoldframeError, counted, listed, suggestion
from foldframe.tracing.alterations import Alterations, Boldness
from foldframe.tracing.evidence import Evidence, Kind
from foldframe.tracing.experiment import Experiment
from foldframe.tracing.matching import Unmatched, find_matcher
from foldframe.tracing.outputs import COLUMNS, ROWS, Matched, Output
from foldframe.tracing.probes import future, held_out_rows, targets
from foldframe.tracing.runner import NoFrame, Runner
from foldframe.tracing.setting import Setting
from foldframe.tracing.unordered import Unordered
from foldframe.tracing.variant import Variant
from foldframe.tracing.wording import finding_of, undecided


@dataclass(frozen=True)
class Tracer:
    """`labels` are outputs that are meant to come from the target."""

    runner: Runner
    alter: Alterations
    labels: Sequence[Hashable]

    @property
    def setting(self) -> Setting:
        return self.alter.setting

    def findings(self) -> list[Finding]:
        plain = Variant.plain(self.setting)
        try:
            first = self.runner.run(plain)
        except NoFrame as error:
            wanted = "two frames" if self.runner.is_paired else "a frame"
            cause = f"the function returned {type(error.args[0]).__name__}, not {wanted}"
            return self._nothing(cause, "Return the prepared rows as pandas or Polars frames.")
        self._require_labels(first)
        if not len(first):
            return self._nothing("the function returned no rows", "Check its filters and joins.")
        try:
            unsteady = first.differs_in_any_order(self.runner.run(plain))
        except Exception as error:
            advice = "Let it keep no state from one call to the next."
            return self._nothing("the function raised when it was run again", advice, error)
        if unsteady >= {*first.columns} - {*self.setting.fixed}:
            return self._nothing(
                "the outputs differ between equal runs", "Give each random step a seed."
            )
        return self._probed(first, unsteady)

    def _require_labels(self, first: Output) -> None:
        for name in (name for name in self.labels if name not in first.columns):
            raise FoldframeError(
                f"labels={name!r} is not among the function's outputs."
                f"{suggestion(name, first.columns)} They are {listed(first.columns, 20)}."
            )

    def _probed(self, first: Output, unsteady: Collection[Hashable]) -> list[Finding]:
        exempt = {*self.labels, *unsteady}
        failures: Mapping[str, Exception] = {}
        if matching := find_matcher(self.runner, first, unsteady):
            if self._rewrites_the_split(matching[1]):
                advice = "Split first, and let the function read the split's column."
                return self._nothing("the function rewrites the split", advice)
            experiment = Experiment(*matching, exempt, self.alter)
            _run_probes(experiment)
            found, failures, has_reacted = (
                experiment.found,
                experiment.failures,
                experiment.has_reacted,
            )
        else:
            unordered = Unordered(self.runner, first, exempt, self.alter)
            found, has_reacted = unordered.judge(), unordered.has_reacted
        if not (has_reacted or self._reads_training_rows(first)):
            cause = "the result is the same whatever the function is given"
            return self._nothing(cause, "Let it work on its argument, not on a frame from outside.")
        found = {s: Evidence(Kind.RANDOM, s) for s in unsteady if s not in self.labels} | found
        subjects = [s for s in (*first.columns, ROWS, COLUMNS) if s not in self.labels]
        ranked = sorted((s for s in subjects if s in found), key=lambda s: found[s].kind.value)
        findings = [finding_of(found[subject], self.setting) for subject in ranked]
        judged = [
            s
            for s in subjects
            if s not in found or found[s].kind not in (Kind.RANDOM, Kind.UNMATCHED)
        ]
        findings += self._by_check(findings, failures, judged)
        if not any(f.status in ("pass", "fail") or f.witness for f in findings):
            findings = [
                replace(f, status="fail") if f.check == "undecided" else f for f in findings
            ]
        return sorted(findings, key=lambda finding: STATUSES.index(finding.status))

    def _by_check(
        self,
        findings: Sequence[Finding],
        failures: Mapping[str, Exception],
        judged: Sequence[Hashable],
    ) -> Iterator[Finding]:
        setting, runs = self.setting, counted(self.runner.runs, "run")
        for error in dict.fromkeys(failures.values()):
            checks = " and ".join(check for check, own in failures.items() if own is error)
            if isinstance(error, Unmatched | NoFrame):
                statement = f"{checks} could not be probed: altered rows could not be matched."
                yield undecided(
                    setting, statement, "Keep an ID column in the result, and name it in key=."
                )
            else:
                statement = f"{checks} could not be probed: the function raised on altered copies."
                yield undecided(
                    setting, statement, "Trace the steps without their validation.", error
                )
        skips = dict(self._checks())
        yield from filter(None, skips.values())
        accused = {finding.subject for finding in findings if finding.witness}
        clear = [name for name in map(str, judged) if name not in accused]
        # An output has only its worst finding, so beside one no check can be said to have passed.
        passed = ["other_outputs"] if accused else [c for c, skip in skips.items() if not skip]
        for check in passed if set(clear) - {ROWS, COLUMNS} else ():
            if check not in failures and not (accused and failures):
                statement = f"No dependence found in {runs}."
                yield Finding(check, "pass", statement, setting.assignment, compared=clear)

    def _checks(self) -> Iterator[tuple[str, Finding | None]]:
        """Each, with why it was skipped if it was."""

        def unasked(check: str, argument: str) -> Finding:
            return Finding(
                check, "skipped", "Not asked for.", fixes=[Fix(Words("Pass ", Argument(argument)))]
            )

        setting = self.setting
        for check in targets.CHECKS:
            if not setting.targets:
                yield check, unasked(check, "target")
            elif not (setting.is_held & self.alter.is_labelled).any():
                statement = "The held-out rows have no targets that could be changed."
                yield check, Finding(check, "skipped", statement, subject=str(setting.targets[0]))
            else:
                yield check, None
        yield from (
            (check, None if setting.timing else unasked(check, "time")) for check in future.CHECKS
        )
        for check in held_out_rows.CHECKS:
            statement = "The frame has no features that could be changed."
            yield (
                check,
                None
                if self.alter.features
                else Finding(check, "skipped", statement, subject=COLUMNS),
            )

    def _nothing(self, cause: str, advice: str, error: Exception | None = None) -> list[Finding]:
        finding = undecided(self.setting, f"Nothing was decided: {cause}.", advice, error)
        return [replace(finding, status="fail", is_inconclusive=True)]

    def _rewrites_the_split(self, base: Matched) -> bool:
        """Whether training and held-out rows come back with the same label."""
        split = self.setting.split
        if split is None or base.are_keys or split.column.name not in base.output.columns:
            return False
        labels = base.output.columns[split.column.name].cast(pl.String, strict=False)
        trained, held = (
            set(labels.filter(base.outputs_of_only(side)).unique())
            for side in (self.setting.trains, self.setting.validates)
        )
        return len(trained & held) > 1

    def _reads_training_rows(self, first: Output) -> bool:
        everything = np.ones(len(first.variant), bool)
        altered = self.alter.with_features(first.variant, everything, "missing", Boldness.REAL_ROWS)
        try:
            return bool(first.differs_in_any_order(self.runner.run(altered)))
        except Exception:
            return True


def _run_probes(experiment: Experiment) -> None:
    timing = experiment.setting.timing
    targets.probe(experiment)
    if timing:
        future.probe(experiment, timing)
    held_out_rows.probe(experiment)
    if timing:
        future.probe_training_rows(experiment, timing)
    else:
        targets.probe_training_rows(experiment)
    experiment.replay()
