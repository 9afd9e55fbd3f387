"""The distributions of distance that `plot(matched=)` draws."""

from collections.abc import Sequence

from foldframe.assignments.catalog import Assignment, Catalog
from foldframe.assignments.distances import Survey
from foldframe.display.chart import DistanceCurves
from foldframe.errors import FoldframeError
from foldframe.keys.distances import Distances

_MOST_CURVES = 6


def lay_distances(
    catalog: Catalog, assignments: Sequence[Assignment], rule: Distances
) -> DistanceCurves:
    survey = Survey(catalog.table, rule, catalog.holdouts())
    shown = survey.judged(assignments)[:_MOST_CURVES]
    matches = {a.name: match for a in shown if (match := survey.match(a))}
    if not matches:
        raise FoldframeError(f"No split has {rule.coordinates!r} on both of its sides.")
    per_unit, unit = (1_000, " (km)") if rule.coordinates.on_globe else (1, "")
    return DistanceCurves(
        rule.measured(next(iter(matches.values())).deployed) / per_unit,
        {name: rule.measured(match.validating) / per_unit for name, match in matches.items()},
        " (standard deviations)" if rule.is_scaled else unit,
    )
