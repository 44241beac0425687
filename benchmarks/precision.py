"""Do bf16 products change the results? The same networks in bf16 and in fp32, with the full protocol.

python benchmarks/precision.py        about 4 minutes on two cores
"""

import pandas as pd
from scipy import stats

import nlib

GRID = {"hidden": 100, "scaling": ["raw", "unit"], "rates": [0, 0.3, 0.6], "repeats": 6}


def compare_precisions(runs: pd.DataFrame) -> pd.Series:
    """Return the test accuracy (%) of `runs` in each precision, and the paired interval of the difference."""
    accuracies = 100 * runs.pivot_table(index="repeat", columns="precision", values="test_accuracy")
    low, high = stats.ttest_rel(accuracies.bf16, accuracies.fp32).confidence_interval()
    columns = {name: f"{values.mean():.1f} ± {values.std():.1f}" for name, values in accuracies.items()}
    return pd.Series(columns | {"bf16 − fp32, 95% interval": f"{low:+.1f} to {high:+.1f}"})


if __name__ == "__main__":
    runs = pd.concat(nlib.study("fashion-mnist", precision=precision, **GRID) for precision in ("bf16", "fp32"))
    print(runs.groupby(["scaling", "rate"]).apply(compare_precisions).to_string())
