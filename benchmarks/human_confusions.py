"""Measure which Fashion-MNIST classes human annotators confuse, for notebooks/14_label_audit.ipynb.

    python benchmarks/human_confusions.py fmh_counts.csv

The votes are Fashion-MNIST-H (Ishida et al., ICLR 2023): `fmh_counts.csv` in github.com/ishida-lab/irreducible at
commit 670fbb6. That file is under GPL-3.0 and is not part of this project.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import nlib
from nlib._utils.paths import DATA_DIRECTORY

OUTPUT_PATH = DATA_DIRECTORY / "summaries/fashion-mnist-human-confusions.csv"


def compute_confusions(votes_path: Path) -> pd.DataFrame:
    """Return the percentage of the votes on each label's test images (row) that name each class (column)."""
    data, votes = nlib.load("fashion-mnist"), np.loadtxt(votes_path, delimiter=",", dtype=int)
    if votes.shape != (expected_shape := (len(data.y_test), len(data.classes))):
        raise ValueError(f"{votes_path} must hold vote counts of shape {expected_shape}; got {votes.shape}")
    counts = pd.DataFrame(votes).groupby(data.y_test).sum().to_numpy()
    return pd.DataFrame(100 * counts / counts.sum(1, keepdims=True), pd.Index(data.names, name="label"), data.names)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("votes", type=Path, help="the CSV file of vote counts: a row for each test image, no header")
    parser.add_argument("--out", type=Path, default=OUTPUT_PATH, help="the CSV file to write")
    arguments = parser.parse_args()
    try:
        confusions = compute_confusions(arguments.votes)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    confusions.to_csv(arguments.out, float_format="%.3f")
    print(f"Wrote {arguments.out}")
