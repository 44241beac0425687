"""Clean-label accuracy with default settings, against a tuned scikit-learn MLP on the same test rows."""

import warnings

import numpy as np
from joblib import Parallel, delayed
from sklearn import datasets
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import nlib
from nlib.datasets.splitting import split_rows
from nlib.statistics.intervals import estimate_mean

PARAM_GRID = {"scale": [StandardScaler(), MinMaxScaler()], "mlp__alpha": [1e-4, 0.1, 1]}
REPEAT_COUNTS = {"iris": 10, "wine": 10, "breast_cancer": 10, "digits": 5, "dna": 5}


def score_tuned_mlp(data, repeat):
    """Return the test accuracy of a grid-searched MLP on nlib's split of `data` for `repeat`."""
    warnings.simplefilter("ignore")
    train, val, test = split_rows(data, 0, repeat, 0.1)
    rows, x = np.concatenate([train, val]), data.x.astype(np.float32)  # it trains on the validation rows too
    mlp = MLPClassifier(learning_rate_init=0.005, max_iter=300, random_state=repeat)
    search = GridSearchCV(Pipeline([("scale", None), ("mlp", mlp)]), PARAM_GRID, cv=3).fit(x[rows], data.y[rows])
    return search.score(x[test], data.y[test])


if __name__ == "__main__":
    for name, repeats in REPEAT_COUNTS.items():
        data = nlib.load("dna" if name == "dna" else getattr(datasets, f"load_{name}")(return_X_y=True))
        nlib_accuracies = 100 * nlib.study(data, rates=0, repeats=repeats, progress=False).test_accuracy
        mlp_accuracies = 100 * np.array(
            Parallel(-1)(delayed(score_tuned_mlp)(data, repeat) for repeat in range(repeats))
        )
        difference = estimate_mean(nlib_accuracies - mlp_accuracies)
        print(f"{name}: {nlib_accuracies.mean():.1f} against {mlp_accuracies.mean():.1f}; difference {difference}")
