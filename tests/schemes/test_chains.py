"""How schemes meet what is already on the frame: hold-outs, names and nesting."""

import pytest

import foldframe as ff
from tests.support import added, values, where


@pytest.fixture
def frame(make):
    return make(
        {"x": range(60), "g": [n % 12 for n in range(60)], "t": [n // 2 for n in range(60)]}
    )


def test_folds_after_a_holdout_equal_folds_of_its_training_side(frame):
    sets = frame.cv.holdout(0.25, valid=0.25, group="g")
    folds = values(sets.cv.grouped("g", k=3), "fold")
    assert [fold is not None for fold in folds] == [side == "train" for side in values(sets, "set")]
    assert [f for f in folds if f is not None] == values(
        sets.cv.side("train").cv.grouped("g", 3), "fold"
    )


@pytest.mark.parametrize("name", ["split", "Split", "data_set"])
def test_a_colleagues_test_rows_get_no_fold(make, name):
    folds = make({name: ["train", "Train ", "TEST", "training", None, "train"]}).cv.kfold(2)
    assert where(folds, "fold", None) == [2, 4]


def test_a_holdout_by_another_name_counts_once_it_is_named(make):
    frame = make({"part": [False] * 4 + [True] * 2})
    folds = frame.cv.kfold(2, within="part", roles={True: "test", False: "train"})
    assert where(folds, "fold", None) == [4, 5]


def test_a_tennis_set_is_data(make):
    frame = make({"set": [1, 2, 3, 1, 2, 3]})
    assert None not in values(frame.cv.kfold(2), "fold")
    with pytest.raises(ff.FoldframeError, match="already has 'set'"):
        frame.cv.holdout()


def test_within_none_uses_every_row_and_the_check_says_so(frame):
    folds = frame.cv.holdout().cv.kfold(within=None)
    assert None not in values(folds, "fold")
    assert folds.cv.check(group="x").failed == {"structure"}
    assert folds.cv.check(group="x", within=None).ok


def test_a_second_holdout_takes_from_the_first_ones_training_rows(frame):
    twice = frame.cv.holdout(20).cv.holdout(10, prefix="b").cv.kfold(2)
    assert where(twice, "b_set", None) == where(twice, "set", "test")
    assert len(where(twice, "fold", None)) == 30


def test_holding_out_after_folds_is_refused(frame):
    with pytest.raises(ff.FoldframeError, match="Hold out first"):
        frame.cv.kfold(prefix="a").cv.holdout()


def test_a_taken_name_is_refused_even_for_a_family(frame):
    with pytest.raises(ff.FoldframeError, match="overwrite=True"):
        frame.cv.kfold().cv.kfold(repeats=2)


def test_overwrite_replaces_a_family_whole_with_its_draws(frame):
    again = frame.cv.bootstrap(4).cv.monte_carlo(2, overwrite=True)
    assert added(frame, again) == added(frame, frame.cv.monte_carlo(2))


def test_overwrite_drops_what_was_made_inside_and_nothing_else(frame):
    chain = frame.cv.holdout().cv.nested(2, 2).cv.kfold(prefix="b").cv.rebalance(ff.bins("x", 2))
    assert list(added(frame, chain.cv.kfold(3, overwrite=True))) == ["set", "b_fold", "fold"]
    assert added(frame, chain.cv.holdout(0.5, overwrite=True)) == added(
        frame, frame.cv.holdout(0.5)
    )


def test_overwriting_a_holdout_never_leaves_folds_on_its_test_rows(frame):
    with pytest.raises(ff.FoldframeError, match="Hold out first"):
        frame.cv.holdout().cv.kfold(within=None).cv.holdout(overwrite=True)


def test_a_stray_draws_column_is_not_silently_adopted(make):
    with pytest.raises(ff.FoldframeError, match="fold_draws"):
        make({"fold_draws": [3, 1, 2, 5]}).cv.kfold(2)


def test_time_windows_inside_grouped_folds(frame):
    nested = frame.cv.grouped("g", k=3).cv.expanding("t", k=2, within="fold")
    assert list(added(frame, nested))[1:] == [f"inner_{i}_{j}" for i in range(3) for j in range(2)]
    assert nested.cv.verify("fold", group="g").cv.check("inner", time="t").ok
    for index, (train, _) in enumerate(nested.cv.frames()):
        alone = train.cv.expanding("t", k=2)
        assert values(alone, "split_1") == values(train, f"inner_{index}_1")


def test_a_holdout_inside_each_time_window(frame):
    nested = frame.cv.expanding("t", k=2).cv.holdout(ff.rows(4), time="t", within="split")
    assert where(nested, "inner_0", "test") == where(nested, "split_0", "train")[-4:]


def test_inner_columns_follow_repeats_by_column_then_label(frame):
    nested = frame.cv.kfold(3, repeats=2).cv.kfold(2, within="fold")
    assert where(nested, "inner_3", None) == where(nested, "fold_1", 0)
    # An outer training frame has lost a fold, which must not shift the pairing.
    assert all(train.cv.check(group="x").ok for train, _ in nested.cv.frames())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cv: cv.monte_carlo(10_001), "10,001 columns.*smaller n"),
        (lambda cv: cv.bootstrap(5_001), "10,002 columns"),
        (lambda cv: cv.monte_carlo(9_000), "2,700,000,000 cells"),
        (lambda cv: cv.leave_p_out(100_000), "10³⁰ columns"),
        (lambda cv: cv.leave_one_out().cv.kfold(within="fold"), "300,000 columns"),
    ],
)
def test_limits_are_refused_with_the_count(make, call, message):
    with pytest.raises(ff.LimitError, match=message):
        call(make({"x": range(300_000)}).cv)
