"""The main job on an installed package that has none of the extras."""

import pandas as pd
import polars as pl

import foldframe as ff

assert "site-packages" in ff.__file__
stays = {"hospital": [row % 20 for row in range(200)], "died": [0, 0, 0, 0, 0, 1, 1, 1] * 25}
for frame in (pl.DataFrame(stays), pd.DataFrame(stays)):
    folds = frame.cv.holdout(0.2, group="hospital").cv.grouped("hospital", k=4, stratify="died")
    assert folds.cv.check(group="hospital").ok
    assert len(folds.cv.side("train").cv.splits()) == 4
    assert "Failed: group" in frame.cv.kfold().cv.check(group="hospital").to_html()
print(f"foldframe {ff.__version__} does the main job.")
