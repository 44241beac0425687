"""Flip pairs for data that has no published ones: the classes that a clean model confuses most."""

import warnings
from functools import lru_cache

import numpy as np

from nlib._utils.hashing import create_rng
from nlib.datasets.dataset import Dataset
from nlib.datasets.splitting import assign_folds

MAX_SAMPLE_COUNT, FOLD_COUNT = 5000, 3
L2_PENALTY = 10


@lru_cache(maxsize=1)
def find_confused_pairs(data: Dataset) -> dict[int, int]:
    """Return the most confused half of the classes of `data`, each with the class that it is most confused with.

    The model is logistic regression, whose single optimum gives every machine the same pairs.
    """
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    order, class_count = create_rng("lookalikes", data.train_digest).permutation(len(data.y)), len(data.classes)
    # The same number from each class, so that a rare one is neither missed nor far outnumbered.
    class_size = max(FOLD_COUNT, MAX_SAMPLE_COUNT // class_count)
    rows = np.concatenate([order[data.y[order] == label][:class_size] for label in range(class_count)])
    x, y, soft_confusion = data.x[rows].astype(float), data.y[rows], np.zeros((class_count, class_count))
    fold_indices = assign_folds(data, rows, FOLD_COUNT)
    for fold_index in range(FOLD_COUNT):
        is_held_out = fold_indices == fold_index
        if is_held_out.any() and len(np.unique(y[~is_held_out])) > 1:
            classifier = LogisticRegression(alpha=L2_PENALTY)
            model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), classifier)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of rare classes or slow convergence
                probabilities = model.fit(x[~is_held_out], y[~is_held_out]).predict_proba(x[is_held_out])
            np.add.at(soft_confusion, np.ix_(y[is_held_out], model.classes_), probabilities)
    soft_confusion /= np.bincount(y, minlength=class_count).clip(min=1)[:, None]
    np.fill_diagonal(soft_confusion, -1)
    most_confused = np.argsort(-soft_confusion.max(1), stable=True)[: (class_count + 1) // 2]
    return {int(label): int(soft_confusion[label].argmax()) for label in sorted(most_confused)}
