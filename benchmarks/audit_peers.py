"""The out-of-fold probabilities that cleanlab is usually given."""

import numpy as np
from audit_cases import scale_inputs
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import NearestNeighbors

IMAGE_COMPONENT_COUNT = 40  # boosting on all 784 pixels takes over ten times as long


def predict_by_neighbors(x, labels):
    """Return the label frequencies among each row's ten nearest other rows."""
    neighbors = NearestNeighbors(n_neighbors=10).fit(scale_inputs(x)).kneighbors(return_distance=False)
    return np.eye(labels.max() + 1)[labels[neighbors]].mean(1)


def predict_by_boosting(x, labels):
    """Return the probabilities of scikit-learn's default gradient boosting, from five folds."""
    if x.ndim > 2:
        x = PCA(IMAGE_COMPONENT_COUNT, random_state=0).fit_transform(scale_inputs(x))
    return cross_val_predict(HistGradientBoostingClassifier(random_state=0), x, labels, cv=5, method="predict_proba")
