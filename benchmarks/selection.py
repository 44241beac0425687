"""Compare the default selector with other rankers, on the same data sets, splits and seeds.

    python benchmarks/selection.py [TASK ...] [--rankers NAME ...] [--seeds FIRST STOP]

Every ranker runs on one thread and is timed in CPU seconds. Finished runs are cached in scratch/, so the
benchmark resumes; the selector's runs are repeated once its source changes.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed, parallel_config
from rankers import RANKERS, SIMPLE_PEERS, has_classes
from real_tables import TABLES, split_table
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler, label_binarize
from sklearn.svm import SVC, SVR
from synthetic_tables import FAMILIES, generate_table

from nlib._utils.paths import ROOT_DIRECTORY
from nlib.statistics.intervals import estimate_mean

CACHE = Memory(ROOT_DIRECTORY / "scratch/selection-benchmark", verbose=0)


def compute_downstream_errors(x, x_test, y, y_test, seed):
    """Return the test errors (%) of a linear model, an SVM and extra trees, trained on `x` and `y` with `seed`.

    For classes: 1 - AUC, one-vs-rest. Otherwise: the absolute error, relative to that of the median.
    """
    scaler = StandardScaler().fit(x)
    x, x_test = scaler.transform(x), scaler.transform(x_test)
    if has_classes(y):
        scores = [model.fit(x, y).decision_function(x_test) for model in (LogisticRegression(max_iter=1000), SVC())]
        probabilities = ExtraTreesClassifier(random_state=seed).fit(x, y).predict_proba(x_test)
        scores.append(probabilities[:, 1] if scores[0].ndim == 1 else probabilities)
        one_hot = label_binarize(y_test, classes=np.unique(y))
        return [100 * (1 - roc_auc_score(one_hot, model_scores)) for model_scores in scores]
    y, y_test = ((values - np.median(y)) / y.std() for values in (y, y_test))
    models = RidgeCV(np.logspace(-6, 4, 21)), SVR(), ExtraTreesRegressor(random_state=seed)
    return [100 * np.abs(model.fit(x, y).predict(x_test) - y_test).mean() / np.abs(y_test).mean() for model in models]


def evaluate_ranker(task, score_inputs, seed):
    """Return the error and the seconds of the ranker `score_inputs` on `task` with `seed`.

    A synthetic family's error is the percentage of relevant inputs missed; a real data set's is the mean of
    `compute_downstream_errors` on the selected inputs.
    """
    warnings.simplefilter("ignore")
    if task in FAMILIES:
        x, y, relevant_indices = generate_table(task, seed)
        keep_count = len(relevant_indices)
    else:
        x, x_test, y, y_test = split_table(task, seed)
        keep_count = round(np.sqrt(x.shape[1]))
    start_time = time.process_time()
    selected = np.sort(np.argsort(-score_inputs(x, y, keep_count, seed), stable=True)[:keep_count])
    seconds = time.process_time() - start_time
    if task in FAMILIES:
        error = 100 * np.isin(relevant_indices, selected, invert=True).mean()
    else:
        error = np.mean(compute_downstream_errors(x[:, selected], x_test[:, selected], y, y_test, seed))
    return {"error": error, "seconds": seconds}


@CACHE.cache
def measure_run(task, ranker, seed, source_code):
    """Return the record of `ranker` on `task` with `seed`. `source_code` only serves as part of the cache key."""
    return {"task": task, "ranker": ranker, "seed": seed} | evaluate_ranker(task, RANKERS[ranker], seed)


def compare_with_best_peer(runs):
    """Return the selector's error in `runs` minus that of the best simple peer, with a paired 95% interval."""
    errors = runs.pivot(index="seed", columns="ranker", values="error")
    best_peer = errors[errors.columns.intersection(SIMPLE_PEERS)].mean().idxmin()
    difference = estimate_mean(errors.nlib - errors[best_peer])
    verdict = "worse" if difference.low > 0 else "better" if difference.high < 0 else ""
    return pd.Series({"best peer": best_peer, "difference": f"{difference:.2f}", "verdict": verdict})


def print_summary(runs):
    """Print the errors, ranks, exact recoveries and seconds of `runs`, by task and ranker."""
    groups = runs.groupby(["task", "ranker"], sort=False)
    errors = groups.error.mean().unstack(sort=False)
    table = errors.round(2)
    if "nlib" in errors and len(errors.columns.intersection(SIMPLE_PEERS)):
        table = table.join(runs.groupby("task").apply(compare_with_best_peer))
    print(f"Mean error (%)\n{table.to_string()}\n\nMean rank\n{errors.rank(axis=1).mean().round(2).to_string()}")
    exact_counts = runs[runs.task.isin(FAMILIES)].groupby(["task", "ranker"], sort=False).error.agg(count_zeros)
    print(f"\nSeeds with every useful input on top\n{exact_counts.unstack(sort=False).to_string()}")
    print(f"\nMedian seconds\n{groups.seconds.median().unstack(sort=False).round(2).to_string()}")


def count_zeros(errors):
    """Return how many of `errors` are 0."""
    return int((errors == 0).sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", choices=[*FAMILIES, *TABLES], metavar="TASK")
    parser.add_argument("--rankers", nargs="+", choices=RANKERS, default=["nlib", *SIMPLE_PEERS])
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 10], metavar=("FIRST", "STOP"))
    options = parser.parse_args()
    selector_source = "".join(path.read_text() for path in sorted((ROOT_DIRECTORY / "nlib/selection").glob("*.py")))
    calls = [
        delayed(measure_run)(task, ranker, seed, selector_source if ranker == "nlib" else "")
        for task in options.tasks or [*FAMILIES, *TABLES]
        for seed in range(*options.seeds)
        for ranker in options.rankers
    ]
    with parallel_config("loky", inner_max_num_threads=1):
        print_summary(pd.DataFrame(Parallel(-1, batch_size=1)(calls)))
