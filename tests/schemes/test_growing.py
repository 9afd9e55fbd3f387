"""`hashed` and `keep=`: splits that stay put as a table grows."""

import datetime as dt
import hashlib
import re
from collections import Counter
from pathlib import Path

import duckdb
import polars as pl
import pytest

import foldframe as ff
from tests.support import from_counts, values

KEYS = [
    "a",
    " Ann\u00a0",
    "İSTANBUL",
    "ΟΔΟΣ",
    "012",
    "+7.00",
    "-0",
    "-003",
    "1.10",
    "1e3",
    "9" * 30,
]
KEY_TEXTS = ["a", "ann", "istanbul", "οδοσ", "12", "7", "0", "-3", "1.10", "1e3", "9" * 30]
GOLDEN = [780, 336, 288, 517, 489, 764, 516, 972, 929, 488, 461]


def share(text, name="fold", seed=0):
    return int(hashlib.md5(f"{seed}:{name}:{text}".encode()).hexdigest()[:8], 16) / 2**32


def test_hashed_labels_are_frozen(make):
    frame = make({"key": KEYS})
    assert values(frame.cv.hashed("key", k=1000), "fold") == GOLDEN
    assert [int(share(text) * 1000) for text in KEY_TEXTS] == GOLDEN


def test_a_hashed_holdout_uses_its_seed_and_name(make):
    sets = make({"key": KEYS}).cv.hashed("key", test=0.4, seed=7, prefix="p")
    expected = ["test" if share(text, "p_set", 7) < 0.4 else "train" for text in KEY_TEXTS]
    assert values(sets, "p_set") == expected


def test_the_manuals_sql_gives_the_same_labels(make):
    page = (Path(__file__).parents[2] / "docs" / "growing.md").read_text(encoding="utf-8")
    connection = duckdb.connect()
    connection.execute("CREATE TABLE visits AS SELECT unnest(?) AS patient", [KEYS])
    rows = connection.sql(re.search(r"```sql\n(.*?)```", page, re.DOTALL)[1]).fetchall()
    frame = make({"patient": KEYS})
    folds, sets = frame.cv.hashed("patient", k=5), frame.cv.hashed("patient", test=0.2)
    assert sorted(rows) == sorted(
        zip(KEYS, values(folds, "fold"), values(sets, "set"), strict=True)
    )


def test_hashed_key_text_of_numbers_dates_and_combinations(make):
    frame = make({"n": [12.0, -3.0], "d": [dt.date(2024, 1, 5)] * 2, "big": [2**63 - 1, 2**53 + 1]})
    for key, texts in [
        ("n", ["12", "-3"]),
        ("big", ["9223372036854775807", "9007199254740993"]),
        (ff.combined("d", "n"), ["2024-01-05\x1f12", "2024-01-05\x1f-3"]),
    ]:
        assert values(frame.cv.hashed(key, 999), "fold") == [int(share(t) * 999) for t in texts]


def test_hashed_folds_after_a_hashed_holdout_are_even(make):
    folds = make({"id": range(20_000)}).cv.hashed("id", test=0.2).cv.hashed("id", k=5)
    sizes = Counter(values(folds, "fold"))
    assert sizes.pop(None) == pytest.approx(4000, rel=0.05)
    assert list(sizes.values()) == pytest.approx([3200] * 5, rel=0.06)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"key": ["id", "fraction"]}, "cannot be a list"),
        ({"key": "fraction"}, "fractions"),
        ({"key": "moment"}, "datetime"),
        ({"key": "rounded"}, "every digit"),
        ({"key": "id", "k": 3, "test": 0.2}, "k=3 cannot be used with test="),
        ({"key": "id", "test": 2}, "share"),
        ({"key": "id", "missing": "separate"}, "nothing to hash"),
    ],
)
def test_hashed_refuses_what_would_not_be_stable(make, arguments, message):
    data = {"id": [1], "fraction": [1.5], "moment": [dt.datetime(2024, 1, 1, 5)], "rounded": [1e17]}
    with pytest.raises(ff.FoldframeError, match=message):
        make(data).cv.hashed(**arguments)


@pytest.mark.parametrize("seed", range(4))
def test_a_new_group_moves_no_old_one(make, seed):
    old, new = make({"g": list("aabbccdd")}), make({"g": list("aabbccdde")})
    assert values(new.cv.hashed("g", 2), "fold")[:8] == values(old.cv.hashed("g", 2), "fold")
    folds = old.cv.grouped("g", k=2, seed=seed)
    assert values(new.cv.grouped("g", k=2, keep=folds), "fold")[:8] == values(folds, "fold")


def test_new_groups_are_balanced_around_the_kept_ones(make):
    old = make({"g": [0] * 30 + [1] * 5 + [2] * 5, "fold": [0] * 30 + [1] * 5 + [2] * 5})
    new = make(from_counts([[30]] + [[5]] * 17))
    sizes = Counter(values(new.cv.grouped("g", k=3, keep=old), "fold"))
    assert sorted(sizes.values()) == [35, 40, 40]
    even = new.cv.grouped("g", k=3, keep=old, balance="groups")
    assert set(
        Counter(dict(zip(values(even, "g"), values(even, "fold"), strict=True)).values()).values()
    ) == {6}


def test_keep_knows_keys_after_a_trip_through_text_and_a_whole_chain(make):
    old = make({"g": range(40)}).cv.holdout(0.25, group="g").cv.grouped("g", k=3)
    new = make({"g": [f" {n}.0" for n in range(80)]})
    grown = new.cv.holdout(0.25, group="g", keep=old).cv.grouped("g", k=3, keep=old)
    assert values(grown, "set")[:40] == values(old, "set")
    assert values(grown, "fold")[:40] == values(old, "fold")
    assert Counter(values(grown, "fold")) == {None: 20, 0: 20, 1: 20, 2: 20}


def test_new_rows_may_not_link_kept_groups_in_different_folds(make):
    old = make({"p": list("ab"), "d": [1, 2], "fold": [0, 1]})
    with pytest.raises(ff.FoldframeError, match="link groups"):
        make({"p": list("abac"), "d": [1, 2, 2, 3]}).cv.grouped(["p", "d"], k=2, keep=old)


@pytest.mark.parametrize(
    ("old", "arguments", "message"),
    [
        ({"g": [1, 2], "fold": [0, 1]}, {}, "needs group="),
        ({"g": [1, 2]}, {"group": "g"}, "no column 'fold'"),
        ({"g": [1, 1], "fold": [0, 1]}, {"group": "g"}, "on two sides"),
        ({"g": [1, 2], "fold": [0, 4]}, {"group": "g"}, "fold 4"),
        ({"g": [1, 2, 3], "fold": [0, 0, 0]}, {"group": "g"}, "1 side empty"),
    ],
)
def test_keep_refuses_an_earlier_frame_that_does_not_fit(make, old, arguments, message):
    with pytest.raises(ff.FoldframeError, match=message):
        make({"g": [1, 2, 3]}).cv.kfold(2, keep=make(old), **arguments)


def test_keep_takes_several_frames_so_that_an_absent_key_keeps_its_fold(make):
    january = make({"user": range(100)}).cv.grouped("user")
    february = make({"user": range(50, 150)}).cv.grouped("user", keep=january)
    march = values(make({"user": range(170)}).cv.grouped("user", keep=[january, february]), "fold")
    assert march[:100] == values(january, "fold")
    assert march[50:150] == values(february, "fold")


def test_frames_of_keep_that_disagree_are_refused_even_on_keys_that_are_absent(make):
    one = make({"user": ["ann", "bob"], "fold": [0, 1]})
    other = make({"user": ["ANN ", "cy"], "fold": [1, 0]})
    with pytest.raises(ff.FoldframeError, match=r"disagree on 1 key.*'ann' is in 0 in frame 1"):
        make({"user": ["bob", "cy", "di"]}).cv.grouped("user", 2, keep=[one, other])


@pytest.mark.parametrize("keys", [range(9), list("abcdefgh")])
def test_hashed_labels_an_empty_batch(make, keys):
    def labelled(frame):
        return frame.cv.hashed("user", test=0.2).cv.hashed("user", k=3)

    full = make({"user": keys})
    empty = labelled(full.head(0))
    assert len(empty) == 0
    assert list(empty.dtypes) == list(labelled(full).dtypes)


def test_hashed_labels_an_empty_batch_on_an_engine(engine, load):
    sets = ff.cv(load(pl.DataFrame({"user": ["a"]}).clear())).hashed("user", test=0.2)
    assert engine.collect(ff.cv(sets).hashed("user")).shape == (0, 3)


def test_the_advice_on_a_missing_key_works_in_hashed(make):
    frame = make({"user": ["a", None]})
    with pytest.raises(ff.FoldframeError) as raised:
        frame.cv.hashed("user")
    ways = re.findall(r"missing='(\w+)'", str(raised.value))
    assert [len(frame.cv.hashed("user", missing=way)) for way in ways] == [2, 2]
