import datetime as dt
import io

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.dates import num2date

import foldframe as ff
from tests.schemes.catalogue import SCHEMES, table

TRAIN, VALID, TEST, NOWHERE = "#8ec4e6", "#e69f00", "#332288", "#eeeeee"


def colours(image, n):
    """The colour at the middle of each of n equal stretches of a band."""
    pixels = image.get_array()[12]
    return [to_hex(pixels[(2 * index + 1) * len(pixels) // (2 * n)]) for index in range(n)]


def test_bands_show_each_rows_side(make):
    frame = make({"set": ["train"] * 3 + ["test"], "fold": [0, 1, 1, None]})
    assert [colours(image, 4) for image in frame.cv.plot().axes[0].images] == [
        [TRAIN, TRAIN, TRAIN, TEST],
        [VALID, TRAIN, TRAIN, NOWHERE],
        [TRAIN, VALID, VALID, NOWHERE],
    ]


def test_a_time_axis_is_in_dates_and_shows_holes(make):
    days = [dt.date(2024, 1, day) for day in (6, 1, 2, 3)]
    axes = make({"t": days}).cv.holdout(1, time="t").cv.plot(time="t").axes[0]
    assert colours(axes.images[0], 6) == [TRAIN] * 3 + ["#ffffff"] * 2 + [TEST]
    assert num2date(axes.get_xlim()[0]).date() == days[1]


@pytest.mark.parametrize("name", SCHEMES)
def test_every_scheme_can_be_drawn(make, name):
    frame = SCHEMES[name](make(table()).cv)
    for axis in ({"time": "t"}, {}):
        images = frame.cv.plot(group="g", stratify="y", **axis).axes[0].images
        pixels = np.unique(images[0].get_array().reshape(-1, 4), axis=0)
        assert {VALID, TEST} & set(map(to_hex, pixels))


@pytest.mark.parametrize("split", [lambda cv: cv.leave_one_out(), lambda cv: cv.monte_carlo(200)])
def test_many_splits_are_drawn_as_a_few_bands(make, split):
    axes = split(make({"x": np.arange(5000)}).cv).cv.plot().axes[0]
    assert len(axes.images) == 60
    assert len(axes.get_yticks()) <= 30


def test_a_users_label_is_not_read_as_mathematics(make):
    label = r"$\nonsense{$"
    figure = make({label: [label, "b"] * 4}).cv.kfold(2).cv.plot(stratify=label, group=label)
    figure.savefig(io.BytesIO(), format="png")
    assert label in [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_missing_extra_is_named(make, monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "matplotlib", None)
    with pytest.raises(ff.MissingExtraError, match=r"foldframe\[plot\]"):
        make({"fold": [0, 1]}).cv.plot()
