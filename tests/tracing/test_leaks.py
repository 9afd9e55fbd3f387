"""Each kind of leak beside its honest twin, and each failure's witness replayed by hand."""

import narwhals as nw
import pandas as pd
import polars as pl
import pytest

from tests.support import as_dict, values
from tests.tracing.tables import TRAINS, accused, loans, notes, on_both, sales

c = nw.col
OWN, AHEAD = ("own_target", "fail"), ("look_ahead", "fail")
OTHERS, FITTED = ("held_out_target", "fail"), ("fitted_on_all", "warn")


def adding(expression):
    return lambda d: d.with_columns(x=expression)


def joining(rows, expression):
    return lambda d: d.join(rows(d).group_by("shop").agg(x=expression), "shop", "left")


def trained(column):
    return nw.when(TRAINS).then(column)


def in_city(expression):
    return adding(expression.over("city", order_by="date"))


def best_feature(rows):
    def chosen(d):
        own = rows(d)
        gap = {
            n: abs(own.filter(bad=1)[n].mean() / own.filter(bad=0)[n].mean() - 1)
            for n in ("age", "income", "debt")
        }
        return d.select("id", max(gap, key=gap.get))

    return chosen


ACROSS = {
    "target mean": (joining(lambda d: d, c("bad").mean()), {"x": OWN}),
    "its twin": (joining(lambda d: d.filter(TRAINS), c("bad").mean()), {}),
    "leave one out": (adding(c("bad").sum().over("shop") - c("bad")), {"x": OTHERS}),
    "fill by class": (adding(c("income").fill_null(c("income").mean().over("bad"))), {"x": OWN}),
    "filter by target": (lambda d: d.filter((c("bad") == 0) | (c("age") > 40)), {"(rows)": OWN}),
    "filter training rows": (lambda d: d.filter((c("bad") == 0) | ~TRAINS), {}),
    "selection": (best_feature(lambda d: d), {"(columns)": OTHERS}),
    "selection in training": (best_feature(lambda d: d.filter(TRAINS)), {}),
    "training rows only": (adding(trained(c("bad").mean())), {"x": ("held_out_target", "warn")}),
    "scaler": (adding(c("age") - c("age").mean()), {"x": FITTED}),
    "scaler in training": (adding(c("age") - trained("age").mean()), {}),
    "minimum": (adding(c("age") - c("age").min()), {"x": FITTED}),
    "tied median": (adding(c("debt").fill_null(c("debt").median())), {"x": FITTED}),
    "counts": (adding(nw.len().over("shop")), {"x": FITTED}),
    "dummies": (lambda d: d["shop"].to_dummies(), {"(columns)": FITTED}),
    "outliers": (lambda d: d.filter(c("income") < c("income").mean() * 2), {"(rows)": FITTED}),
    "row by row": (lambda d: d.drop_nulls().sort("income").select(x=c("age") / c("income")), {}),
    "row numbers": (lambda d: d.drop_nulls().filter(c("age") < 70).with_row_index("x"), {}),
    "by the number of rows": (
        lambda d: d.with_columns(x=c("age") - d.head(len(d) // 2).filter(TRAINS)["age"].mean()),
        {},
    ),
    "unmatched": (lambda d: d.sort("income").select(x=c("age") / c("age").mean()), {"x": FITTED}),
    "unmatched target": (lambda d: d.sort("income").select(x=c("age") + c("bad") / 3), {"x": OWN}),
}
IN_TIME = {
    "lead": (in_city(c("price").shift(-1)), {"x": AHEAD}),
    "lag": (in_city(c("sold").shift(1)), {}),
    "centred": (in_city(c("price").rolling_mean(3, center=True)), {"x": AHEAD}),
    "trailing": (in_city(c("price").rolling_mean(3)), {}),
    "unshifted": (in_city(c("sold").rolling_mean(3)), {"x": OWN}),
    "sum less its own": (adding(c("sold").cum_sum().over("city", order_by="date") - c("sold")), {}),
    "backward fill": (in_city(c("price").fill_null(strategy="backward")), {"x": AHEAD}),
    "forward fill": (in_city(c("price").fill_null(strategy="forward")), {}),
    "month's mean": (adding(c("price").mean().over("month")), {"x": AHEAD}),
    "day's mean": (adding(c("price").mean().over("date")), {}),
    "others today": (adding(c("sold").sum().over("date") - c("sold")), {"x": AHEAD}),
    "across series": (adding(c("sold").shift(1)), {"x": AHEAD}),
    "to the end": (adding(c("date") == c("date").max()), {}),
    "time left": (adding((c("date").max() - c("date")).dt.total_seconds()), {"x": AHEAD}),
    "by the calendar": (
        lambda d: d.sort("month", "date", "city").with_columns(x=c("price").shift(3)),
        {},
    ),
    "own on one day": (
        adding(
            nw.when(c("date").dt.day() == 13)
            .then("sold")
            .otherwise(c("sold").shift(1).over("city", order_by="date"))
        ),
        {"x": OWN},
    ),
}
CASES = {name: (loans, {"target": "bad"}, *case) for name, case in ACROSS.items()} | {
    name: (sales, {"target": "sold", "time": "date", "by": "city"}, *case)
    for name, case in IN_TIME.items()
}


def written_in(data, cells):
    data = {name: list(column) for name, column in data.items()}
    for name, (rows, new) in cells.items():
        for row, value in zip(rows, new, strict=True):
            data[name][row] = value
    return data


def seen(result, subject, row):
    if subject == "(columns)":
        return set(result.columns)
    if subject == "(rows)":
        return values(result, "place").count(row)
    column = values(result, subject)
    return column if "place" not in result.columns else column[values(result, "place").index(row)]


@pytest.mark.parametrize("name", CASES)
def test_a_leak_is_named_and_its_witness_replays(make, name):
    table, arguments, function, expected = CASES[name]
    report = make(table()).cv.trace(on_both(function), **arguments)
    assert accused(report) == expected
    assert report.ok == all(status != "fail" for _, status in expected.values())
    for finding in (f for f in report.findings if f.subject in expected):
        witness, subject = finding.witness, finding.subject
        rows = {name: [column[row] for row in witness.rows] for name, column in table().items()}
        before = written_in(rows | {"place": range(len(witness.rows))}, witness.setup)
        was, became = (
            seen(on_both(function)(make(data)), subject, witness.row)
            for data in (before, written_in(before, witness.changes))
        )
        assert was != became
        if subject == "(columns)":
            assert [sorted(was - became), sorted(became - was)] == [witness.was, witness.became]
        elif isinstance(was, list):
            assert (witness.was in was, witness.became in became) == (True, True)
        else:
            assert [was, became] == pytest.approx([witness.was, witness.became])


def test_harmless_dependence_is_a_note(make):
    def traced(function, table=loans, **arguments):
        return notes(make(table()).cv.trace(on_both(function), **arguments))

    in_time = {"table": sales, "target": "sold", "time": "date", "by": "city"}
    assert traced(ACROSS["its twin"][0], target="bad") == {"x": "own_target"}
    assert traced(adding(c("age") / nw.len()), target="bad") == {"x": "fitted_on_all"}
    assert traced(IN_TIME["lag"][0], **in_time) == {"x": "held_out_target"}
    assert traced(adding(c("price") - trained("price").mean()), **in_time) == {"x": "look_ahead"}


@pytest.mark.parametrize(("lag", "expected"), [(3, {"x": AHEAD}), (4, {})])
def test_a_lag_must_be_longer_than_the_gap(make, lag, expected):
    function = on_both(in_city(c("sold").shift(lag)))
    report = make(sales()).cv.trace(function, target="sold", time="date", by="city", gap="3d")
    assert accused(report) == expected


def test_labels_are_exempt_and_the_target_only_from_its_own(make):
    function = on_both(lambda d: d.with_columns(label=c("bad") * 2, bad=c("bad") - c("bad").mean()))
    assert accused(make(loans()).cv.trace(function, target="bad", labels="label")) == {
        "bad": OTHERS
    }


def test_a_function_of_train_and_valid(make):
    def scaled(rows_to_fit):
        def prepare(train, valid):
            both = [nw.from_native(side) for side in (train, valid)]
            mean = rows_to_fit(both)["age"].mean()
            return tuple(side.select("id", x=c("age") - mean).to_native() for side in both)

        return prepare

    frame = make(loans()).cv.kfold(3)
    assert accused(frame.cv.trace(scaled(nw.concat), target="bad")) == {"x": FITTED}
    assert accused(frame.cv.trace(scaled(lambda both: both[0]), target="bad")) == {}


def test_units_stay_whole_and_aggregates_are_matched_by_key(make):
    data = loans()
    frame = make(
        data
        | {
            "set": [
                "test" if s in ("shop 1", "shop 2", "shop 3", "shop 4") else "train"
                for s in data["shop"]
            ]
        }
    )
    within = on_both(adding(c("age") - c("age").mean().over("shop")))
    gathered = on_both(lambda d: d.group_by("shop").agg(c("age").mean(), c("bad").max()))
    assert accused(frame.cv.trace(within, target="bad", group="shop")) == {}
    assert accused(frame.cv.trace(gathered, target="bad", key="shop")) == {}
    assert accused(make(data).cv.trace(gathered, key="shop"))["age"] == FITTED


@pytest.mark.parametrize("marker", [c("is_new"), c("year") > 2020, c("source") == "b"])
def test_a_column_by_which_the_function_knows_the_sides_is_left_alone(make, marker):
    data = loans()
    is_new = [side == "test" for side in data["set"]]
    data |= {
        "is_new": is_new,
        "year": [2000 + n % 9 + 21 * new for n, new in enumerate(is_new)],
        "source": ["ab"[new] for new in is_new],
    }
    function = on_both(adding(c("age") - nw.when(~marker).then("age").mean()))
    assert accused(make(data).cv.trace(function, target="bad")) == {}


def test_made_up_rows_that_read_held_out_targets_fail():
    def interpolated(rows):
        def prepare(d):
            rare = rows(d).query("bad == 1")[["age", "id"]]
            return pd.concat(
                [d[["age", "id"]], (rare + rare.shift()).dropna() / 2 + 0.25], ignore_index=True
            )

        return prepare

    frame = pd.DataFrame(loans())
    assert accused(frame.cv.trace(interpolated(lambda d: d), target="bad")) == {"(rows)": OTHERS}
    assert not accused(
        frame.cv.trace(interpolated(lambda d: d.query("set == 'train'")), target="bad")
    )


def test_a_lazy_frame_is_handed_on_as_one():
    kinds = set()

    def prepare(rows):
        kinds.add(type(rows))
        return rows.with_columns(x=pl.col("bad").mean().over("shop"))

    frame = pl.DataFrame(loans())
    assert accused(frame.lazy().cv.trace(prepare, target="bad")) == {"x": OWN}
    assert kinds == {pl.LazyFrame}
    assert as_dict(frame) == loans()
