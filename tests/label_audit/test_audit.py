"""`nlib.audit_labels`, on cases whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_blobs

import nlib
from nlib import noise
from nlib.exceptions import InvalidDataError
from nlib.label_audit import ensemble

CENTERS = [[0, 0], [9, 0], [0, 9]]


def run_audit(x, labels, **options):
    return nlib.audit_labels(nlib.load((x, labels), **options), progress=False)


def compute_f1(is_issue, is_wrong):
    return 2 * (is_issue & is_wrong).sum() / (is_issue.sum() + is_wrong.sum())


def assert_interval_covers(audit, rate):
    assert audit.noise_rate_interval[0] <= rate <= audit.noise_rate_interval[1]


@pytest.mark.parametrize("seed", range(4))
def test_separated_classes_give_the_wrong_rows_their_classes_and_the_matrix(seed):
    x, y = make_blobs(900, centers=CENTERS, random_state=seed)
    matrix = [noise.uniform(3, 0.3), noise.flip(3, {0: 1}, 0.35), noise.structured(3, 0.1), noise.uniform(3, 0.02)][
        seed
    ]
    labels = noise.corrupt(y, matrix, seed)
    audit, is_wrong = run_audit(x, labels), labels != y
    assert compute_f1(audit.samples.is_issue, is_wrong) > 0.95
    assert (audit.samples.suggested_label == y).mean() > 0.99
    assert audit.noise_rate == pytest.approx(is_wrong.mean(), abs=0.015)
    assert_interval_covers(audit, is_wrong.mean())
    np.testing.assert_allclose(audit.transition_matrix, pd.crosstab(y, labels, normalize="index"), atol=0.03)


@pytest.mark.parametrize("row_count", [40, 1000])
@pytest.mark.parametrize("wrong_count", [0, 1, 3])
def test_a_few_wrong_labels_rank_first_and_no_right_one_is_flagged(row_count, wrong_count):
    x, labels = make_blobs(row_count, centers=CENTERS[:2], random_state=0)
    wrong_rows = set(range(3, 3 + wrong_count))
    labels[list(wrong_rows)] ^= 1
    audit = run_audit(x, labels)
    assert set(audit.samples.nlargest(wrong_count, "error_probability").row) == wrong_rows
    assert set(audit.issues.row) <= wrong_rows and len(audit.issues) >= wrong_count - 1  # row 3 is an outlier


def test_the_audit_beats_cleanlab_with_nearest_neighbors():
    from cleanlab.filter import find_label_issues
    from sklearn.neighbors import NearestNeighbors

    x, y = (values[:900] for values in load_digits(return_X_y=True))
    labels = noise.corrupt(y, noise.flip(10, {2: 7, 3: 8, 5: 6, 6: 5}, 0.25))
    neighbors = NearestNeighbors(n_neighbors=10).fit(x).kneighbors(return_distance=False)
    peer_f1 = compute_f1(find_label_issues(labels, np.eye(10)[labels[neighbors]].mean(1), n_jobs=1), labels != y)
    assert 1 - compute_f1(run_audit(x, labels).samples.is_issue, labels != y) < (1 - peer_f1) / 2


def test_images_are_audited_through_their_edges(digits):
    x, y = digits.x[:600].reshape(-1, 28, 28), digits.y[:600]
    labels = noise.corrupt(y, noise.uniform(10, 0.2))
    as_images, as_table = (run_audit(inputs, labels).samples.is_issue for inputs in (x, x.reshape(600, -1)))
    assert compute_f1(as_images, labels != y) > max(0.9, compute_f1(as_table, labels != y))


@pytest.mark.parametrize("kind", ["shifted", "discrete", "random", "wide"])
def test_the_interval_is_wide_where_overlap_and_noise_look_alike(kind):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200 if kind == "wide" else 1000)
    x = rng.normal(size=(len(y), 500 if kind == "wide" else 3))
    if kind == "shifted":
        x[:, 0] += y
    elif kind == "discrete":
        x = np.c_[y ^ (rng.random(len(y)) < 0.2), x[:, 1:] > 0]
    audit = run_audit(x, y)
    assert audit.noise_rate_interval[0] == 0 and audit.noise_rate_interval[1] > 0.15
    assert (audit.coincident_fraction == 1) == (kind == "discrete")
    assert kind in ("shifted", "discrete") or (audit.unaudited_classes == (0, 1) and audit.issues.empty)


@pytest.mark.parametrize("seed", range(3))
def test_two_classes_with_the_same_inputs_are_not_proven_to_be_noise(seed):
    x, y = make_blobs(600, centers=[[0, 0], [9, 0], [9, 0]], random_state=seed)
    audit = run_audit(x, y)
    assert audit.noise_rate_interval[0] == 0 and audit.samples.is_issue.groupby(y).mean().max() < 0.9


@pytest.mark.parametrize("spread", [0, 0.001])
def test_rows_with_equal_inputs_do_not_invert_the_estimate(spread):
    rng, y = np.random.default_rng(0), np.arange(900) % 3
    labels = noise.corrupt(y, noise.uniform(3, 0.2))
    audit = run_audit((rng.normal(size=(900, 3)) + 3 * np.eye(3)[y] > 1.5) + spread * rng.normal(size=(900, 3)), labels)
    assert audit.noise_rate == pytest.approx(0.2, abs=0.07) and compute_f1(audit.samples.is_issue, labels != y) > 0.75


@pytest.mark.parametrize("seed", range(3))
def test_labels_of_few_groups_are_not_predicted_through_chance_correlations(seed):
    rng, groups = np.random.default_rng(seed), np.arange(400) // 10
    x = rng.normal(size=(40, 100))[groups] + 0.3 * rng.normal(size=(400, 100))
    assert run_audit(x, groups % 2, groups=groups).noise_rate_interval == (0, 1)


@pytest.mark.parametrize("seed", range(4))
def test_the_interval_covers_the_rate_of_groups_that_are_wrong_as_a_whole(seed):
    rng, groups, y = np.random.default_rng(seed), np.arange(400) // 10, np.arange(40) % 2
    centers, labels = rng.normal(size=(40, 100)) + 1.5 * np.outer(y, np.arange(100) < 10), y ^ (rng.random(40) < 0.2)
    audit = run_audit(centers[groups] + 0.3 * rng.normal(size=(400, 100)), labels[groups], groups=groups)
    assert_interval_covers(audit, np.mean(labels != y))


def test_a_gap_between_two_classes_gives_a_narrow_interval():
    x, y = make_blobs(600, centers=CENTERS[:2], random_state=0)
    labels = noise.corrupt(y, noise.uniform(2, 0.2))
    np.testing.assert_allclose(run_audit(x, labels).noise_rate_interval, np.mean(labels != y), atol=0.03)


@pytest.mark.parametrize("size", [1, 9, 30])
def test_a_rare_class_inside_another_is_not_flagged_wholesale(size):
    x, y = make_blobs(900, centers=CENTERS, random_state=0)
    labels = noise.corrupt(y, noise.uniform(3, 0.1))
    labels[np.flatnonzero(y == 0)[:size]] = 3
    audit = run_audit(x, labels)
    assert audit.samples.is_issue[labels == 3].sum() <= (size // 2 if size >= 10 else 0)
    assert size >= 10 or audit.unaudited_classes == (3,)
    assert compute_f1(audit.samples.is_issue[labels < 3], (labels != y)[labels < 3]) > 0.95


@pytest.mark.parametrize("max_fit_row_count", [10_000, 500])
@pytest.mark.parametrize("spread", [0, 0.01])
def test_copies_and_groups_do_not_vouch_for_each_other(monkeypatch, spread, max_fit_row_count):
    monkeypatch.setattr(ensemble, "MAX_FIT_ROW_COUNT", max_fit_row_count)
    x, y = make_blobs(150, 6, centers=8 * np.eye(3, 6), random_state=0)
    labels, rows = noise.corrupt(y, noise.uniform(3, 0.2)), np.arange(900) % 150
    near_copies = x[rows] + spread * np.random.default_rng(0).normal(size=(900, 6))
    audit = run_audit(near_copies, labels[rows], groups=rows if spread else None)
    assert compute_f1(audit.samples.is_issue, (labels != y)[rows]) > 0.85 and audit.conflicting_copies.empty


def test_rows_are_numbered_as_in_the_file_and_conflicting_copies_are_listed(load_text):
    x, y = make_blobs(60, centers=CENTERS[:2], random_state=0)
    lines = [f"{a:.4f},{b:.4f},{['cat', 'dog'][label]}" for (a, b), label in zip(x, y, strict=True)]
    wrong_copy = lines[0][:-3] + ["dog", "cat"][y[0]]
    data = load_text(
        " / ".join(["a,b,kind", *lines[:50], "1,1,", wrong_copy]), test=" / ".join(["a,b,kind", *lines[50:]])
    )
    audit = nlib.audit_labels(data, progress=False)
    assert audit.samples.row.tolist() == [*range(2, 52), 53] and audit.conflicting_copies.row.tolist() == [2, 53]
    assert audit.issues[["row", "suggested_label"]].to_numpy().tolist() == [[53, lines[0][-3:]]]
    with_test = nlib.audit_labels(data, include_test=True, progress=False).samples
    assert with_test.row[with_test.is_test].tolist() == list(range(2, 12))


def test_the_seed_decides_the_result(table):
    first, same, other = (nlib.audit_labels(table, seed=seed, progress=False).samples for seed in (0, 0, 1))
    assert first.equals(same) and not first.equals(other)


def test_unsuitable_data_is_refused():
    x, y = make_blobs(60, centers=2, random_state=0)
    with pytest.raises(InvalidDataError, match="groups"):
        run_audit(x, y, groups=np.arange(60) % 2)
    with pytest.raises(InvalidDataError, match="continuous"):
        run_audit(x, x[:, 0])


def test_the_audit_filter_removes_the_wrong_training_labels():
    data = nlib.load(make_blobs(600, centers=CENTERS, random_state=0))
    removed_rows = nlib.train(data, 8, rate=0.3, remedy="audit", max_epochs=1).result["removed_rows"]
    labels = nlib.labels(data, rate=0.3).query("part == 'train'")
    assert compute_f1(labels.row.isin(removed_rows), labels.changed) > 0.95
