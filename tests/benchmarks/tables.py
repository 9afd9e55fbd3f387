"""Generated tables. Each column is made on first use, and shared by both libraries."""

import functools
import uuid

import numpy as np
import pandas as pd
import polars as pl

START = np.datetime64("2024-01-01", "us")
DAY = 86_400 * 10**6


def scattered(rng, codes):
    return rng.choice(10**12, codes.max() + 1, replace=False)[codes]


def words(codes, spell):
    distinct, inverse = np.unique(codes, return_inverse=True)
    return pl.Series([spell(code) for code in distinct.tolist()]).gather(inverse)


@functools.lru_cache(maxsize=12)
def column(name, n):
    rng = np.random.default_rng([n, *name.encode()])
    groups = max(20, min(n // 50, 40_000))
    makers = {
        "g": lambda: scattered(rng, rng.integers(0, groups, n)),
        "y": lambda: (rng.random(n) < 0.1).astype(np.int64),
        "t": lambda: START + rng.integers(0, 365 * DAY, n),
        "end": lambda: column("t", n).to_numpy() + rng.integers(0, 3 * DAY, n),
        "day": lambda: column("t", n).dt.truncate("1d"),
        "zoned": lambda: (
            column("t", n).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/London")
        ),
        "text_g": lambda: words(column("g", n), "patient-{}".format),
        "text_y": lambda: words(column("y", n), ["negative", "positive"].__getitem__),
        "category_g": lambda: column("text_g", n).cast(pl.Categorical),
        "object_g": lambda: column("text_g", n),
        "object_y": lambda: column("text_y", n),
        "uuid_g": lambda: words(
            column("pair_g", n), lambda key: str(uuid.uuid5(uuid.NAMESPACE_OID, str(key)))
        ),
        "chunked_g": lambda: pl.concat(
            column("g", n).to_frame().iter_slices(n // 100), rechunk=False
        ).to_series(),
        "pair_g": lambda: scattered(rng, rng.permutation(n) // 2),
        "huge_g": lambda: scattered(rng, rng.integers(0, 10, n)),
        "zipf_g": lambda: scattered(rng, rng.zipf(1.2, n) % groups),
        "trait": lambda: column("g", n).to_numpy() % 1000 / 300 + rng.normal(size=n),
        "item": lambda: rng.integers(0, max(10, groups // 10), n),
        "other_item": lambda: rng.permutation(column("item", n).to_numpy()),
        "seconds": lambda: rng.lognormal(size=n),
        "device": lambda: (
            (column("g", n).rank("dense").to_numpy() * 3 + rng.integers(0, 3, n)) // 4 * 2 // 3
        ),
        "series": lambda: rng.integers(0, max(2, min(n // 20, 100_000)), n),
        "many_y": lambda: rng.integers(0, min(1000, n // 10), n),
        "ten_y": lambda: rng.integers(0, 10, n),
        "other_y": lambda: (rng.random(n) < 0.3).astype(np.int64),
    }
    return pl.Series(name, makers.get(name, lambda: rng.normal(size=n))())


def frame(library, names, n):
    columns = [column(name, n) for name in names]
    if library == "polars":
        return pl.DataFrame(columns)
    return pd.DataFrame({series.name: to_pandas(series) for series in columns})


def to_pandas(series):
    if series.dtype in (pl.String, pl.Categorical):
        # As from a CSV reader, equal values share one Python object.
        distinct = series.unique().sort()
        codes = series.cast(pl.String).cast(pl.Enum(distinct.cast(pl.String))).to_physical()
        objects = distinct.to_numpy()[codes.to_numpy()]
        dtype = (
            "category"
            if series.dtype == pl.Categorical
            else object
            if "object" in series.name
            else None
        )
        return pd.Series(objects, dtype=dtype)
    if zone := getattr(series.dtype, "time_zone", None):
        return pd.Series(series.to_numpy()).dt.tz_localize("UTC").dt.tz_convert(zone)
    return series.to_numpy()
