"""Plain training and co-teaching on MNIST, under the protocol of Wei et al. 2020, beside their published table.

python benchmarks/coteaching_table.py [--repeats 1] [--store scratch/coteaching]

One repeat takes about two hours of one older core. The store lets an interrupted run resume.
"""

import argparse

import numpy as np
import pandas as pd

import nlib

EPOCH_COUNT, DECAY_START_EPOCH, SCORED_EPOCH_COUNT = 200, 80, 10
RATES = {"uniform": [0.2, 0.5, 0.8], "flip": [0.4]}
PUBLISHED_ACCURACIES = {"none": [79.6, 52.7, 23.4, 79.0], "coteaching": [95.1, 89.8, 79.7, 90.3]}  # in RATES' order


def decay_linearly(epoch):
    """Return the learning rate's factor and Adam's beta1 for `epoch`."""
    if epoch < DECAY_START_EPOCH:
        return 1, 0.9
    return (EPOCH_COUNT - epoch) / (EPOCH_COUNT - DECAY_START_EPOCH), 0.1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--store", default="scratch/coteaching")
    arguments = parser.parse_args()
    protocol = {
        "max_epochs": EPOCH_COUNT,
        "steps_per_epoch": 401,
        "schedule": decay_linearly,
        "patience": None,
        "validation": 0,
        "record_curves": True,
    }
    runs = pd.concat(
        nlib.study("mnist", 256, noise=noise, rates=rates, remedy=PUBLISHED_ACCURACIES, **protocol, **vars(arguments))
        for noise, rates in RATES.items()
    )
    scores = runs.test_accuracy_curve.map(lambda curve: 100 * np.mean(curve[-SCORED_EPOCH_COUNT:]))
    table = (
        runs.assign(score=scores).groupby(["remedy", "noise", "rate"], sort=False).score.agg(["mean", "std", "size"])
    )
    table = table.loc[list(PUBLISHED_ACCURACIES)].assign(published=np.ravel(list(PUBLISHED_ACCURACIES.values())))
    print(table.assign(difference=table["mean"] - table.published).round(1))
    print(*runs.hardware.unique(), *runs.precision.unique())
