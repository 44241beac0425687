"""Copies of a row, and the rows of a group, never fall on both sides of a split."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier

import nlib
from nlib.datasets.duplicates import find_copies
from nlib.datasets.splitting import assign_folds, split_rows
from nlib.exceptions import InvalidDataError, InvalidParameterError
from nlib.selection import folds
from nlib.selection.nested import nested
from tests.helpers import join_notes

STUDY_OPTIONS = {"rates": 0, "repeats": 5, "progress": False}
INDEPENDENT_ROWS = {
    "3 bits": lambda rng: rng.integers(2, size=(400, 3)),
    "10 bits": lambda rng: rng.integers(2, size=(400, 10)),
    "redundant bits": lambda rng: np.tile(rng.integers(2, size=(400, 3)), 10),
    "one-hot factors": lambda rng: np.eye(3)[rng.integers(3, size=(400, 5))].reshape(400, -1),
    "one factor of 60 levels": lambda rng: np.eye(60)[rng.integers(60, size=1000)],
    "age and sex": lambda rng: np.c_[rng.integers(18, 80, 2000), rng.integers(2, size=2000)],
    "a rounded value": lambda rng: rng.normal(size=(1000, 1)).round(1),
}
DISTINCT_ROWS = {
    "one continuous column": lambda rng: rng.normal(size=(60, 1)),
    "few rows": lambda rng: rng.normal(size=(12, 5)),
    "rounded values": lambda rng: rng.normal(size=(30, 6)).round(1),
    "20 bits": lambda rng: rng.integers(2, size=(60, 20)),
    "empty cells": lambda rng: np.where(rng.random((60, 8)) < 0.2, np.nan, rng.normal(size=(60, 8))),
    "images": lambda rng: rng.integers(256, size=(60, 16), dtype=np.uint8),
}


@pytest.fixture(scope="module")
def copies():
    """60 rows of noise with random labels, each three times."""
    rng = np.random.default_rng(0)
    return np.tile(rng.normal(size=(60, 10)), (3, 1)), np.tile(rng.integers(2, size=60), 3)


@pytest.mark.parametrize("name", INDEPENDENT_ROWS)
def test_independent_rows_that_coincide_are_not_copies(name):
    assert all(find_copies(INDEPENDENT_ROWS[name](np.random.default_rng(seed)) * 1.0) is None for seed in range(5))


@pytest.mark.parametrize("name", DISTINCT_ROWS)
@pytest.mark.parametrize("copy_count", [2, 3, 20])
def test_repeated_rows_are_copies(name, copy_count):
    rows = DISTINCT_ROWS[name](np.random.default_rng(copy_count))
    assert find_copies(rows) is None
    assert find_copies(np.tile(rows, (copy_count, 1))).tolist() == list(range(len(rows))) * copy_count


@pytest.mark.slow
def test_copies_with_random_labels_score_chance_in_a_study(copies):
    runs = nlib.study(copies, 100, classifiers=KNeighborsClassifier(1), max_epochs=60, **STUDY_OPTIONS)
    assert runs.groupby("model").test_accuracy.mean().between(0.3, 0.7).all()


@pytest.mark.slow
def test_copies_with_random_labels_score_chance_in_the_selector(copies):
    selector = nlib.FeatureScoreSelector(sizes=[10], repeats=1, random_state=0)
    assert selector.fit(*copies).subset_errors_.mean() > 0.3
    assert nested(selector.set_params(n_features_to_select=10), *copies, cv=3).reduced.mean() > 0.3


def test_a_function_of_three_bits_is_still_learnt():
    x = np.random.default_rng(0).integers(2, size=(400, 3))
    assert nlib.study((x, x[:, 0] ^ x[:, 1]), **STUDY_OPTIONS | {"repeats": 1}).test_accuracy[0] == 1


@pytest.mark.parametrize("seed", range(10))
def test_no_split_divides_a_group_or_a_copy(seed):
    rng = np.random.default_rng(seed)
    originals = np.r_[np.arange(200), rng.integers(200, size=10)]
    x, y = rng.normal(size=(200, 4))[originals], rng.integers(3, size=210)
    groups = rng.zipf(1.1, 210) % 60
    data, rows = nlib.load((x, y), groups=groups), np.arange(210)
    partitions = [split_rows(data, seed, 0, 0.1), [rows[assign_folds(data, rows, 3) == fold] for fold in range(3)]]
    assert sorted(np.concatenate(partitions[0])) == rows.tolist()
    partitions += folds.create_splits(4, x, y, groups, seed)
    for index_sets in partitions:
        for identity in (originals, groups):
            assert sum(len(set(identity[indices])) for indices in index_sets) == len(set(identity))


@pytest.mark.parametrize("cv", [KFold(3), LeaveOneOut()])
def test_custom_splitter_excludes_copies_of_test_rows_from_training(copies, cv):
    x, y = np.repeat(copies[0][:20], 2, axis=0), np.repeat(copies[1][:20], 2)
    for train, test in folds.create_splits(cv, x, y, None, 0):
        assert set(train // 2) == set(range(20)) - set(test // 2)


def test_grouped_splits_stay_stratified():
    y = np.repeat([0, 1], [270, 30])
    data = nlib.load((np.random.default_rng(0).normal(size=(300, 2)), y), groups=np.arange(300) // 3)
    assert all(np.bincount(y[split_rows(data, 0, repeat, 0.1)[2]]).tolist() == [54, 6] for repeat in range(5))


@pytest.mark.parametrize("groups_per_class", [2, 3, 5])
def test_every_class_trains_however_few_groups_it_has(groups_per_class):
    groups = np.arange(6 * groups_per_class).repeat(10)
    data = nlib.load((np.random.default_rng(0).normal(size=(len(groups), 2)), groups % 6), groups=groups)
    for repeat in range(20):
        train, val, test = (len(set(data.y[rows])) for rows in split_rows(data, 0, repeat, 0.1))
        assert (train, val, test) == (6, 6 if groups_per_class == 5 else val, 6 if groups_per_class > 2 else 1)


def test_a_group_column_removes_the_leak_and_is_suggested():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(80), 4)
    frame = pd.DataFrame(rng.normal(size=(80, 6))[patients] + rng.normal(0, 0.05, (320, 6))).add_prefix("x")
    frame = frame.assign(patient_id=patients, kind=rng.integers(2, size=80)[patients])
    ungrouped, grouped = nlib.load(frame, "kind"), nlib.load(frame, "kind", groups="patient_id")
    assert "Values repeat in 'patient_id'" in join_notes(ungrouped) and "80 groups" in join_notes(grouped)
    ungrouped_runs, grouped_runs = (
        nlib.study(data, None, classifiers=KNeighborsClassifier(1), **STUDY_OPTIONS) for data in (ungrouped, grouped)
    )
    assert ungrouped_runs.test_accuracy.mean() > 0.95 and grouped_runs.test_accuracy.mean() < 0.7
    assert not set(ungrouped_runs.key) & set(grouped_runs.key)


def test_test_rows_that_copy_training_rows_are_not_scored(copies):
    x, y = (array[:60] for array in copies)
    data = nlib.load((x[:40], y[:40]), test=(x[30:], y[30:]))
    assert np.sum(nlib.train(data, 4, max_epochs=1).result["confusion"]) == 20
    with pytest.raises(InvalidDataError, match="60 test rows"):
        nlib.study(nlib.load((x, y), test=(x, y)))


@pytest.mark.parametrize(("train_spelling", "test_spelling"), [("bob", "Bob"), ("7", "7.0")])
def test_test_rows_of_a_training_group_are_not_scored(load_text, train_spelling, test_spelling):
    data = load_text(
        f"x,who,kind / 1,ann,a / 2,{train_spelling},b / 3,,a",
        test=f"x,who,kind / 4,{test_spelling},b / 5,eve,a",
        groups="who",
    )
    assert data.leaked_test_mask.tolist() == [True, False] and data.excluded_rows["no group"].tolist() == [4]


@pytest.mark.parametrize(
    ("groups", "error_class", "pattern"),
    [([0, 1], InvalidParameterError, "groups.* 180 "), (np.arange(180) % 2, InvalidDataError, "2 groups")],
)
def test_unusable_groups_are_rejected(copies, groups, error_class, pattern):
    with pytest.raises(error_class, match=pattern):
        nlib.study(nlib.load(copies, groups=groups))


def test_splits_are_disjoint_stratified_and_differ_by_repeat(table):
    train, val, test = split_rows(table, 0, 0, 0.1)
    assert sorted([*train, *val, *test]) == list(range(500))
    assert np.bincount(table.y[test]).tolist() == np.round(0.2 * np.bincount(table.y)).tolist()
    assert set(test) != set(split_rows(table, 0, 1, 0.1)[2])
    assert [len(rows) for rows in split_rows(nlib.load("mnist"), 0, 0, 0.1)] == [54_000, 6_000, 0]
