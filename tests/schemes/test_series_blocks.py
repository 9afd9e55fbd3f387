"""`purged` and `blocked` with `by=` give each series what it would get alone."""

import datetime as dt

import numpy as np
import pytest

import foldframe as ff
from tests.support import added, take, values

CALLS = {
    "blocked": lambda cv, **by: cv.blocked("t", 3, **by),
    "blocked by days": lambda cv, **by: cv.blocked("t", 2, valid="6d", gap="2d", **by),
    "purged": lambda cv, **by: cv.purged("t", 4, p=2, label_end="end", embargo="3d", **by),
    "purged by steps": lambda cv, **by: cv.purged("t", 3, embargo=ff.steps(2), **by),
}


def panel(seed):
    rng = np.random.default_rng(seed)
    series = rng.integers(0, 4, 400)
    days = series * 17 + rng.integers(0, 50 + 20 * series)
    t, end = (
        [dt.date(2024, 1, 1) + dt.timedelta(int(day)) for day in own]
        for own in (days, days + rng.integers(0, 4, 400))
    )
    return {"series": series, "t": t, "end": end}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("call", CALLS)
def test_each_series_is_cut_as_if_alone(make, call, seed):
    data = panel(seed)
    frame = make(data)
    together = CALLS[call](frame.cv, by="series")
    for series in range(4):
        rows = np.flatnonzero(data["series"] == series).tolist()
        assert added(frame, take(together, rows)) == added(frame, CALLS[call](take(frame, rows).cv))


def test_it_passes_the_check_by_series_and_its_remedy_keeps_the_series(make):
    frame, asked = make(panel(0)), {"time": "t", "by": "series", "label_end": "end"}
    assert frame.cv.purged(**asked).cv.check(**asked, order="purged").ok
    assert frame.cv.blocked("t", by="series").cv.check(time="t", by="series").ok
    report = frame.cv.purged("t", by="series").cv.check(**asked, order="purged")
    assert report.failed == {"time"}
    assert "by='series'" in report.findings[1].remedy


@pytest.mark.parametrize("scheme", ["blocked", "purged"])
def test_a_short_series_is_on_no_side(make, scheme):
    frame = make({"series": ["a"] * 2 + ["b"] * 30, "t": [3, 4, *range(30)]})
    with pytest.warns(ff.FoldframeWarning, match="1 of the 2 series.*'a'"):
        splits = getattr(frame.cv, scheme)("t", 3, by="series")
    assert {side for n in range(3) for side in values(splits, f"split_{n}")[:2]} == {None}
    with pytest.raises(ff.FoldframeError, match="the longest series has only 30"):
        getattr(frame.cv, scheme)("t", 31, by="series")
