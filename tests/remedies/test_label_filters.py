"""Label filters: what they get, what they remove, and how the results report it."""

import numpy as np
import pytest
import torch

import nlib
from tests.helpers import build_trainer


@pytest.mark.slow
def test_cleanlab_excludes_mislabeled_samples_with_high_precision_and_recall(blobs):
    unfiltered, filtered = (
        build_trainer(blobs, [0.2], hidden=16, batch_size=32, remedy=remedy) for remedy in ("none", "cleanlab")
    )
    is_mislabeled = unfiltered.backend.state.targets.labels[0].numpy() != blobs.y[unfiltered.split.train]
    is_excluded = filtered.backend.state.targets.labels[0].numpy() < 0
    assert is_mislabeled[is_excluded].mean() > 0.95 and is_excluded[is_mislabeled].mean() > 0.8


def remove_first_class(context):
    return context.labels == 0


def create_linear(input_shape, class_count):
    return torch.nn.Linear(input_shape[0], class_count)


def test_removed_rows_are_in_the_result_and_the_store_and_are_not_trained_on(blobs, tmp_path):
    remedy = nlib.Remedy("filtered", label_filter=remove_first_class)
    settings = {"modules": create_linear, "rates": 0.2, "repeats": 1, "max_epochs": 8, "learning_rate": 0.05}
    trained, stored = (
        nlib.study(blobs, 8, remedy=[remedy, "none"], store=tmp_path, progress=False, **settings) for _ in range(2)
    )
    expected_rows = nlib.labels(blobs, rate=0.2).query("part == 'train' and label == 0").row.tolist()
    for runs in (trained, stored, nlib.Store(tmp_path).frame()):
        filtered = runs[runs.remedy == "filtered"]
        assert filtered.removed_rows.tolist() == [expected_rows] * 2 and runs.removed_rows.isna().sum() == 2
        assert not any(np.array(confusion)[:, 0].any() for confusion in filtered.confusion)


def test_a_filter_gets_out_of_fold_probabilities_in_the_order_of_its_samples(blobs):
    def remove_disagreements(context):
        np.testing.assert_allclose(np.corrcoef(context.x[:, 0], blobs.x[context.rows, 0]), 1)
        return context.compute_probabilities(2).argmax(1) != context.labels

    remedy = nlib.Remedy("r", label_filter=remove_disagreements, sample_selector=nlib.remedies.CoTeaching())
    removed_rows = nlib.train(blobs, 16, rate=0.2, remedy=remedy, max_epochs=5, learning_rate=0.01).result[
        "removed_rows"
    ]
    labels = nlib.labels(blobs, rate=0.2).query("part == 'train'")
    assert (labels.row.isin(removed_rows) == labels.changed).mean() > 0.98
