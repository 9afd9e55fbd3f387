"""One call of every scheme, and a table that they all suit."""

import datetime as dt

import narwhals as nw

import foldframe as ff


def table(n=240):
    """Made by arithmetic, so that it is the same under every NumPy."""
    rows = [(index * 7919) % n for index in range(n)]
    days = [dt.date(2024, 1, 1) + dt.timedelta(row // 3) for row in rows]
    return {
        "row": list(range(n)),
        "g": [f"p{(row * row // 37 + row % 5) % 31}" for row in rows],
        "item": [row % 11 for row in rows],
        "site": [row % 4 for row in rows],
        "y": [int((row * 13) % 17 < 6) for row in rows],
        "price": [(row * 37) % 101 + 0.5 for row in rows],
        "t": days,
        "other": [f"p{row * 11 % 37}" for row in rows],
        "extra": [row % 7 == 3 for row in rows],
        "end": [day + dt.timedelta(row % 3) for day, row in zip(days, rows, strict=True)],
    }


# These are decided by group or time, so they run on every engine.
KEYED = {
    "holdout by group": lambda cv: cv.holdout(0.2, valid=0.2, group="g", stratify="y"),
    "holdout by time": lambda cv: cv.holdout(0.2, valid="10d", time="t", gap="2d", label_end="end"),
    "grouped": lambda cv: cv.grouped("g", k=4, stratify="price"),
    "repeated groups": lambda cv: cv.grouped("g", k=3, repeats=2, balance="groups"),
    "nested groups": lambda cv: cv.nested(2, 2, group="g"),
    "leave one group out": lambda cv: cv.leave_one_out("g"),
    "leave two groups out": lambda cv: cv.leave_p_out(2, group="item", sample=2),
    "monte carlo by group": lambda cv: cv.monte_carlo(2, valid=(0.2, 0.3), group="g"),
    "bootstrap by group": lambda cv: cv.bootstrap(2, group="g"),
    "tiles": lambda cv: cv.grouped(ff.tiles(lon="price", lat="item", size="900km"), k=3),
    "holdout at dates": lambda cv: cv.holdout(time="t", cutoffs=["2024-02-20", "2024-03-10"]),
    "groups of each series": lambda cv: cv.holdout(1, by="site", group=ff.combined("site", "g")),
    "a smaller training side": lambda cv: cv.holdout(0.2, train=0.3, group="g", stratify="y"),
    "as many as fit": lambda cv: cv.expanding("t", initial="5w", horizon="2w", train_only="extra"),
    "weighted groups": lambda cv: cv.grouped("g", k=3, stratify="y", weight="price"),
    "followers": lambda cv: cv.grouped("g", k=3, train_only="extra"),
    "unordered pairs": lambda cv: cv.grouped(ff.combined("g", "other", ordered=False), k=3),
    "hashed pairs": lambda cv: cv.hashed(ff.combined("site", "item", ordered=False), k=3),
    "crossed pairs": lambda cv: cv.crossed(ff.either("g", "other"), k=2),
    "crossed": lambda cv: cv.crossed(["g", "item"], k=2),
    "hashed": lambda cv: cv.hashed("g", k=3),
    "expanding": lambda cv: cv.expanding("t", k=2, horizon="2w", gap="3d", label_end="end"),
    "rolling": lambda cv: cv.rolling("t", k=2, history="3w", by="site"),
    "sites that share a key": lambda cv: cv.grouped("t", k=2, apart=ff.combined("g", "other")),
    "known IDs of groups": lambda cv: cv.holdout(0.7, by=ff.either("g", "other"), group="t"),
    "blocked series": lambda cv: cv.blocked("t", k=2, by="site"),
    "purged series": lambda cv: cv.purged("t", k=3, by="site", label_end="end", embargo="2d"),
    "blocked": lambda cv: cv.blocked("t", k=2, gap="1d"),
    "purged": lambda cv: cv.purged("t", k=3, p=2, label_end="end", embargo="2d"),
}
SCHEMES = {
    "holdout": lambda cv: cv.holdout(0.25, stratify="y"),
    "kfold": lambda cv: cv.kfold(4, repeats=2),
    "stratified": lambda cv: cv.stratified("y"),
    "numeric target": lambda cv: cv.stratified("price"),
    "several targets": lambda cv: cv.stratified(["y", "site"], k=3),
    "nested": lambda cv: cv.holdout().cv.nested(3, 2),
    "leave one out": lambda cv: cv.leave_one_out(),
    "leave p out": lambda cv: cv.leave_p_out(20, sample=3),
    "monte carlo": lambda cv: cv.monte_carlo(3, stratify="y"),
    "bootstrap": lambda cv: cv.bootstrap(3, stratify="y"),
    "rebalanced": lambda cv: cv.grouped("g", k=3).cv.rebalance("y"),
    "apart": lambda cv: cv.kfold(3, apart=ff.near("price", "item", distance=3)),
    "matched": lambda cv: cv.holdout(0.1, group="item").cv.matched("price", "item", k=3),
    "known IDs": lambda cv: cv.holdout(0.3, by=ff.either("g", "other"), stratify="y"),
    "rows of each series": lambda cv: cv.holdout(0.2, valid=1, by="g", stratify="y"),
    "weighted rows": lambda cv: cv.monte_carlo(2, weight="price"),
    "many labels": lambda cv: cv.stratified(["y", "extra", nw.col("site") > 1], k=3),
    **KEYED,
}
