import random
from collections import Counter

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold

import foldframe as ff
from tests import oracles
from tests.support import added, dataset, from_counts, pairs, partition, quietly, take, values

BALANCE_TABLES = [
    ("COUNT/medpar", "provnum", "died"),
    ("medicaldata/covid_testing", "clinic_name", "result"),
    ("survival/cgd", "center", "status"),
    ("survival/pbcseq", "id", "status"),
    ("mlmRev/guImmun", "comm", "immun"),
]


def class_counts(frame, by="y"):
    return Counter(zip(values(frame, "fold"), values(frame, by), strict=True))


@pytest.mark.parametrize("n", [5, 23, 20_003])
def test_folds_differ_in_size_by_at_most_one(make, n):
    sizes = Counter(values(make({"x": range(n)}).cv.kfold(5), "fold"))
    assert sorted(sizes) == [0, 1, 2, 3, 4]
    assert max(sizes.values()) - min(sizes.values()) <= 1


def test_unshuffled_folds_equal_scikit_learns(make):
    expected = [(a.tolist(), b.tolist()) for a, b in KFold(4).split(range(23))]
    assert pairs(make({"x": range(23)}).cv.kfold(4, shuffle=False)) == expected


def test_seed_and_column_name_each_change_the_folds(make):
    frame = make({"x": range(60)})
    first = values(frame.cv.kfold(), "fold")
    assert first == values(frame.cv.kfold(seed=0), "fold")
    assert first != values(frame.cv.kfold(seed=1), "fold")
    assert first != values(frame.cv.kfold(prefix="a"), "a_fold")


def test_as_many_groups_as_folds_leaves_none_empty(make):
    with pytest.warns(ff.BalanceWarning):
        folds = make(from_counts([[2, 2], [1, 0], [0, 2], [0, 2]])).cv.grouped("g", 4, stratify="y")
    assert partition(values(folds, "fold")) == partition(values(folds, "g"))


def test_the_balanced_split_that_a_greedy_pass_misses(make):
    folds = make(from_counts([[0, 1], [1, 0], [1, 2], [0, 1]])).cv.grouped("g", 2, stratify="y")
    assert class_counts(folds) == {(0, "c0"): 1, (0, "c1"): 2, (1, "c0"): 1, (1, "c1"): 2}


@pytest.mark.parametrize("seed", range(8))
def test_large_groups_are_parted_for_any_seed(make, seed):
    folds = make(from_counts([[10], [10], [1], [1]])).cv.grouped("g", k=2, seed=seed)
    assert Counter(values(folds, "fold")) == {0: 11, 1: 11}


def test_too_few_groups_gives_both_numbers(make):
    with pytest.raises(ff.FoldframeError, match=r"k=3.*only 2"):
        make({"g": list("aabb")}).cv.grouped("g", k=3)


@pytest.mark.parametrize(("name", "group", "target"), BALANCE_TABLES)
def test_real_tables_are_never_worse_balanced_than_by_scikit_learn(make, name, group, target):
    data = dataset(name, group, target)
    groups, classes = np.array(data[group]), np.array(data[target])
    for peer, stratify in ((StratifiedGroupKFold(5), target), (GroupKFold(5), None)):
        theirs = np.empty(len(groups), int)
        for fold, (_, valid) in enumerate(peer.split(groups, classes, groups)):
            theirs[valid] = fold
        with quietly():
            ours = values(make(data).cv.grouped(group, stratify=stratify), "fold")
        labels = classes.tolist() if stratify else [0] * len(groups)
        assert oracles.imbalance(ours, labels, 5) <= oracles.imbalance(theirs, labels, 5) + 1e-12
        assert not oracles.crossing_rows(ours, groups.tolist())


def test_a_dominant_group_is_named_in_a_warning_that_points_at_the_caller(make):
    frame = make(dataset("medicaldata/covid_testing", "clinic_name"))
    with pytest.warns(ff.BalanceWarning, match="'clinical lab' holds 48%") as caught:
        frame.cv.grouped("clinic_name")
    assert caught[0].filename == __file__


def test_a_class_in_too_few_groups_is_named(make):
    with pytest.warns(ff.BalanceWarning, match=r"'c1' of 'y'.*only 1 group"):
        make(from_counts([[44, 6]] + [[50, 0]] * 5)).cv.grouped("g", 3, stratify="y")


def test_each_fold_gets_one_of_three_positives(make):
    folds = make({"y": [0] * 57 + [1] * 3}).cv.stratified("y", k=3)
    assert sorted(values(folds, "fold")[57:]) == [0, 1, 2]
    assert set(Counter(values(folds, "fold")).values()) == {20}


def test_a_class_with_fewer_rows_than_folds_warns(make):
    with pytest.warns(ff.BalanceWarning, match="'rare' has 2"):
        make({"y": ["common"] * 20 + ["rare"] * 2}).cv.stratified("y")


def test_a_missing_label_is_a_class_and_case_matters(make):
    folds = make({"y": ["a", "A", None] * 4}).cv.stratified("y", k=4)
    assert set(class_counts(folds).values()) == {1}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "target", [[0.1, 0.2, 0.3, 0.4, 5.5, 6.5, 70.5, 80.5], [1, 2, 3, 4, 55, 65, 705, 805]]
)
def test_a_numeric_target_parts_each_neighbouring_pair(make, target, seed):
    folds = values(make({"y": target}).cv.stratified("y", k=2, seed=seed), "fold")
    assert all(folds[row] != folds[row + 1] for row in range(0, 8, 2))


@pytest.mark.parametrize("n", [53, 104, 517, 1003])
def test_numeric_folds_pass_their_own_check(make, n):
    target = np.random.default_rng(n).lognormal(size=n)
    target[:7] = np.nan
    for seed in range(5):
        assert make({"y": target}).cv.stratified("y", seed=seed).cv.check(stratify="y").ok


def test_bins_keep_a_common_value_whole(make):
    folds = make({"y": [0.0] * 90 + [n + 0.5 for n in range(10)]}).cv.stratified(ff.bins("y", 4))
    assert Counter(values(folds, "fold")[90:]) == dict.fromkeys(range(5), 2)


def test_exact_makes_numbers_classes(make):
    frame = make({"y": [0.5, 1.5, 2.5] * 10}).cv.kfold(2)
    assert "y=1.5" in frame.cv.summary(stratify=ff.exact("y")).columns


@pytest.mark.parametrize("seed", range(5))
def test_each_listed_target_is_balanced(make, seed):
    frame = make({"a": [0, 0, 1, 1] * 2, "b": [0, 1, 0, 1] * 2})
    folds = frame.cv.stratified(["a", "b"], k=2, seed=seed)
    assert set(class_counts(folds, "a").values()) == set(class_counts(folds, "b").values()) == {2}


def test_many_rare_labels_are_balanced_together(make):
    rng = np.random.default_rng(0)
    labels = {f"y{i}": (rng.random(3000) < 0.02 + i / 50).astype(int) for i in range(12)}
    folds = make(labels).cv.stratified(list(labels))
    for name in labels:
        ones = [class_counts(folds, name)[fold, 1] for fold in range(5)]
        assert max(ones) - min(ones) <= 2


def test_a_list_of_groups_keeps_linked_rows_together(make):
    frame = make({"patient": list("aabcdeef"), "device": [1, 2, 2, 3, 4, 5, 6, 6]})
    folds = values(frame.cv.grouped(["patient", "device"], k=2), "fold")
    assert len(set(folds[:3])) == len(set(folds[5:])) == 1
    assert Counter(folds) == {0: 4, 1: 4}


def test_keys_that_link_every_row_point_to_the_alternatives(make):
    with pytest.raises(ff.FoldframeError, match=r"all rows are linked.*crossed.*combined"):
        make(dataset("lme4/InstEval", "s", "d")).cv.grouped(["s", "d"])


def test_combined_finds_ids_that_restart_at_each_centre(make):
    frame = make(dataset("geepack/respiratory", "center", "id"))
    assert len(set(values(frame.cv.leave_one_out(ff.combined("center", "id")), "fold"))) == 111


def test_grouped_folds_do_not_depend_on_row_order(make):
    frame = make(dataset("COUNT/medpar", "provnum", "died", "los"))
    order = random.Random(0).sample(range(len(frame)), len(frame))
    for stratify in (None, "died", ff.bins("los", 4)):
        folds = values(frame.cv.grouped("provnum", stratify=stratify), "fold")
        shuffled = values(take(frame, order).cv.grouped("provnum", stratify=stratify), "fold")
        assert shuffled == [folds[row] for row in order]


def test_repeats_of_few_groups_are_the_best_different_partitions(make):
    counts = [[1, n] for n in range(1, 7)]
    frame = make(from_counts(counts))
    repeats = added(frame, frame.cv.grouped("g", k=2, stratify="y", repeats=3))
    assert list(repeats) == ["fold_0", "fold_1", "fold_2"]
    assert len(set(map(partition, repeats.values()))) == 3
    assert all(oracles.imbalance(f, values(frame, "y"), 2) < 0.034 for f in repeats.values())


@pytest.mark.parametrize("options", [{}, {"group": "g"}, {"group": "g", "balance": "groups"}])
def test_repeats_use_every_partition_and_then_refuse(make, options):
    frame = make({"g": range(4)})
    assert (
        len(set(map(partition, added(frame, frame.cv.kfold(2, repeats=3, **options)).values())))
        == 3
    )
    with pytest.raises(ff.FoldframeError, match="allow only 3"):
        frame.cv.kfold(2, repeats=4, **options)


def test_repeats_of_many_groups_are_distinct_and_balanced(make):
    frame = make(dataset("COUNT/medpar", "provnum", "died"))
    repeats = added(frame, frame.cv.grouped("provnum", stratify="died", repeats=6)).values()
    assert len(set(map(partition, repeats))) == 6
    assert max(oracles.imbalance(f, values(frame, "died"), 5) for f in repeats) < 0.005


def test_balance_groups_deals_equal_numbers_of_groups(make):
    folds = make(from_counts([[50]] + [[1]] * 8)).cv.grouped("g", k=3, balance="groups")
    assert Counter(fold for fold, _ in class_counts(folds, "g")) == {0: 3, 1: 3, 2: 3}


def test_nested_equals_two_kfolds(make):
    frame = make(dataset("COUNT/medpar", "provnum", "died")).cv.holdout(group="provnum")
    keys = {"group": "provnum", "stratify": "died"}
    chained = frame.cv.kfold(3, **keys).cv.kfold(2, within="fold", **keys)
    assert added(frame, frame.cv.nested(3, 2, **keys)) == added(frame, chained)
    assert chained.cv.check(group="provnum").ok
    for index in range(3):
        unused = [fold in (index, None) for fold in values(chained, "fold")]
        assert [label is None for label in values(chained, f"inner_{index}")] == unused


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 1}, "k=1 must be a whole number, 2 or more"),
        ({"k": 2.5}, "k=2.5"),
        ({"k": 9}, "k=9.*only 8"),
        ({"group": "hospitl"}, "Did you mean 'hospital'"),
        ({"group": []}, "empty"),
        ({"group": "nested"}, "lists"),
        ({"stratify": ff.bins("nested")}, "lists"),
        ({"group": ff.bins("x", 2)}, "only for stratify"),
        ({"stratify": ff.bins("hospital", 2)}, "needs numbers"),
        ({"balance": "groups"}, "needs group="),
        ({"balance": "row"}, "Did you mean 'rows'"),
        ({"shuffle": False, "group": "x"}, "shuffle=False"),
        ({"shuffle": False, "repeats": 2}, "shuffle=False"),
        ({"shuffle": False, "seed": 3}, "shuffle=False"),
        ({"random_state": 3}, "seed="),
        ({"missing": "skip"}, "this call has none"),
        ({"prefix": ""}, "prefix"),
    ],
)
def test_bad_arguments_name_the_cause(make, arguments, message):
    frame = make({"x": range(8), "hospital": list("aabbccdd"), "nested": [[1, 2]] * 8})
    with pytest.raises(ff.FoldframeError, match=message):
        frame.cv.kfold(**{"k": 2, **arguments})


def test_an_empty_frame_is_refused(make):
    with pytest.raises(ff.FoldframeError, match="no rows"):
        make({"x": []}).cv.kfold()


def lumpy(extra):
    """Five classes, each with a group of six rows and four of one."""
    counts = [[size * (c == own) for c in range(5)] for own in range(5) for size in (6, 1, 1, 1, 1)]
    return from_counts([*counts, *extra])


@pytest.mark.parametrize("seed", range(4))
def test_folds_are_even_in_size_where_that_costs_the_classes_little_or_nothing(make, seed):
    sizes = Counter(values(make(lumpy([])).cv.grouped("g", stratify="y", seed=seed), "fold"))
    assert list(sizes.values()) == [10] * 5
    assert (
        values(make(lumpy([])).cv.holdout(group="g", stratify="y", seed=seed), "set").count("test")
        == 10
    )
    # These small groups fit best beside no large one.
    nearly = make(lumpy([[1, 1, 0, 0, 0], [0, 0, 1, 1, 0], [0, 1, 0, 0, 1], [1, 1, 1, 1, 1]]))
    sizes = Counter(values(nearly.cv.grouped("g", stratify="y", seed=seed), "fold"))
    assert max(sizes.values()) <= 15
