"""`nlib.audit_labels` and its result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from nlib._utils.validation import validate_boolean, validate_integer
from nlib.datasets.dataset import Dataset
from nlib.datasets.duplicates import find_copies, find_split_groups
from nlib.datasets.loading import DataSource, load_labelled, validate_class_count
from nlib.label_audit.label_errors import estimate_label_errors


@dataclass(frozen=True, repr=False)
class LabelAudit:
    """Which labels of a data set are probably wrong, and how many."""

    # In source order: row (as in Dataset.source_rows), given_label, suggested_label, error_probability, is_issue
    samples: pd.DataFrame
    noise_rate: float  # the estimated fraction of wrong labels: the mean of error_probability
    noise_rate_interval: tuple[float, float]
    transition_counts: np.ndarray  # the expected number of rows of each [true class, given label]
    classes: tuple[Any, ...]  # in the order of those axes
    conflicting_copies: pd.DataFrame  # the samples whose copies have another label, with a `copy_group` for each set
    unaudited_classes: tuple[Any, ...]  # too rare, or not predictable from the inputs; none of their rows is flagged
    class_overlap: float  # the estimated error of the best prediction of the true classes
    coincident_fraction: float  # of the rows: those with the inputs of another row that is not their copy

    @property
    def issues(self) -> pd.DataFrame:
        """The flagged samples, from the likeliest error down."""
        return self.samples[self.samples.is_issue].sort_values("error_probability", ascending=False, kind="stable")

    @property
    def transition_matrix(self) -> np.ndarray:
        """[class_count, class_count]: the estimated fraction of each true class (row) that has each label."""
        counts = self.transition_counts + 1e-9 * np.eye(len(self.classes))
        return counts / counts.sum(1, keepdims=True)

    def __repr__(self) -> str:
        low, high = self.noise_rate_interval
        return (
            f"<LabelAudit: about {self.noise_rate:.1%} [{low:.1%}, {high:.1%}] of {len(self.samples):,} labels are "
            f"wrong; {self.samples.is_issue.sum():,} flagged>"
        )


def audit_labels(
    data: DataSource,
    *,
    seed: int = 0,
    include_test: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> LabelAudit:
    """Estimate which labels of `data`, a Dataset or anything that `nlib.load` takes, are wrong, and how many.

    seed: the random seed.
    include_test: whether to audit the test rows too. They follow the others in `samples`, marked by a column `is_test`.
    workers: the number of threads; by default one for each core.
    progress: whether to show a progress bar.

    >>> import nlib
    >>> data = nlib.load("dna")
    >>> labels = nlib.noise.corrupt(data.y, nlib.noise.uniform(3, 0.2))
    >>> round(audit_labels((data.x, labels), progress=False).noise_rate, 1)
    0.2
    """
    seed, workers = validate_integer("seed", seed, 0), None if workers is None else validate_integer("workers", workers)
    data = load_labelled(data)
    validate_class_count(data)
    x, labels, rows, groups = _collect_rows(data, validate_boolean("include_test", include_test))
    with threadpool_limits(workers), parallel_config(backend="threading", n_jobs=workers or -1):
        errors = estimate_label_errors(x, labels, len(data.classes), groups, data.sample_shape, seed, progress)
    classes = pd.Series(data.classes).to_numpy()
    samples = pd.DataFrame(
        {
            "row": rows,
            "given_label": classes[labels],
            "suggested_label": classes[errors.suggested_labels],
            "error_probability": errors.error_probabilities,
            "is_issue": errors.is_issue,
        }
    )
    if len(x) > len(data.x):
        samples.insert(1, "is_test", samples.index >= len(data.x))
    return LabelAudit(
        samples,
        float(errors.error_probabilities.mean()),
        errors.noise_rate_interval,
        errors.transition_counts,
        data.classes,
        _list_conflicting_copies(samples, labels, groups if data.groups is None else find_copies(x)),
        tuple(classes[~errors.is_class_audited & (np.bincount(labels, minlength=len(classes)) > 0)].tolist()),
        errors.class_overlap,
        errors.coincident_fraction,
    )


def _collect_rows(data: Dataset, include_test: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The inputs, labels, source rows and split groups to audit."""
    x, labels, groups = data.x, data.y, data.split_groups
    rows = np.arange(len(x)) if data.source_rows is None else data.source_rows
    if include_test and data.x_test is not None and data.y_test is not None:
        x, labels, test_indices = (
            np.concatenate([x, data.x_test]),
            np.r_[labels, data.y_test],
            np.arange(len(data.y_test)),
        )
        rows = np.r_[rows, test_indices if data.source_rows_test is None else data.source_rows_test]
        test_groups = -1 - test_indices if data.groups_test is None else data.groups_test
        groups = find_split_groups(x, None if data.groups is None else np.r_[data.groups, test_groups])
    return x, labels, rows, np.arange(len(x)) if groups is None else groups


def _list_conflicting_copies(
    samples: pd.DataFrame, labels: np.ndarray, copy_indices: np.ndarray | None
) -> pd.DataFrame:
    copy_indices = np.arange(len(labels)) if copy_indices is None else copy_indices
    has_conflict = (pd.Series(labels).groupby(copy_indices).transform("nunique") > 1).to_numpy()
    conflicts = samples[has_conflict].assign(copy_group=pd.factorize(copy_indices[has_conflict])[0] + 1)
    return conflicts.sort_values("copy_group", kind="stable")
