"""Every public call, with its peer and the ratio that it should reach."""

import io
from collections.abc import Callable
from dataclasses import dataclass

from sklearn import model_selection as sk
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

import foldframe as ff
from tests.benchmarks import peers

SMALL, USUAL, LARGE = 1_000, 2_000_000, 20_000_000
ALL_SIZES = (SMALL, USUAL, LARGE)
WIDE = " ".join(f"x{n}" for n in range(200))
AUDITED = "g trait text_g item series many_y ten_y other_y pair_g t y " + " ".join(
    f"x{n}" for n in range(19)
)
MONTHS = {"k": 5, "horizon": "30d"}


@dataclass
class Job:
    name: str
    columns: str
    ours: Callable
    peer_name: str
    peer: Callable
    target: float = 2
    sizes: tuple = (SMALL, USUAL)
    prepare: Callable = lambda frame: frame
    prepare_peer: Callable = lambda frame: frame
    quick: bool = False
    # At 1,000 rows, a call that runs the balance search may take a tenth of a second.
    searches: bool = False


def folds(name, ours, peer, y=None, groups=None, columns=None, **options):
    columns = columns or " ".join(filter(None, (y, groups))) or "x"
    options.setdefault("searches", groups is not None)
    return Job(
        name,
        columns,
        ours,
        type(peer).__name__,
        lambda f: peers.folds(peer, f, y, groups),
        **options,
    )


def roles(name, ours, peer, y=None, groups=None, **options):
    columns = " ".join(filter(None, (y, groups))) or "x"
    return Job(
        name,
        columns,
        ours,
        type(peer).__name__,
        lambda f: peers.roles(peer, f, y, groups),
        searches=groups is not None,
        **options,
    )


def grouped(name, key, k=5, **options):
    return folds(
        f"grouped, {name}", lambda f: f.cv.grouped(key, k), sk.GroupKFold(k), groups=key, **options
    )


def stratified(name, key, **options):
    return folds(
        f"stratified, {name}", lambda f: f.cv.stratified(key), STRATIFIED, y=key, **options
    )


def both(name, key, y, **options):
    return folds(
        name, lambda f: f.cv.grouped(key, stratify=y), sk.StratifiedGroupKFold(5), y, key, **options
    )


def checked(name, prepare, group="g", y="y", **options):
    def peer(table):
        return peers.check(
            table, [c for c in table if c.startswith(("set", "fold", "split"))], group, y
        )

    return Job(
        f"check, {name}",
        f"{group} {y} t",
        lambda f: f.cv.check(group=group, stratify=y, time="t"),
        "pandas nunique, crosstab, agg",
        peer,
        prepare=prepare,
        prepare_peer=peers.as_pandas,
        **options,
    )


def sound_holdout(frame):
    """Groups that each lie in one stretch of time, so that every check passes."""
    day = frame["t"].to_numpy().astype("M8[D]").astype(int)
    keys = frame["g"].to_numpy()
    frame = peers.attach(frame, {"g": (keys % max(1, len(frame) // 18_000) * 10**9 + day) * 7919})
    return frame.cv.holdout("73d", time="t")


def by_group(frame):
    return frame.cv.grouped("g")


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png")


def scoring(name, model, grid=None, **options):
    features = [f"x{n}" for n in range(8)]

    def peer(frame):
        arguments = {"cv": frame.cv.splits(), "scoring": "roc_auc"}
        if grid:
            return sk.GridSearchCV(model, grid, **arguments).fit(frame[features], frame["y"])
        return sk.cross_validate(model, frame[features], frame["y"], **arguments)

    def ours(frame):
        scores = frame.cv.evaluate(model, "y", features=features, scoring="roc_auc", grid=grid)
        # The search refits its choice, so ours does too.
        return scores.model if grid else scores

    return Job(
        f"evaluate, {name}",
        " ".join([*features, "y"]),
        ours,
        "GridSearchCV" if grid else "cross_validate",
        peer,
        prepare=lambda f: f.cv.stratified("y"),
        **{"target": 1, "sizes": (SMALL, 20_000)} | options,
    )


KFOLD, STRATIFIED = sk.KFold(5, shuffle=True), sk.StratifiedKFold(5, shuffle=True)
HEADLINE = {"sizes": ALL_SIZES, "quick": True}
ONLY_USUAL = {"sizes": (USUAL,)}
ONCE = {"n_splits": 1, "test_size": 0.2}

JOBS = [
    folds("kfold", lambda f: f.cv.kfold(), KFOLD, target=20, **HEADLINE),
    stratified("integer labels", "y", target=8, **HEADLINE),
    stratified("text labels", "text_y", target=40, **HEADLINE),
    grouped("integer keys", "g", target=4, **HEADLINE),
    grouped("text keys", "text_g", target=40, **HEADLINE),
    both("grouped with stratify", "g", "y", target=60, **HEADLINE),
    Job(
        "expanding",
        "t",
        lambda f: f.cv.expanding("t", **MONTHS),
        "timebasedcv",
        lambda f: peers.time_based(f, "t", "expanding"),
        **HEADLINE,
    ),
    checked("a sound hold-out", sound_holdout, **HEADLINE),
    checked("grouped folds, failing on time", by_group, **HEADLINE),
    # Awkward shapes.
    checked("random folds, failing on group and time", lambda f: f.cv.kfold()),
    checked("text keys", lambda f: f.cv.grouped("text_g"), "text_g"),
    checked("text keys and classes, failing", lambda f: f.cv.kfold(), "text_g", "text_y", target=3),
    checked("20 splits", lambda f: f.cv.monte_carlo(20, group="g")),
    checked("leave-one-out", lambda f: f.cv.leave_one_out(), sizes=(100_000,)),
    folds(
        "kfold, 200 columns", lambda f: f.cv.kfold(), KFOLD, columns=WIDE, target=20, **ONLY_USUAL
    ),
    folds("kfold, k=100", lambda f: f.cv.kfold(100), sk.KFold(100, shuffle=True)),
    stratified("object labels", "object_y", target=40),
    stratified("1,000 classes", "many_y"),
    Job(
        "stratified, numeric target",
        "x",
        lambda f: f.cv.stratified("x"),
        "qcut, StratifiedKFold",
        lambda f: peers.folds(STRATIFIED, f, peers.deciles(f, "x")),
    ),
    Job(
        "stratified, two targets",
        "y other_y",
        lambda f: f.cv.stratified(["y", "other_y"]),
        "StratifiedKFold on pairs",
        lambda f: peers.folds(STRATIFIED, f, (f["y"] * 2 + f["other_y"]).to_numpy()),
        searches=True,
    ),
    grouped("object keys", "object_g", target=40),
    grouped("categorical keys", "category_g"),
    grouped("chunked keys", "chunked_g"),
    grouped("groups of two rows", "pair_g"),
    grouped("UUID keys in groups of two", "uuid_g"),
    grouped("10 huge groups", "huge_g"),
    grouped("Zipf sizes", "zipf_g"),
    grouped("k=100", "g", k=100, **ONLY_USUAL),
    both("grouped, 10 classes", "g", "ten_y"),
    both("grouped, 1,000 classes", "g", "many_y", **ONLY_USUAL),
    Job(
        "grouped, linked keys",
        "g device",
        lambda f: f.cv.grouped(["g", "device"]),
        "SciPy components, GroupKFold",
        lambda f: peers.folds(sk.GroupKFold(5), f, None, peers.components(f, "g", "device")),
        searches=True,
        **ONLY_USUAL,
    ),
    Job(
        "grouped, keep=",
        "g",
        lambda f: f.cv.grouped("g", keep=f[: len(f) // 100], overwrite=True),
        "GroupKFold",
        lambda f: peers.folds(sk.GroupKFold(5), f, None, "g"),
        prepare=by_group,
        searches=True,
    ),
    # The other schemes.
    roles("holdout", lambda f: f.cv.holdout(), sk.ShuffleSplit(**ONCE), sizes=ALL_SIZES),
    roles(
        "holdout, stratified",
        lambda f: f.cv.holdout(stratify="y"),
        sk.StratifiedShuffleSplit(**ONCE),
        y="y",
    ),
    roles(
        "holdout, grouped",
        lambda f: f.cv.holdout(group="g"),
        sk.GroupShuffleSplit(**ONCE),
        groups="g",
    ),
    Job(
        "holdout, by time",
        "t",
        lambda f: f.cv.holdout(time="t"),
        "sort, train_test_split",
        lambda f: peers.in_time_order(
            f, lambda rows: [sk.train_test_split(rows, test_size=0.2, shuffle=False)]
        ),
    ),
    folds(
        "kfold, 5 repeats",
        lambda f: f.cv.kfold(repeats=5),
        sk.RepeatedKFold(n_splits=5, n_repeats=5),
    ),
    Job(
        "nested",
        "x",
        lambda f: f.cv.nested(),
        "KFold in KFold",
        lambda f: peers.nested(lambda k: sk.KFold(k, shuffle=True), f),
    ),
    Job(
        "nested, grouped",
        "g",
        lambda f: f.cv.nested(group="g"),
        "GroupKFold in GroupKFold",
        lambda f: peers.nested(sk.GroupKFold, f, None, "g"),
        searches=True,
    ),
    folds(
        "leave_one_out", lambda f: f.cv.leave_one_out(), sk.LeaveOneOut(), sizes=(SMALL, 100_000)
    ),
    folds(
        "leave_one_out, groups",
        lambda f: f.cv.leave_one_out("huge_g"),
        sk.LeaveOneGroupOut(),
        groups="huge_g",
        searches=False,
    ),
    roles(
        "leave_p_out, groups",
        lambda f: f.cv.leave_p_out(2, group="huge_g"),
        sk.LeavePGroupsOut(2),
        groups="huge_g",
    ),
    roles("monte_carlo", lambda f: f.cv.monte_carlo(), sk.ShuffleSplit(10, test_size=0.2)),
    roles(
        "monte_carlo, grouped",
        lambda f: f.cv.monte_carlo(group="g"),
        sk.GroupShuffleSplit(10),
        groups="g",
    ),
    Job(
        "bootstrap",
        "x",
        lambda f: f.cv.bootstrap(),
        "resample, bincount",
        lambda f: peers.bootstrap(f, 10),
    ),
    Job(
        "rebalance",
        "g y",
        lambda f: f.cv.rebalance("y"),
        "pandas groupby, sample",
        peers.rebalance,
        prepare=by_group,
    ),
    Job(
        "crossed",
        "g item",
        lambda f: f.cv.crossed(["g", "item"]),
        "GroupKFold on each key",
        lambda f: peers.crossed(f, ["g", "item"]),
        searches=True,
    ),
    Job(
        "hashed",
        "text_g",
        lambda f: f.cv.hashed("text_g"),
        "hashlib on each row",
        lambda f: peers.hashed(f, "text_g"),
        sizes=ALL_SIZES,
    ),
    Job(
        "hashed, groups of two rows",
        "pair_g",
        lambda f: f.cv.hashed("pair_g"),
        "hashlib on each row",
        lambda f: peers.hashed(f, "pair_g"),
    ),
    Job(
        "expanding, zoned",
        "zoned",
        lambda f: f.cv.expanding("zoned", **MONTHS),
        "timebasedcv",
        lambda f: peers.time_based(f, "zoned", "expanding"),
    ),
    Job(
        "expanding, in steps",
        "t",
        lambda f: f.cv.expanding("t"),
        "sort, TimeSeriesSplit",
        lambda f: peers.in_time_order(f, sk.TimeSeriesSplit().split),
    ),
    Job(
        "expanding, by 100,000 series",
        "series day",
        lambda f: f.cv.expanding("day", by="series"),
        "pandas groupby, rank",
        peers.each_series,
    ),
    Job(
        "rolling",
        "t",
        lambda f: f.cv.rolling("t", history="90d", **MONTHS),
        "timebasedcv",
        lambda f: peers.time_based(f, "t", "rolling"),
    ),
    Job("blocked", "t", lambda f: f.cv.blocked("t"), "sort, array_split", peers.blocked),
    Job(
        "purged",
        "t end",
        lambda f: f.cv.purged("t", label_end="end", embargo="1d"),
        "sort, masks",
        peers.purged,
    ),
    Job(
        "holdout, at a date",
        "t",
        lambda f: f.cv.holdout(time="t", cutoffs="2024-10-01"),
        "a comparison, as words",
        peers.at_a_date,
    ),
    Job(
        "holdout, of each series",
        "g",
        lambda f: f.cv.holdout(0.2, by="g"),
        "pandas groupby, sample",
        peers.of_each_series,
    ),
    roles(
        "holdout, a smaller training side",
        lambda f: f.cv.holdout(train=0.3, stratify="y"),
        sk.StratifiedShuffleSplit(**ONCE, train_size=0.3),
        y="y",
    ),
    Job(
        "expanding, as many as fit",
        "t",
        lambda f: f.cv.expanding("t", initial="200d", horizon="30d"),
        "timebasedcv",
        lambda f: peers.time_based(f, "t", "expanding"),
    ),
    Job(
        "grouped, weighted",
        "g seconds",
        lambda f: f.cv.grouped("g", weight="seconds"),
        "a heap of group sums",
        peers.by_weight,
        searches=True,
    ),
    Job(
        "grouped, train-only rows",
        "g y",
        lambda f: f.cv.grouped("g", train_only="y"),
        "GroupKFold, isin",
        peers.with_copies,
        searches=True,
    ),
    Job(
        "grouped, unordered pairs",
        "item other_item",
        lambda f: f.cv.grouped(ff.combined("item", "other_item", ordered=False)),
        "sort, GroupKFold",
        peers.unordered,
        searches=True,
    ),
    Job(
        "crossed, pairs of one kind",
        "item other_item",
        lambda f: f.cv.crossed(ff.either("item", "other_item")),
        "KFold of the IDs, isin",
        peers.unseen_pairs,
        searches=True,
    ),
    # Using and auditing a split.
    Job(
        "splits",
        "g",
        lambda f: sum(len(a) for a, _ in f.cv.splits()),
        "PredefinedSplit",
        lambda f: sum(len(a) for a, _ in sk.PredefinedSplit(f["fold"].to_numpy()).split()),
        prepare=by_group,
        sizes=ALL_SIZES,
    ),
    Job(
        "frames",
        "g y t",
        lambda f: sum(len(a) + len(b) for a, b in f.cv.frames()),
        "PredefinedSplit, take",
        peers.frames,
        prepare=by_group,
    ),
    Job(
        "side",
        "g y t",
        lambda f: f.cv.side("train"),
        "filter",
        lambda f: peers.side(f, "set", "train"),
        prepare=lambda f: f.cv.holdout(),
    ),
    Job(
        "stack", "g y t", lambda f: ff.stack(train=f, test=f), "concat", lambda f: peers.stack(f, f)
    ),
    Job(
        "summary",
        "g y t",
        lambda f: f.cv.summary(group="g", stratify="y", time="t"),
        "pandas groupby, crosstab",
        peers.summary,
        prepare=by_group,
        prepare_peer=peers.as_pandas,
    ),
    Job(
        "duplicates",
        "g y text_g t",
        lambda f: f.cv.check(duplicates=True),
        "semi-join or duplicated",
        peers.duplicates,
        prepare=lambda f: f.cv.holdout(),
    ),
    Job(
        "duplicates, 200 columns",
        WIDE,
        lambda f: f.cv.check(duplicates=True),
        "semi-join or duplicated",
        peers.duplicates,
        prepare=lambda f: f.cv.holdout(),
        sizes=(SMALL, 200_000),
    ),
    Job(
        "drift",
        "x0 x1 x2",
        lambda f: f.cv.check(drift=True),
        "SciPy ks_2samp",
        peers.drift,
        prepare=lambda f: f.cv.holdout(),
    ),
    Job(
        "audit, 30 columns",
        AUDITED,
        lambda f: f.cv.audit(target="y").suspects,
        "pandas groupby, SciPy",
        peers.audit,
        prepare=lambda f: f.cv.holdout(),
        prepare_peer=peers.as_pandas,
        sizes=(SMALL, 100_000),
    ),
    Job(
        "plot",
        "x",
        lambda f: drawn(f.cv.plot()),
        "scatter of every row",
        lambda f: drawn(peers.scatter(f)),
        prepare=lambda f: f.cv.kfold(),
        sizes=(SMALL, 100_000),
    ),
    scoring("logistic regression", LogisticRegression(), sizes=(SMALL, 200_000)),
    scoring("nearest neighbours", KNeighborsClassifier()),
    scoring("a grid of nearest neighbours", KNeighborsClassifier(), {"n_neighbors": [3, 9, 27]}),
    scoring(
        "8 settings of a last step",
        make_pipeline(SplineTransformer(), StandardScaler(), PCA(10), LogisticRegression()),
        {"logisticregression__C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]},
        target=2,
    ),
]
