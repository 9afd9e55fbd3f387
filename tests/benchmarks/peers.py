"""What people run today, each from a frame to a frame with the same columns added."""

import hashlib
import heapq
import itertools

import numpy as np
import pandas as pd
import polars as pl
from matplotlib.figure import Figure
from scipy import stats
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn import model_selection as sk
from sklearn.utils import resample
from timebasedcv import TimeBasedSplit


def attach(frame, columns):
    return (
        frame.with_columns(**columns)
        if isinstance(frame, pl.DataFrame)
        else frame.assign(**columns)
    )


def arrays(frame, y, groups):
    y, groups = (frame[key].to_numpy() if isinstance(key, str) else key for key in (y, groups))
    return np.empty((len(frame), 0)), y, groups


def folds(splitter, frame, y=None, groups=None):
    k = getattr(splitter, "n_splits", None) or getattr(splitter, "cvargs", {}).get(
        "n_splits", 2**31
    )
    columns = {}
    for index, (_, valid) in enumerate(splitter.split(*arrays(frame, y, groups))):
        if index % k == 0:
            labels = columns[f"fold_{index // k}"] = np.empty(len(frame), np.int32)
        labels[valid] = index % k
    return attach(frame, columns)


def role_columns(frame, splits):
    columns = {}
    for index, (train, valid) in enumerate(splits):
        labels = columns[f"split_{index}"] = np.full(len(frame), -1, np.int8)
        labels[train], labels[valid] = 0, 1
    if isinstance(frame, pl.DataFrame):
        return attach(frame, columns)
    return pd.concat([frame, pd.DataFrame(columns, index=frame.index)], axis=1)


def roles(splitter, frame, y=None, groups=None):
    return role_columns(frame, splitter.split(*arrays(frame, y, groups)))


def deciles(frame, name):
    return pd.qcut(frame[name].to_numpy(), 10, labels=False)


def components(frame, left, right):
    (a, first), (b, second) = (pd.factorize(frame[name].to_numpy()) for name in (left, right))
    nodes = len(first) + len(second)
    graph = coo_array((np.ones(len(a), bool), (a, b + len(first))), (nodes, nodes))
    return connected_components(graph, directed=False)[1][a]


def nested(make, frame, y=None, groups=None):
    X, y, groups = arrays(frame, y, groups)
    columns = {"fold": np.empty(len(frame), np.int32)}
    for index, (train, valid) in enumerate(make(5).split(X, y, groups)):
        columns["fold"][valid] = index
        inner = columns[f"inner_{index}"] = np.full(len(frame), -1, np.int32)
        kept = (None if array is None else array[train] for array in (X, y, groups))
        for fold, (_, rows) in enumerate(make(3).split(*kept)):
            inner[train[rows]] = fold
    return attach(frame, columns)


def bootstrap(frame, n):
    rows, columns = np.arange(len(frame)), {}
    for index in range(n):
        draws = np.bincount(resample(rows, random_state=index), minlength=len(rows))
        columns |= {f"split_{index}": draws == 0, f"split_{index}_draws": draws}
    return attach(frame, columns)


def rebalance(frame):
    table = pd.DataFrame({name: frame[name].to_numpy() for name in ("fold", "y")})
    shares, extra = table["y"].value_counts(normalize=True), []
    for _, fold in table.groupby("fold"):
        counts = fold["y"].value_counts()
        wanted = ((counts / shares).max() * shares).round().astype(int) - counts
        extra += [
            rows.sample(wanted[label], replace=True).index for label, rows in fold.groupby("y")
        ]
    return attach(
        frame, {"fold_draws": 1 + np.bincount(np.concatenate(extra), minlength=len(table))}
    )


def crossed(frame, keys):
    a, b = (folds(sk.GroupKFold(3), frame, groups=key)["fold_0"].to_numpy() for key in keys)
    return role_columns(frame, (((a != i) & (b != i), (a == i) & (b == i)) for i in range(3)))


def hashed(frame, key):
    def fold(value):
        return int(hashlib.md5(f"0:fold:{value}".encode()).hexdigest()[:8], 16) * 5 >> 32

    return attach(frame, {"fold": np.array([fold(value) for value in frame[key].to_list()])})


def time_based(frame, time, window):
    history, mode = (365 - 5 * 30 - 1, "forward") if window == "expanding" else (90, "backward")
    splitter = TimeBasedSplit(
        frequency="days", train_size=history, forecast_horizon=30, window=window, mode=mode
    )
    rows = (
        pl.Series(np.arange(len(frame)))
        if isinstance(frame, pl.DataFrame)
        else pd.Series(np.arange(len(frame)))
    )
    splits = itertools.islice(splitter.split(rows, time_series=frame[time]), 5)
    return role_columns(frame, ((train.to_numpy(), valid.to_numpy()) for train, valid in splits))


def in_time_order(frame, splits):
    order = np.argsort(frame["t"].to_numpy())
    return role_columns(frame, ((order[a], order[b]) for a, b in splits(np.arange(len(frame)))))


def blocked(frame):
    return in_time_order(
        frame, lambda rows: (np.split(b, [len(b) * 4 // 5]) for b in np.array_split(rows, 5))
    )


def purged(frame):
    start, end = frame["t"].to_numpy(), frame["end"].to_numpy()
    blocks = np.array_split(np.argsort(start), 5)
    return role_columns(
        frame,
        (
            ((end < start[b[0]]) | (start > end[b].max() + np.timedelta64(1, "D")), b)
            for b in blocks
        ),
    )


def each_series(frame):
    table = pd.DataFrame({name: frame[name].to_numpy() for name in ("series", "day")})
    step = table.groupby("series")["day"].rank(method="dense")
    steps = step.groupby(table["series"]).transform("max")
    horizon = (steps // 6).clip(lower=1)
    cutoffs = [steps - (5 - index) * horizon for index in range(5)]
    return role_columns(
        frame, ((step <= cut, (step > cut) & (step <= cut + horizon)) for cut in cutoffs)
    )


def as_pandas(frame):
    """The checks' peer is pandas code, so a Polars frame is converted before the clock starts."""
    if isinstance(frame, pd.DataFrame):
        return frame
    return pd.DataFrame(
        {s.name: (s.to_physical() if s.dtype == pl.Enum else s).to_numpy() for s in frame}
    )


def check(table, columns, group="g", y="y"):
    for name in columns:
        table.groupby(group)[name].nunique()
        pd.crosstab(table[name], table[y])
        table.groupby(name, observed=True)["t"].agg(["min", "max"])


def summary(table):
    by_fold = table.groupby("fold")
    return (
        by_fold.size(),
        by_fold["g"].nunique(),
        pd.crosstab(table["fold"], table["y"]),
        by_fold["t"].agg(["min", "max"]),
    )


def duplicates(frame):
    names = [name for name in frame.columns if name != "set"]
    if isinstance(frame, pl.DataFrame):
        return frame.filter(set="test").join(
            frame.filter(set="train"), names, "semi", nulls_equal=True
        )
    return frame[frame.duplicated(names, keep=False)].groupby(names)["set"].nunique()


def drift(frame):
    is_test = (frame["set"] == "test").to_numpy()
    columns = (frame[name].to_numpy() for name in frame.columns if name != "set")
    return [stats.ks_2samp(x[is_test], x[~is_test], method="asymp") for x in columns]


def audit(table):
    """Copies, keys that go with other columns, times, giveaways, new levels, balance and drift."""
    data, is_test = table.drop(columns="set"), table["set"].isin(["test", 1])
    train, test = data[~is_test], data[is_test]
    found = [duplicates(table.drop(columns="y")), pd.crosstab(table["set"], table["y"])]
    ranks = data.select_dtypes(["number", "datetime"]).rank(pct=True)
    for name, column in data.items():
        if column.dtype.kind in "fM":
            found.append(
                stats.ks_2samp(ranks[name][~is_test], ranks[name][is_test], method="asymp")
            )
            found.append((train[name].max(), test[name].min()))
            bins = pd.qcut(ranks[name], 200, duplicates="drop")
        else:
            found.append(1 - ranks.groupby(column).var().mean() / ranks.var())
            found.append(test[name].isin(train[name]).mean())
            shares = (side[name].value_counts(normalize=True) for side in (train, test))
            found.append(pd.Series.sub(*shares, fill_value=0).abs().sum())
            bins = column
        found.append(data["y"].groupby(bins, observed=True).var().mean())
        found.append(data["y"].groupby(column.isna()).mean())
    return found


def side(frame, name, label):
    return (
        frame.filter(pl.col(name) == label)
        if isinstance(frame, pl.DataFrame)
        else frame[frame[name] == label]
    )


def frames(frame):
    positions = sk.PredefinedSplit(frame["fold"].to_numpy()).split()
    take = frame.__getitem__ if isinstance(frame, pl.DataFrame) else frame.take
    return sum(len(take(train)) + len(take(valid)) for train, valid in positions)


def stack(train, test):
    if isinstance(train, pl.DataFrame):
        return pl.concat(
            [train.with_columns(set=pl.lit("train")), test.with_columns(set=pl.lit("test"))]
        )
    return pd.concat([train.assign(set="train"), test.assign(set="test")], ignore_index=True)


def scatter(frame):
    figure = Figure()
    axes, labels = figure.add_subplot(), frame["fold"].to_numpy()
    for fold in range(5):
        axes.scatter(range(len(labels)), np.full(len(labels), fold), c=labels == fold, marker="_")
    return figure


def at_a_date(frame):
    is_late = frame["t"].to_numpy() >= np.datetime64("2024-10-01")
    if isinstance(frame, pl.DataFrame):
        return frame.with_columns(
            set=pl.when(pl.Series(is_late)).then(pl.lit("test")).otherwise(pl.lit("train"))
        )
    return frame.assign(set=np.where(is_late, "test", "train"))


def of_each_series(frame):
    test = pd.DataFrame({"g": frame["g"].to_numpy()}).groupby("g").sample(frac=0.2).index
    return role_columns(frame, [(slice(None), test)])


def by_weight(frame):
    keys = frame["g"].to_numpy()
    sums, loads, dealt = (
        pd.Series(frame["seconds"].to_numpy()).groupby(keys).sum(),
        [(0, n) for n in range(5)],
        {},
    )
    for key, weight in sums.sort_values(ascending=False).items():
        load, dealt[key] = loads[0]
        heapq.heapreplace(loads, (load + weight, dealt[key]))
    return attach(frame, {"fold": pd.Series(keys).map(dealt).to_numpy()})


def with_copies(frame):
    keys, originals = frame["g"].to_numpy(), np.flatnonzero(frame["y"].to_numpy() == 0)
    sides = (
        originals[valid] for _, valid in sk.GroupKFold().split(originals, groups=keys[originals])
    )
    return role_columns(frame, ((~pd.Series(keys).isin(keys[valid]), valid) for valid in sides))


def unordered(frame):
    a, b = frame["item"].to_numpy(), frame["other_item"].to_numpy()
    return folds(sk.GroupKFold(), frame, None, np.minimum(a, b) << 32 | np.maximum(a, b))


def unseen_pairs(frame):
    a, b = frame["item"].to_numpy(), frame["other_item"].to_numpy()
    ids = np.union1d(a, b)
    hits = (
        [np.isin(x, ids[valid]) for x in (a, b)]
        for _, valid in sk.KFold(3, shuffle=True).split(ids)
    )
    return role_columns(frame, ((~(x | y), x & y) for x, y in hits))
