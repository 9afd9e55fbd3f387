"""Leaks that files disguise, and checks that had nothing to compare."""

import datetime as dt
import hashlib
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldframe as ff
from tests.support import dataset, finding, take, through_csv, values

RNG = np.random.default_rng(0)
ROWS = {
    "x": RNG.normal(size=40).tolist(),
    "word": [f"row {n} of the text" for n in range(40)],
    "at": [dt.datetime(2024, 1, 1) + dt.timedelta(hours=7.25 * n) for n in range(40)],
    "label": [n % 2 for n in range(40)],
}


def copies(report):
    return finding(report, "duplicates", "fail").counts["contaminated_test_rows"]


def without(data, *names):
    return {name: column for name, column in data.items() if name not in names}


DISGUISES = {
    "no label": ({}, without(ROWS, "label")),
    "a placeholder label": ({}, ROWS | {"label": [-1] * 40}),
    "a counter": ({"n": range(40)}, ROWS | {"n": range(40, 80)}),
    "a counter that restarts": ({"n": range(40)}, ROWS | {"n": range(39, -1, -1)}),
    "random IDs": (
        {"h": [f"a{n**5:x}" for n in range(40)]},
        ROWS | {"h": [f"b{n}" for n in range(40)]},
    ),
    "a leftover subset": ({"subset": ["train"] * 40}, ROWS | {"subset": ["test"] * 40}),
    "the file's name": ({"file": ["a.csv"] * 40}, ROWS | {"file": ["b.csv"] * 40}),
    "Float32": ({}, ROWS | {"x": np.array(ROWS["x"], np.float32)}),
    "Float32 as text": ({}, ROWS | {"x": [float(str(np.float32(x))) for x in ROWS["x"]]}),
    "Excel's digits": ({}, ROWS | {"x": [float(f"{x:.15g}") for x in ROWS["x"]]}),
    "numbers as text": ({}, ROWS | {"x": [f" {x!r}" for x in ROWS["x"]]}),
    "ISO text": ({}, ROWS | {"at": [at.isoformat() for at in ROWS["at"]]}),
    "other time text": ({}, ROWS | {"at": [f"{at:%d %b %Y %I:%M %p}" for at in ROWS["at"]]}),
    "bytes": ({}, ROWS | {"word": [word.encode() for word in ROWS["word"]]}),
    "padding": ({}, ROWS | {"word": [f" {word.upper()}\n" for word in ROWS["word"]]}),
    "line breaks": ({}, ROWS | {"word": [w.replace(" of", "\r\nof") for w in ROWS["word"]]}),
}


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguised_copy_of_the_training_rows_is_found(make, name):
    more, test = DISGUISES[name]
    both = ff.stack(train=make(ROWS | more), test=make(test))
    report = both.cv.check("set", duplicates=True)
    assert copies(report) == 40
    assert "40 of 40 test rows (100%)" in finding(report, "duplicates").message
    assert len(report.rows("duplicates")) == 80


def test_what_was_left_out_is_listed(make):
    train, test = (
        make(ROWS | {"id": range(40)}),
        make({"x": RNG.normal(size=9), "id": range(40, 49)}),
    )
    message = finding(
        ff.stack(train=train, test=test).cv.check(duplicates=True), "duplicates", "pass"
    ).message
    assert (
        "1 column (without 'word', 'at', 'label', empty on a whole side; 'id', a row ID)" in message
    )


def test_excels_rounding_hides_no_copy_of_thousands(make):
    numbers = np.random.default_rng(1).lognormal(0, 9, (3, 5000))
    rounded = [[float(f"{x:.15g}") for x in column] for column in numbers]
    train, test = (make(dict(zip("abc", columns, strict=True))) for columns in (numbers, rounded))
    assert copies(ff.stack(train=train, test=test).cv.check(duplicates=True)) == 5000


def test_fractions_that_differ_in_the_fourteenth_digit_are_no_copies(make):
    x = np.array(ROWS["x"])
    assert ff.stack(train=make({"x": x}), test=make({"x": x * (1 + 1e-13)})).cv.check(
        duplicates=True
    )


def test_stack_keeps_an_index_that_is_not_the_default_one():
    frame = pd.DataFrame({"x": np.zeros(1000)})
    report = ff.stack({"train": frame[:600], "test": frame[400:]}).cv.check(group="index")
    assert finding(report, "group").counts["keys"] == 200
    assert ff.stack(training=frame, eval=frame).index.is_unique


@pytest.mark.parametrize(
    "checks",
    [
        {"group": "a"},
        {"group": ff.combined("a", "shared")},
        {"time": "a"},
        {"time": "a", "order": "purged"},
        {"time": "shared", "by": "a"},
        {"duplicates": ["a", "shared"]},
    ],
)
def test_a_column_with_another_name_in_the_test_file_fails(make, checks):
    both = ff.stack(
        train=make({"a": [1, 2], "shared": [1, 2]}), test=make({"b": [1, 2], "shared": [3, 4]})
    )
    report = both.cv.check(**checks)
    (failure,) = [f for f in report.findings if f.status == "fail"]
    assert failure.message.startswith("Nothing was compared")
    assert not [f for f in report.findings if f.check == failure.check and f.status == "pass"]


def test_training_labels_that_never_end_cannot_be_judged(make):
    frame = make(
        {"t": [1, 2, 3, 4], "end": [None, None, 3, 4], "set": ["train"] * 2 + ["test"] * 2}
    )
    assert "'end' is missing throughout train" in str(frame.cv.check(time="t", label_end="end"))


@pytest.mark.parametrize(
    ("train", "test", "checks"),
    [
        ([f"P{n}" for n in range(30)], list(range(30)), {"group": "a"}),
        ([str(10**17 + n) for n in range(30)], ["1.00000E+17"] * 30, {"group": "a"}),
        (["yes", "no"] * 15, [1, 0] * 15, {"duplicates": True}),
        ([dt.date(2024, 1, n) for n in range(1, 31)], list(range(45292, 45322)), {"group": "a"}),
        ([1.7e9 + n for n in range(30)], [1.7e12 + n for n in range(30)], {"time": "a"}),
    ],
)
def test_sides_stored_so_that_nothing_could_match_fail(make, train, test, checks):
    report = ff.stack(train=make({"a": train}), test=make({"a": test})).cv.check(**checks)
    assert not report.ok
    assert "Nothing was compared" in str(report)


def test_a_few_keys_of_mixed_form_may_fall_apart_by_chance(make):
    assert make({"a": ["1", "2", "3", "x"], "set": ["train"] * 3 + ["test"]}).cv.check(group="a")


@pytest.mark.parametrize("checks", [{"group": "id"}, {"duplicates": "id"}])
def test_a_row_on_no_side_that_shares_a_key_warns(make, checks):
    frame = make({"id": ["a", "b", "a"], "fold": [0, 1, None]})
    warning = next(f for f in frame.cv.check(**checks).findings if f.status == "warn")
    assert "roles={None: 'test'}" in warning.remedy
    assert not frame.cv.check(**checks, roles={None: "test"}).ok
    explained = make(
        {"id": ["a", "b", "a"], "fold": [0, 1, None], "set": ["train", "train", "test"]}
    )
    assert "no side (null) " not in str(explained.cv.check("fold", **checks))


def test_validate_is_a_side_of_its_own(make):
    frame = make({"id": [1, 2, 2], "part": ["train", "validate", "test"]})
    assert "in valid and test" in finding(frame.cv.check(group="id"), "group").examples[0]


@pytest.mark.parametrize(
    ("name", "labels"), [("kfold", [0, 1, 0, None]), ("subset", ["train", "test"] * 2)]
)
def test_a_leaky_column_beside_a_sound_one_is_audited(make, name, labels):
    frame = make({"id": [1, 1, 2, 3], "set": ["train"] * 3 + ["test"], name: labels})
    assert finding(frame.cv.check(group="id"), "group", "fail").assignment == name


TWINS = [
    ("José", unicodedata.normalize("NFD", "José")),
    ("P1", "P\u200b1"),
    ("P1", "\ufeffP1"),
    ("P1", "P1\u3000"),
    ("Ward 1", "ward\u2009 1"),
    ("12", "\uff10\uff11\uff12"),
    ("Straße", "STRASSE"),
    ("2024-01-05 10:00:00", "2024-01-05T11:00+01:00"),
]


@pytest.mark.parametrize("twins", TWINS)
def test_keys_that_look_alike_are_one_key(make, twins):
    frame = make({"id": [twins[0], "other", twins[1]]})
    folds = values(frame.cv.leave_one_out("id"), "fold")
    assert folds[0] == folds[2] != folds[1]
    with pytest.raises(ff.FoldframeError, match="one group but would get two labels"):
        frame.cv.hashed("id")
    assert len(frame[1:].cv.hashed("id")) == len(frame.cv.hashed(ff.exact("id"))) - 1
    report = make({"id": twins, "set": ["train", "test"]}).cv.check(group="id")
    assert "ff.exact('id')" in finding(report, "group", "fail").message


def test_bytes_and_times_match_their_text(make):
    for one, other in ((b"P1", "p1"), (dt.datetime(2024, 1, 5, 10), "2024-01-05T10:00:00.000")):
        assert not ff.stack(train=make({"id": [one]}), test=make({"id": [other]})).cv.check(
            group="id"
        )
        mixed = pd.DataFrame(
            {"id": pd.Series([one, other], dtype=object), "set": ["train", "test"]}
        )
        assert not mixed.cv.check(group="id")


@pytest.mark.parametrize("n", [5_000, 150_000])
@pytest.mark.parametrize("outlier", [0, 1e17, -1e300])
def test_no_single_value_hides_a_drift(make, n, outlier):
    minutes = 1.7e9 + 60.0 * np.arange(n)
    minutes[7] = outlier
    frame = make({"t": minutes, "set": ["train"] * (n // 5 * 4) + ["test"] * (n // 5)})
    assert finding(frame.cv.check(drift="t"), "drift").effect == pytest.approx(1, abs=0.013)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y"])
def test_times_as_text_drift_as_times_do(make, spelling):
    days = [(dt.date(2020, 1, 1) + dt.timedelta(n)).strftime(spelling) for n in range(1000)]
    frame = make({"t": days, "set": ["train"] * 800 + ["test"] * 200})
    assert finding(frame.cv.check(drift="t"), "drift").effect == 1


@pytest.mark.parametrize("days", [(20201231, 20210101), (202012, 202101)])
def test_whole_numbers_that_look_like_dates_take_no_numeric_length(make, days):
    cv = make({"t": days, "set": ["train", "test"]}).cv
    for call in (
        lambda: cv.check(time="t", gap=30),
        lambda: cv.expanding("t", 1, horizon=1, within=None),
    ):
        with pytest.raises(ff.FoldframeError, match="look like dates"):
            call()
    assert cv.check(time="t").ok
    assert make({"t": [20201231, 20209999], "set": ["train", "test"]}).cv.check(time="t", gap=30)


@pytest.mark.parametrize("kind", [dt.date, dt.datetime])
def test_minutes_on_whole_days_are_refused(make, kind):
    frame = make({"t": [kind(2024, 1, 1), kind(2024, 1, 9)], "set": ["train", "test"]})
    with pytest.raises(ff.FoldframeError, match="write '3mo'"):
        frame.cv.check(time="t", gap="3m")


def test_classes_that_never_train_are_named(make):
    labels = ["a", "b"] * 500 + [f"new{n}" for n in range(10)]
    report = make({"y": labels, "set": ["train"] * 800 + ["test"] * 210}).cv.check(stratify="y")
    assert all(f"'new{n}'" in finding(report, "balance", "warn").message for n in range(10))


def as_float32(data):
    return {
        n: c.astype(np.float32) if np.asarray(c).dtype.kind == "f" else c for n, c in data.items()
    }


def respelt(change):
    return lambda data: {
        n: [*map(change, c)] if isinstance(c, list) else c for n, c in data.items()
    }


CHANGES = {
    "label": lambda data: without(data, "y"),
    "Float32": as_float32,
    "NFD": respelt(lambda text: unicodedata.normalize("NFD", text)),
    "case": respelt(str.swapcase),
    "padding": respelt(" {}\u00a0".format),
}
TABLES = [
    ("dplyr/storms", "name", "status", "lat", "long", "wind", "day", "hour"),
    ("modeldata/ames", "Neighborhood", "Sale_Price", "Longitude", "Latitude", "Lot_Area"),
    ("survival/pbcseq", "id", "status", "age", "bili", "albumin", "day"),
]


@settings(max_examples=15)
@given(
    st.sampled_from(TABLES),
    st.integers(0, 2**31),
    st.sets(st.sampled_from(sorted(CHANGES))),
    st.sampled_from([None, "{}", "é{:x}"]),
    st.booleans(),
)
@pytest.mark.thorough
def test_a_planted_leak_never_passes_however_it_is_disguised(
    make, source, seed, changes, ids, saved
):
    table = pd.DataFrame(dataset(*source)).set_axis(["g", "y", *source[3:]], axis=1)
    table["g"] = "Zoë " + table["g"].astype(str)
    table = table.sample(600, random_state=seed).drop_duplicates(list(source[3:]))
    is_test = table["g"].isin(table["g"].unique()[::4])
    train, test = table[~is_test], table[is_test]
    reports = []
    for planted in (0, 1):
        sides = [
            {n: c.to_numpy() if c.dtype.kind in "if" else c.tolist() for n, c in side.items()}
            for side in (train, pd.concat([test, train[:planted]]))
        ]
        for change in sorted(changes):
            sides[1] = CHANGES[change](sides[1])
        for start, side in zip((0, len(train)), sides, strict=True) if ids else ():
            side["n"] = [
                ids.format(start + row) if ids != "{}" else start + row
                for row in range(len(side["g"]))
            ]
        frames = [
            through_csv(make(side)) if saved and i else make(side) for i, side in enumerate(sides)
        ]
        reports.append(
            ff.stack(train=frames[0], test=frames[1]).cv.check(group="g", duplicates=True)
        )
    assert [report.failed for report in reports] == [set(), {"group", "duplicates"}]


def digest(n):
    return hashlib.md5(str(n).encode()).hexdigest()


@pytest.mark.parametrize("name", ["md5", "image_id"])
@pytest.mark.parametrize(
    "spell", [digest, lambda n: digest(n)[:12], lambda n: int(digest(n)[:15], 16)]
)
@pytest.mark.parametrize("first", [0, 400])
def test_a_checksum_on_two_sides_is_a_copy_whatever_the_path(make, name, spell, first):
    contents = [*range(400), *range(first, first + 100)]
    data = {
        "path": [f"images/{row}.png" for row in range(500)],
        name: [spell(n) for n in contents],
        "label": [n % 2 for n in contents],
        "set": ["train"] * 400 + ["test"] * 100,
    }
    for report in (make(data).cv.check(duplicates=True), make(data).cv.audit(target="label")):
        assert report.ok if first else copies(report) == 100


def sentences(n, words, seed=0):
    picks = np.random.default_rng(seed).integers(0, 3000, (n, words))
    return [" ".join(digest(word)[:5] for word in row) for row in picks]


@pytest.mark.parametrize("times", [4, 12])
@pytest.mark.thorough
def test_long_texts_that_repeat_are_copies_in_check_and_audit_alike(make, times):
    picks = np.random.default_rng(0).integers(0, 400, 400 * times)
    frame = make(
        {"text": np.array(sentences(400, 25))[picks].tolist(), "y": picks % 2}
    ).cv.holdout()
    reports = frame.cv.check(duplicates=True), frame.cv.audit(), frame.cv.audit(target="y")
    assert [report.failed for report in reports] == [{"duplicates"}] * 3


@pytest.mark.parametrize(
    ("labels", "said"), [(["<=50K.", ">50K."], "spelt differently"), (["no", "yes"], "differently")]
)
def test_copies_whose_labels_are_written_another_way(make, labels, said):
    rng = np.random.default_rng(0)
    people = {"weight": rng.integers(10**4, 10**6, 400), "gain": rng.normal(size=400).round(4)}
    y, rows = rng.integers(0, 2, 400), [*range(300), *range(280, 400)]
    data = {name: column[rows] for name, column in people.items()}
    data["income"] = [(["<=50K", ">50K"] if n < 300 else labels)[y[r]] for n, r in enumerate(rows)]
    frame = make(data | {"set": ["train"] * 300 + ["test"] * 120})
    for report in (frame.cv.check(duplicates=True), frame.cv.audit(target="income")):
        assert copies(report) == 20
        assert said in finding(report, "duplicates").message
        assert "conflicting_rows" not in finding(report, "duplicates").counts
    assert take(frame, [*range(280), *range(300, 420)]).cv.check(duplicates=True).ok


def test_a_test_sentence_that_trains_in_the_other_column(make):
    first, second = sentences(1000, 9), sentences(1000, 9, seed=1)
    sides = {"set": ["train"] * 800 + ["test"] * 200}
    assert not make({"sentence1": first, "sentence2": second} | sides).cv.audit().suspects
    first[800:820] = second[:20]
    (suspect,) = make({"sentence1": first, "sentence2": second} | sides).cv.audit().suspects
    assert (suspect.check, suspect.counts["contaminated_test_rows"]) == ("suspect_group", 20)


@pytest.mark.parametrize(
    "checks",
    [
        {"group": "a"},
        {"time": "a"},
        {"apart": ff.near("a", distance=0.5)},
        {"group": ff.either("a", "b")},
    ],
)
@pytest.mark.parametrize(
    ("in_training", "in_test", "status"),
    [(0, 19, "fail"), (0, 11, "fail"), (0, 10, "warn"), (36, 19, "warn")],
)
def test_a_side_that_mostly_lacks_the_value_fails(make, checks, in_training, in_test, status):
    a = [None] * in_training + [*range(in_training, 100 - in_test)] + [None] * in_test
    frame = make({"a": a, "b": range(500, 600), "set": ["train"] * 80 + ["test"] * 20})
    statuses = {each.status for each in frame.cv.check(**checks).findings} - {"pass", "skipped"}
    assert statuses == {status}


@pytest.mark.parametrize(
    "spell",
    [
        "${:.2f}".format,
        "{:.2f} kg".format,
        lambda x: f"${1000 * x:,.0f}",
        lambda x: f"{x:.2f} €".replace(".", ","),
    ],
)
def test_amounts_with_a_currency_or_a_unit_drift_as_numbers_do(make, spell):
    amounts = np.random.default_rng(0).uniform(10, 20, 1000)
    for shift, effect in ((70, 1), (0, 0)):
        texts = ["ask us", *map(spell, (amounts + shift * (np.arange(1000) >= 800))[1:])]
        frame = make({"price": texts, "set": ["train"] * 800 + ["test"] * 200})
        found = finding(frame.cv.check(drift=True), "drift")
        assert (found.status, found.effect) == (
            "warn" if shift else "pass",
            pytest.approx(effect, abs=0.08),
        )
