"""`nlib.audit_labels` against cleanlab: finding wrong labels, estimating their rate, and the time that both take.

python benchmarks/audit.py [TABLE ...] [--seeds 0 1] [--votes fmh_counts.csv] [--speed] [--cache scratch/audit]

Boosting takes about an hour of one core for all tables, and its probabilities are kept in --cache.
"""

import argparse
import time
import warnings

import joblib
import numpy as np
import pandas as pd
from audit_cases import CLASS_CONDITIONAL_NOISES, TABLES, create_case, create_human_cases, list_conditions
from audit_peers import predict_by_boosting, predict_by_neighbors
from cleanlab.filter import find_label_issues

import nlib
from nlib._utils.hashing import create_rng
from nlib.label_audit.ensemble import Ensemble

USUAL_WAYS = ["10-NN", "boosting"]


def predict_by_ensemble(x, labels):
    """Return the audit's own held-out probabilities of the given labels."""
    data = nlib.load((x, labels))
    ensemble = Ensemble(data.x, data.y, len(data.classes), np.arange(len(x)), data.sample_shape, create_rng("audit", 0))
    rows, probabilities = next(ensemble.iterate_probabilities())
    return (probabilities.T @ ensemble.fit.matrix)[np.argsort(rows)]


def score_methods(case, predictors):
    """Yield the scores in percent of the audit on `case`, and of cleanlab with each of `predictors`."""
    is_wrong, audit = case.labels != case.true_labels, nlib.audit_labels((case.x, case.labels), progress=False)
    results = {"nlib": (audit.samples.is_issue.to_numpy(), audit.noise_rate)}
    for name, predict in predictors.items():
        is_issue = find_label_issues(case.labels, predict(case.x, case.labels), n_jobs=1)
        results[name] = is_issue, is_issue.mean()
    low, high = audit.noise_rate_interval
    for method, (is_issue, noise_rate) in results.items():
        scores = {
            "f1": 2 * (is_issue & is_wrong).sum() / max(1, is_issue.sum() + is_wrong.sum()),
            "rate_error": abs(noise_rate - is_wrong.mean()),
            "flagged": is_issue.mean(),
            "estimate": noise_rate,
            "true_rate": is_wrong.mean(),
        }
        if method == "nlib":
            scores |= {"low": low, "high": high, "width": high - low, "covered": low <= is_wrong.mean() <= high}
        yield {"method": method} | {name: 100 * value for name, value in scores.items()}


def print_comparison(title, results, metric):
    """Print the mean of `metric` for each table and method of `results`, with the better of cleanlab's usual ways."""
    table = results.pivot_table(metric, "table", "method", sort=False)
    table["better"] = table[USUAL_WAYS].max(axis=1) if metric == "f1" else table[USUAL_WAYS].min(axis=1)
    table.loc["mean"] = table.mean()
    print(f"\n{title}: {metric}", table.round(1), sep="\n")


def print_summary(results):
    """Print the comparisons of the synthetic noises in `results`."""
    conditional = results[results.noise.isin(CLASS_CONDITIONAL_NOISES)]
    print_comparison("Class-conditional noise", conditional, "f1")
    print_comparison("Class-conditional noise", conditional, "rate_error")
    print_comparison("No noise", results[results.noise == "none"], "flagged")
    for noise in ("projected", "local", "borderline"):
        if (results.noise == noise).any():
            print_comparison(f"{noise} noise", results[results.noise == noise], "f1")
    intervals = results[results.method == "nlib"]
    for by in (["table"], ["noise"]):
        cases = intervals[intervals.noise.isin(CLASS_CONDITIONAL_NOISES)] if by == ["table"] else intervals
        print(
            "", cases.groupby(by, sort=False).agg({"covered": ["mean", "size"], "width": "median"}).round(1), sep="\n"
        )


def compare_speed(table_names):
    """Print the seconds that the audit and the boosting pipeline take on each of `table_names`, on all cores."""
    nlib.audit_labels(create_case("breast-cancer", "none", 0, 0)[:2], progress=False)  # the imports are not timed
    for name in table_names:
        x, labels, _ = create_case(name, "uniform", 0.2, 0)
        start_time = time.perf_counter()
        nlib.audit_labels((x, labels), progress=False)
        middle_time = time.perf_counter()
        find_label_issues(labels, predict_by_boosting(x, labels), n_jobs=1)
        audit_seconds, peer_seconds = middle_time - start_time, time.perf_counter() - middle_time
        print(f"{name}: nlib {audit_seconds:.2f} s, boosting {peer_seconds:.2f} s, {peer_seconds / audit_seconds:.1f}x")


def compare_quality(arguments):
    """Print the scores on the tables, seeds and human votes in `arguments`."""
    boosting = joblib.Memory(arguments.cache, verbose=0).cache(predict_by_boosting)
    predictors = {"10-NN": predict_by_neighbors, "boosting": boosting, "on ours": predict_by_ensemble}
    if arguments.votes:
        for name, case in create_human_cases(arguments.votes).items():
            print(name, pd.DataFrame(score_methods(case, predictors)).round(1), sep="\n", flush=True)
        return
    results = pd.DataFrame(
        {"table": name, "noise": noise, "rate": rate, "seed": seed, **scores}
        for name in arguments.tables
        for seed in arguments.seeds
        for noise, rate in list_conditions(seed)
        if (case := create_case(name, noise, rate, seed))
        for scores in score_methods(case, predictors)
    )
    if arguments.csv:
        results.to_csv(arguments.csv, index=False)
    print_summary(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(TABLES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    parser.add_argument("--votes", help="score the human labels in this file instead")
    parser.add_argument("--speed", action="store_true", help="compare the times instead")
    parser.add_argument("--cache", default="scratch/audit")
    parser.add_argument("--csv", help="a file for the scores of every case")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # unconverged logistic regressions, and cleanlab's advice
    pd.set_option("display.width", 200, "display.max_columns", 20)
    if arguments.speed:
        compare_speed(arguments.tables)
    else:
        compare_quality(arguments)
